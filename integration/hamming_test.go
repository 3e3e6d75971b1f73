package integration

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The counts are those of faiss's range search, whose radius is one more because it is exclusive.
func TestHammingOnPictureHashes(t *testing.T) {
	input := dataFile(t, "fingerprints/fashion-phash64.txt.gz")
	for distance, pairs := range map[int]int{4: 127_935, 10: 5_274_888} {
		checkHammingWays(t, pairs, "--input", input, "--distance", fmt.Sprint(distance))
	}
}

// checkHammingWays runs a join with each algorithm that suits real data and with each kernel, and expects the same bytes.
func checkHammingWays(t *testing.T, pairs int, args ...string) {
	t.Helper()
	var first [sha256.Size]byte
	for i, way := range [][2]string{{"naive", ""}, {"splitting", ""}, {"pieces", ""}, {"pieces", "avx2"}, {"auto", "portable"}} {
		output := filepath.Join(t.TempDir(), "pairs.csv")
		cmd := exec.Command(binary(t, "hamming"), append(args, "--algorithm", way[0], "--output", output)...)
		cmd.Env = append(os.Environ(), "SIMJOIN_SIMD="+way[1])
		succeed(t, cmd)
		result := readOrFail(t, output)
		if got := bytes.Count(result, []byte("\n")) - 1; got != pairs {
			t.Errorf("%q by %q: %d pairs, want %d", args, way, got, pairs)
		}
		if digest := sha256.Sum256(result); i == 0 {
			first = digest
		} else if digest != first {
			t.Errorf("%q by %q: the result differs from Naive's", args, way)
		}
	}
}

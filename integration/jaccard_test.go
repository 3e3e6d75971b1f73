package integration

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"example.com/simjoin/algorithms/delta"
)

func TestJaccardOnRetailBaskets(t *testing.T) {
	run := func(flags ...string) []byte {
		return []byte(stdoutOf(t, "jaccard", append(flags, "--input", dataFile(t, "sets/retail.txt.gz"))...))
	}
	for threshold, want := range map[string]int{"0.5": 5_081_632, "0.8": 568_171} {
		pairs := run("--threshold", threshold)
		if got := bytes.Count(pairs, []byte("\n")) - 1; got != want {
			t.Errorf("%d pairs at %s, want %d", got, threshold, want)
		}
		// No basket repeats an item, so every weight is 1.
		for _, flags := range [][]string{{"--algorithm", "length"}, {"--measure", "weighted"}} {
			if !bytes.Equal(run(append(flags, "--threshold", threshold)...), pairs) {
				t.Errorf("%v gives other pairs at %s", flags, threshold)
			}
		}
	}
}

// Each licence is compressed alone, and then with up to three earlier ones as its dictionary.
func TestDeltaReferencesShrinkLicences(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(dataFolder(t, "documents/spdx-licences"), "*.jsonl"))
	if err != nil || len(paths) != 1 {
		t.Fatalf("found %v, %v", paths, err)
	}
	lines, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	var library delta.Library
	var stored [][]byte
	var plain, alone, previous, best, bestThree int
	for line := range bytes.Lines(lines) {
		var licence struct{ Text string }
		if err := json.Unmarshal(line, &licence); err != nil {
			t.Fatal(err)
		}
		content := []byte(licence.Text)
		sketch := delta.NewSketch(content)
		var references [][]byte
		for _, file := range library.References(sketch, 3) {
			references = append(references, stored[file])
		}
		plain += len(content)
		alone += compressedSize(t, content, nil)
		previous += compressedSize(t, content, stored[max(len(stored)-1, 0):])
		best += compressedSize(t, content, references[:min(len(references), 1)])
		bestThree += compressedSize(t, content, references)
		library.Add(sketch)
		stored = append(stored, content)
	}
	t.Logf("%d files, %d bytes: %d alone, %d with the previous file, %d with the best reference, %d with the best three",
		len(stored), plain, alone, previous, best, bestThree)
	if 3*best > 2*alone || best >= previous || bestThree >= best {
		t.Error("the references do not help as they should")
	}
}

func compressedSize(t *testing.T, content []byte, references [][]byte) int {
	t.Helper()
	options := []zstd.EOption{zstd.WithEncoderConcurrency(1)}
	if len(references) > 0 {
		options = append(options, zstd.WithEncoderDictRaw(1, slices.Concat(references...)))
	}
	encoder, err := zstd.NewWriter(nil, options...)
	if err != nil {
		t.Fatal(err)
	}
	return len(encoder.EncodeAll(content, nil))
}

package main

import (
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func init() {
	fashion := realHashes("fashion-phash64.txt.gz", "", 0)
	suite := Suite{Name: "hamming", Columns: []string{"Pairs"}, Grid: true}
	for _, h := range []hammingCase{
		{name: "random-64-1k", input: randomHashes(1000, 64, 3), distance: 3, pieces: 4, blocks: 4, tiny: true},
		{name: "random-64-10m", input: randomHashes(10_000_000, 64, 3), distance: 3, pieces: 2, blocks: 4,
			large: true, flatEvery: 1000, multiEvery: 100},
		{name: "random-256-1m", input: randomHashes(1_000_000, 256, 31), distance: 31, pieces: 11,
			large: true, flatEvery: 20, multiEvery: 50},
		{name: "fashion-d4", input: fashion, distance: 4, pieces: 3, blocks: 5},
		{name: "fashion-d10", input: fashion, distance: 10, pieces: 4, blocks: 11, large: true},
		{name: "icons-64", input: realHashes("icons-oxygen.tsv.gz", "", 1), distance: 10, pieces: 4, blocks: 11, tiny: true},
		{name: "icons-256", input: realHashes("icons-oxygen.tsv.gz", "", 2), distance: 31, pieces: 16, tiny: true},
		{name: "pdq-frames", input: realHashes("pdq-video-frames.tar.gz", "*.txt", 2), distance: 31, pieces: 16},
		{name: "pdq-regtest", input: realHashes("pdq-regtest.tar.gz", "*.txt", 0), distance: 31, pieces: 32, tiny: true},
		{name: "molecules", input: realHashes("molecules-nci.tsv.gz", "", 1), distance: 10, pieces: 6, tiny: true},
	} {
		suite.Cases = append(suite.Cases, Case{Name: h.name, Large: h.large, Prepare: h.prepare})
	}
	register(suite)
}

// A hammingCase holds an input and the peers' fastest settings for it, which were found by trying their neighbours.
type hammingCase struct {
	name     string
	large    bool
	input    hashFile
	distance int

	pieces                int  // of faiss MultiHash
	blocks                int  // of simhash-cpp; 0 where the hashes are not its 64 bits
	tiny                  bool // faiss Flat gains nothing from a second thread
	flatEvery, multiEvery int  // where faiss is timed on a sample of the queries
}

func (h hammingCase) prepare(w *Workspace) (Contest, error) {
	input, err := h.input(w)
	if err != nil {
		return Contest{}, err
	}
	job := []string{"--input", input, "--distance", strconv.Itoa(h.distance), "--output", Output}
	ours := Tool{Name: "simjoin", Program: w.Ours("hamming"), Args: job}
	variants := []Tool{ours.Capped("avx2"), ours.Capped("portable")}
	for _, algorithm := range []string{"naive", "ball1", "ball2", "splitting", "hamming_code", "anchors", "pieces"} {
		variants = append(variants, ours.Forced(algorithm))
	}

	peer := func(name, driver, setting string, every int) Tool {
		tool := Tool{
			Name:    name,
			Program: w.Python(driver, "faiss-cpu==1.16.1", "simhash-pybind==0.0.3", "numpy==2.4.6", "pyarrow==27.0.0"),
			Args:    slices.Concat(job, strings.Fields(setting)),
			Every:   every,
		}
		if every > 1 {
			tool.Args = append(tool.Args, "--every", strconv.Itoa(every))
		}
		return tool
	}
	flat := peer("faiss Flat", "hamming_faiss.py", "", h.flatEvery)
	multi := peer("faiss MultiHash", "hamming_faiss.py", fmt.Sprint("--pieces ", h.pieces), h.multiEvery)
	simhash := peer("simhash-cpp", "hamming_simhash.py", fmt.Sprint("--blocks ", h.blocks), 0)
	oneThread := []string{"OMP_NUM_THREADS=1"} // which also spares NumPy starting its own
	simhash.Env = oneThread
	if h.tiny {
		flat.Env = oneThread
	}
	peers := []Tool{flat, multi}
	if h.blocks > 0 {
		peers = append(peers, simhash)
	}
	return Contest{Ours: ours, Variants: variants, Peers: peers, Check: SamePairs(3)}, nil
}

// A hashFile returns the path of a file with one hexadecimal hash a line.
type hashFile func(*Workspace) (string, error)

// randomHashes are uniform, except that one in a hundred, at random, is an earlier hash with up to distance+1 bits
// flipped. So there are pairs on both sides of the threshold, and in any sample.
func randomHashes(count, bits, distance int) hashFile {
	return func(w *Workspace) (string, error) {
		return w.Input(fmt.Sprintf("random-%d-%d-%d.txt", count, bits, distance), func(out io.Writer) error {
			random := rand.New(rand.NewPCG(uint64(count), uint64(bits)))
			size := bits / 8
			hashes := make([]byte, count*size)
			for i := range count {
				hash := hashes[i*size:][:size]
				if i > 0 && random.IntN(100) == 0 {
					copy(hash, hashes[random.IntN(i)*size:])
					for _, bit := range random.Perm(bits)[:random.IntN(distance+2)] {
						hash[bit/8] ^= 1 << (bit % 8)
					}
				} else {
					for j := range hash {
						hash[j] = byte(random.Uint32())
					}
				}
				fmt.Fprintf(out, "%x\n", hash)
			}
			return nil
		})
	}
}

// realHashes are one column, counted from 0, of the files in a public data set that match the pattern.
// The pattern is empty for a data set of one file.
func realHashes(set, pattern string, column int) hashFile {
	return func(w *Workspace) (string, error) {
		root, err := w.Data("fingerprints/" + set)
		if err != nil {
			return "", err
		}
		return w.Input(fmt.Sprintf("%s-%d.txt", filepath.Base(root), column), func(out io.Writer) error {
			paths, err := filepath.Glob(filepath.Join(root, pattern))
			if err != nil {
				return err
			}
			for _, path := range paths {
				text, err := os.ReadFile(path)
				if err != nil {
					return err
				}
				for i, line := range strings.Split(strings.TrimSpace(string(text)), "\n") {
					hash := strings.Fields(strings.ReplaceAll(line, ",", " "))[column]
					if _, err := hex.DecodeString(hash); err == nil {
						fmt.Fprintln(out, hash)
					} else if i > 0 { // the first line may be a header
						return fmt.Errorf("%s:%d: %w", path, i+1, err)
					}
				}
			}
			return nil
		})
	}
}

package main

import (
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func init() {
	register(Suite{Name: "hamming", Columns: []string{"Pairs"}, Cases: []Case{
		hammingCase{name: "random-64-1k", input: randomHashes(1000, 64, 3), distance: 3, flatEvery: 1}.build(),
	}})
}

// A hammingCase holds an input and the peers' best settings for it.
type hammingCase struct {
	name      string
	large     bool
	input     hashFile
	distance  int
	flatEvery int
}

func (h hammingCase) build() Case {
	return Case{Name: h.name, Large: h.large, Prepare: func(w *Workspace) (Contest, error) {
		input, err := h.input(w)
		job := []string{"--input", input, "--distance", strconv.Itoa(h.distance), "--output", Output}
		ours := Tool{Name: "simjoin", Program: w.Ours("hamming"), Args: job}
		contest := Contest{Ours: ours, Variants: []Tool{ours.Capped("avx2"), ours.Capped("portable")}, Check: SamePairs(3)}
		for _, algorithm := range []string{"naive", "ball1", "ball2", "splitting", "hamming_code", "anchors", "pieces"} {
			contest.Variants = append(contest.Variants, ours.Forced(algorithm))
		}
		return contest, err
	}}
}

// A hashFile returns the path of a file with one hexadecimal hash a line.
type hashFile func(*Workspace) (string, error)

// randomHashes are uniform, except that one in a hundred is an earlier hash with up to distance+1 bits flipped, so
// that there are pairs on both sides of the threshold.
func randomHashes(count, bits, distance int) hashFile {
	return func(w *Workspace) (string, error) {
		return w.Input(fmt.Sprintf("random-%d-%d-%d.txt", count, bits, distance), func(out io.Writer) error {
			random := rand.New(rand.NewPCG(uint64(count), uint64(bits)))
			size := bits / 8
			hashes := make([]byte, count*size)
			for i := range count {
				hash := hashes[i*size:][:size]
				if i%100 == 99 {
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

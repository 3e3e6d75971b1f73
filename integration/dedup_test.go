package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/simjoin/algorithms/dedup/deduptest"
)

// deduplicate runs the command, and returns its output folder and the rows of removed.csv.
func deduplicate(t *testing.T, input string, flags ...string) (output string, removed [][]string) {
	t.Helper()
	output = filepath.Join(t.TempDir(), "clean")
	stdoutOf(t, "dedup", append(flags, "--input", input, "--output", output)...)
	return output, parseCSV(t, string(readOrFail(t, filepath.Join(output, "removed.csv"))))[1:]
}

func TestDedupOfLicences(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(dataFolder(t, "documents/spdx-licences"), "*.jsonl"))
	if err != nil || len(files) != 1 {
		t.Fatalf("found %q, %v", files, err)
	}
	checkDedupExactly(t, files[0])
}

func TestDedupOfKernelDocuments(t *testing.T) {
	corpus := os.Getenv("SIMJOIN_KERNEL")
	if corpus == "" {
		t.Skip("SIMJOIN_KERNEL does not name the kernel corpus")
	}
	checkDedupExactly(t, corpus)
}

// checkDedupExactly holds each method to an independent count of shingles, and to an exact join.
func checkDedupExactly(t *testing.T, input string) {
	var lines [][]byte
	var sets [][]uint64
	for line := range bytes.Lines(readOrFail(t, input)) {
		var document struct{ Text string }
		if err := json.Unmarshal(line, &document); err != nil {
			t.Fatal(err)
		}
		lines, sets = append(lines, line), append(sets, deduptest.Set(document.Text))
	}
	pairs := deduptest.Pairs(sets)
	for method, threshold := range map[string]float64{"minhash": 0.8, "simhash": 0.8, "supershingle": 0.95, "exact": 1} {
		output, removed := deduplicate(t, input, "--method", method)
		indexOf := func(number string) int {
			n, err := strconv.Atoi(number)
			if err != nil {
				t.Fatal(err)
			}
			return n - 1
		}
		kept := slices.Repeat([]bool{true}, len(sets))
		for _, row := range removed {
			kept[indexOf(row[4])] = false
		}
		for _, row := range removed {
			gone, stays := indexOf(row[4]), indexOf(row[6])
			shared, union := deduptest.Overlap(sets[gone], sets[stays])
			exact := float64(shared) / float64(union)
			if stated, err := strconv.ParseFloat(row[2], 64); err != nil || math.Abs(stated-exact) > 1e-6 || exact < threshold || stays >= gone || !kept[stays] {
				t.Errorf("%s: %q has similarity %d/%d, and names a kept document: %v", method, row, shared, union, kept[stays])
			}
		}
		var want []byte
		for i, line := range lines {
			if kept[i] {
				want = append(want, line...)
			}
		}
		if !bytes.Equal(want, readOrFail(t, filepath.Join(output, "kept", filepath.Base(input)))) {
			t.Errorf("%s: kept/ is not the input without the removed lines", method)
		}
		_, missed := deduptest.Judge(pairs, kept)
		t.Logf("%s: %d of %d removed, and %d left that are 0.8 similar to an earlier kept one", method, len(removed), len(sets), missed)
		const removedPerMiss = 200
		if threshold == 0.8 && removedPerMiss*missed >= len(removed) {
			t.Errorf("%s: missed %d, which is too many beside the %d removed", method, missed, len(removed))
		}
	}
}

// A quadratic walk would need billions of comparisons for either of these.
func TestDedupOfGiantComponents(t *testing.T) {
	const documents = 100_000
	for _, c := range []struct{ shared, own, removed int }{{199, 1, documents - 1}, {150, 40, 0}} {
		var template, texts []byte
		for word := range c.shared {
			template = fmt.Appendf(template, "t%d ", word)
		}
		for i := range documents {
			texts = append(texts, template...)
			for word := range c.own {
				texts = append(strconv.AppendInt(texts, int64(i*c.own+word), 10), ' ')
			}
			texts = append(texts, '\n')
		}
		input := filepath.Join(t.TempDir(), "texts.txt")
		if err := os.WriteFile(input, texts, 0o666); err != nil {
			t.Fatal(err)
		}
		if _, removed := deduplicate(t, input); len(removed) != c.removed {
			t.Errorf("%+v: %d removed", c, len(removed))
		}
	}
}

func TestHammingReadsTheSimHashesOfDedup(t *testing.T) {
	output, removed := deduplicate(t, "../examples/pages.jsonl", "--method", "simhash", "--sketches")
	pairs := stdoutOf(t, "hamming", "--input", filepath.Join(output, "sketches.csv"), "--distance", "35")
	if len(removed) == 0 {
		t.Fatal("nothing was removed")
	}
	for _, row := range removed {
		if !strings.Contains(pairs, "\n"+row[1]+","+row[0]+",") {
			t.Errorf("%q is not among the pairs:\n%s", row, pairs)
		}
	}
}

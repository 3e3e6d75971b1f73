package integration

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/simjoin/algorithms/editdist"
	"example.com/simjoin/algorithms/editdist/editdisttest"
)

func TestEditdistEqualsSymScanResults(t *testing.T) {
	folder := dataFolder(t, "strings/cdr3-symscan")
	against := "--against=" + filepath.Join(folder, "cdr3b_10k_b.txt")
	for name, flags := range map[string][]string{
		"results_10k_a.txt":        {"--distance=1"},
		"results_10k_a_d2.txt":     {"--distance=2"},
		"results_10k_cross.txt":    {"--distance=1", against},
		"results_10k_cross_d2.txt": {"--distance=2", against},
	} {
		want := "left,right,distance\n" + string(readOrFail(t, filepath.Join(folder, name)))
		for _, algorithm := range []string{"auto", "naive", "subsequence", "splitting", "mixed"} {
			got := stdoutOf(t, "editdist", append(flags, "--input", filepath.Join(folder, "cdr3b_10k_a.txt"), "--algorithm", algorithm)...)
			if got != want {
				t.Errorf("%s by %s: got %d lines that differ from its %d", name, algorithm, strings.Count(got, "\n"), strings.Count(want, "\n"))
			}
		}
	}
}

// Real names and addresses have mixed lengths, shared ends and many repeats.
func TestEditdistOfAddressesAgreesWithTheOracle(t *testing.T) {
	input := filepath.Join(dataFolder(t, "strings/chicago-sites"), "csv_example_input_with_true_ids.csv")
	table := parseCSV(t, string(readOrFail(t, input)))
	column := slices.Index(table[0], "Address")
	var addresses []string
	for _, row := range rand.New(rand.NewPCG(1, 2)).Perm(len(table) - 1)[:1200] {
		if address := strings.Join(strings.Fields(table[1+row][column]), " "); address != "" {
			addresses = append(addresses, address)
		}
	}
	lines := filepath.Join(t.TempDir(), "addresses.txt")
	if err := os.WriteFile(lines, []byte(strings.Join(addresses, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, measure := range editdist.Measures {
		c := editdisttest.NewCase("addresses", editdist.Metric{Measure: measure, Distance: 3}, addresses, nil)
		want := []byte("left,right,distance\n")
		for _, p := range c.Want() {
			want = append(want, strconv.Itoa(p.Left+1)+","+strconv.Itoa(p.Right+1)+","+strconv.FormatUint(p.Score, 10)+"\n"...)
		}
		for _, algorithm := range []string{"naive", "subsequence", "splitting", "mixed"} {
			if got := stdoutOf(t, "editdist", "--input", lines, "--distance=3", "--metric", string(measure), "--algorithm", algorithm); got != string(want) {
				t.Errorf("%s by %s: got %d bytes that differ from the oracle's %d", measure, algorithm, len(got), len(want))
			}
		}
	}
}

// The figures are those of docs/linking.md.
func TestEditdistLinksDBLPToACM(t *testing.T) {
	folder := dataFolder(t, "strings/dblp-acm")
	published := map[[2]string]bool{}
	for _, row := range parseCSV(t, string(readOrFail(t, filepath.Join(folder, "DBLP-ACM_perfectMapping.csv"))))[1:] {
		published[[2]string{row[1], row[0]}] = true
	}
	catalogues := []string{
		"--input", filepath.Join(folder, "ACM.csv"), "--against", filepath.Join(folder, "DBLP2.csv"),
		"--against_encoding", "windows-1252", "--column", "title",
	}
	for flags, want := range map[string][2]int{
		"--distance 0":                                            {988, 906},
		"--distance 0 --ignore_case":                              {2217, 1963},
		"--similarity 0.8 --ignore_case":                          {2466, 2144},
		"--similarity 0.8 --ignore_case --block_by year":          {2203, 2144},
		"--similarity 0.8 --ignore_case --block_by year --best 1": {2146, 2129},
		"--similarity 0.6 --ignore_case --block_by year --best 1": {2198, 2167},
	} {
		links, right := parseCSV(t, stdoutOf(t, "editdist", slices.Concat(catalogues, strings.Fields(flags))...))[1:], 0
		for _, row := range links {
			if published[[2]string(row)] {
				right++
			}
		}
		if got := [2]int{len(links), right}; got != want {
			t.Errorf("%s: links, and published ones among them: got %v, want %v", flags, got, want)
		}
	}
}

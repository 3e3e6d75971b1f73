package integration

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/pipelines/joinable"
)

func buildIndex(t *testing.T, tables string, flags ...string) string {
	t.Helper()
	index := t.TempDir()
	succeed(t, boundedCommand(t, binary(t, "joinable"), append([]string{"index", "--input", tables, "--index", index}, flags...)...))
	return index
}

// withAnswers replaces the files of any index, which name their input's place and time, with what a search of it finds.
func (r trial) withAnswers(files map[string][]byte) map[string][]byte {
	r.t.Helper()
	if files["lake.idx/manifest"] == nil {
		return files
	}
	index, query := r.t.TempDir(), filepath.Join(r.t.TempDir(), r.input.name)
	copies, others := map[string][]byte{query: r.input.contents()}, map[string][]byte{}
	for path, contents := range files {
		if filepath.Dir(path) == "lake.idx" && !strings.HasPrefix(filepath.Base(path), ".") {
			copies[filepath.Join(index, filepath.Base(path))] = contents
		} else {
			others[path] = contents
		}
	}
	for path, contents := range copies {
		if err := os.WriteFile(path, contents, 0o600); err != nil {
			r.t.Fatal(err)
		}
	}
	for _, algorithm := range []string{"josie", "lshensemble"} {
		answer, _ := succeed(r.t, boundedCommand(r.t, binary(r.t, "joinable"),
			"search", "--index", index, "--query", query, "--threshold", "0.3", "--algorithm", algorithm))
		others[algorithm+".csv"] = []byte(answer)
	}
	return others
}

func TestFlinkUpdatesAnIndexOfSeveralSegments(t *testing.T) {
	endpoint, tables := startJobServer(t), t.TempDir()
	if err := os.CopyFS(tables, os.DirFS("../examples/lake")); err != nil {
		t.Fatal(err)
	}
	flags := []string{"--lshensemble", "--segment_values", "30"}
	onFlink := append([]string{"--runner", "flink", "--endpoint", endpoint}, flags...)
	index := buildIndex(t, tables, onFlink...)
	if err := os.WriteFile(filepath.Join(tables, "trade", tableFile.name), tableFile.contents(), 0o600); err != nil {
		t.Fatal(err)
	}
	_, summary := succeed(t, boundedCommand(t, binary(t, "joinable"), append([]string{"index", "--input", tables, "--index", index}, onFlink...)...))
	// A manifest has the digest of every segment.
	got, want := must(os.ReadFile(filepath.Join(index, "manifest"))), must(os.ReadFile(filepath.Join(buildIndex(t, tables, flags...), "manifest")))
	if string(got) != string(want) || !strings.Contains(summary, "1 table read, 4 unchanged") {
		t.Errorf("%sthe manifest is\n%s\nand from the direct runner\n%s", summary, got, want)
	}
}

// A plainColumn is a column as the standard library reads it, with its values as text.
type plainColumn struct {
	table          string
	rows, position int
	values         map[string]bool
}

// readPlainly returns all columns in the order that settles ties.
func readPlainly(t *testing.T, folder string) (columns []plainColumn) {
	blank := func(row []string) bool { return strings.TrimSpace(strings.Join(row, "")) == "" }
	nulls, caser := strings.Fields(`- na n/a #n/a <na> nan null none \n`), cases.Fold()
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".csv" {
			return err
		}
		text := strings.TrimPrefix(string(must(os.ReadFile(filepath.Join(folder, name)))), "\uFEFF")
		reader := csv.NewReader(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)))
		reader.FieldsPerRecord, reader.LazyQuotes = -1, true
		rows := slices.DeleteFunc(must(reader.ReadAll()), blank)
		for position := range rows[0] {
			c := plainColumn{name, len(rows) - 1, position, map[string]bool{}}
			for _, row := range rows[1:] {
				if position < len(row) && strings.ToValidUTF8(row[position], "") == row[position] {
					c.values[norm.NFC.String(caser.String(strings.TrimSpace(row[position])))] = true
				}
			}
			for _, null := range append(nulls, "") {
				delete(c.values, null)
			}
			columns = append(columns, c)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.SortStableFunc(columns, func(a, b plainColumn) int { return cmp.Or(a.rows-b.rows, strings.Compare(a.table, b.table)) })
	return columns
}

type plainMatch struct {
	table             string
	position, overlap int
}

func plainly(matches []lake.Match, _ lake.Work, err error) (plain []plainMatch) {
	for _, m := range must(matches, err) {
		plain = append(plain, plainMatch{m.Table, m.Position, m.Overlap})
	}
	return plain
}

// eachKey visits every column of the lake as a query.
func eachKey(t *testing.T, x *joinable.Index, visit func(table string, position int, values []uint64)) {
	for _, table := range must(x.Tables("", 1000)) {
		var each [][]int
		for position := range table.Columns {
			each = append(each, []int{position})
		}
		keys, _, err := must(x.OpenTable(t.Context(), table.Name)).Keys(t.Context(), each...)
		for position, key := range must(keys, err) {
			visit(table.Name, position, key.Values)
		}
	}
}

func TestJoinableEqualsBruteForceOnFiveThirtyEight(t *testing.T) {
	folder := dataFolder(t, "lake/fivethirtyeight")
	columns, holders, numbers := readPlainly(t, folder), map[string][]int{}, map[plainMatch]int{}
	for n, c := range columns {
		numbers[plainMatch{table: c.table, position: c.position}] = n
		for value := range c.values {
			holders[value] = append(holders[value], n)
		}
	}
	whole := must(joinable.Open(t.Context(), buildIndex(t, folder)))
	cut := must(joinable.Open(t.Context(), buildIndex(t, folder, "--segment_values", "200000")))
	queries := 0
	eachKey(t, whole, func(table string, position int, values []uint64) {
		queries++
		query, overlaps := columns[numbers[plainMatch{table: table, position: position}]], make([]int, len(columns))
		if len(values) != len(query.values) {
			t.Errorf("%s column %d has %d values, want %d", table, position+1, len(values), len(query.values))
		}
		for value := range query.values {
			for _, n := range holders[value] {
				overlaps[n]++
			}
		}
		var all []plainMatch
		for n, c := range columns {
			if overlaps[n] > 0 && c.table != table {
				all = append(all, plainMatch{c.table, c.position, overlaps[n]})
			}
		}
		slices.SortStableFunc(all, func(a, b plainMatch) int { return b.overlap - a.overlap })
		for i, q := range []lake.Query{{Top: 1}, {Top: 10}, {Top: 100}, {Threshold: ratio.MustParse("0.5")}, {Threshold: ratio.MustParse("1")}} {
			want := all[:min(len(all), cmp.Or(q.Top, len(all)))]
			for len(want) > 0 && int64(want[len(want)-1].overlap)*q.Threshold.Den < q.Threshold.Num*int64(len(values)) {
				want = want[:len(want)-1]
			}
			q.Values, q.Skip = values, table
			x := []*joinable.Index{whole, cut}[(queries+i)%2]
			if got := plainly(x.Search(q)); !slices.Equal(got, want) {
				t.Fatalf("%s column %d, top %d, threshold %v: got\n%.600s\nwant\n%.600s", table, position+1, q.Top, q.Threshold, fmt.Sprint(got), fmt.Sprint(want))
			}
		}
	})
	if err := cmp.Or(whole.Close(), cut.Close()); err != nil || queries != len(columns) || queries < 7000 {
		t.Errorf("%d of %d columns were searched for (%v)", queries, len(columns), err)
	}
}

// Run with -v, this prints the table of docs/joinable.md.
func TestLSHEnsembleOnFiveThirtyEight(t *testing.T) {
	folder, thresholds := dataFolder(t, "lake/fivethirtyeight"), []string{"0.5", "0.8"}
	precisions := map[string]float64{}
	for _, partitions := range []string{"1", "8", "32"} {
		x := must(joinable.Open(t.Context(), buildIndex(t, folder, "--partitions", partitions)))
		var candidates, found, wanted [2]int
		eachKey(t, x, func(table string, _ int, values []uint64) {
			for i := 0; i < len(thresholds) && len(values) >= 10; i++ {
				q := lake.Query{Values: values, Threshold: ratio.MustParse(thresholds[i]), Skip: table}
				wanted[i] += len(plainly(x.Search(q)))
				q.Algorithm = lake.LSHEnsemble
				matches, work, err := x.Search(q)
				found[i], candidates[i] = found[i]+len(must(matches, err)), candidates[i]+work.Sets
			}
		})
		for i, threshold := range thresholds {
			precision, recall := float64(found[i])/float64(candidates[i]), float64(found[i])/float64(wanted[i])
			t.Logf("%2s partitions, threshold %s: precision %.3f, recall %.3f of %d", partitions, threshold, precision, recall, wanted[i])
			if recall < 0.8 || recall > 1 || precision <= precisions[threshold] {
				t.Errorf("want a recall from 0.8 to 1, and a precision above the %.3f of fewer partitions", precisions[threshold])
			}
			precisions[threshold] = precision
		}
		if err := x.Close(); err != nil {
			t.Error(err)
		}
	}
}

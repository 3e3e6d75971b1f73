package main

import (
	"encoding/csv"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func init() {
	suite := Suite{Name: "joinable", Columns: []string{"Index MB", "10-99", "100-999", "1,000-4,999", "5,000 up", "Under 5,000"}}
	for _, l := range []generatedLake{{"lake-20k", 20_000, 1}, {"lake-1m", 1_000_000, 50}} {
		suite.Cases = append(suite.Cases,
			Case{Name: l.name + "-index", Large: l.every > 1, Prepare: l.prepareIndex},
			Case{Name: l.name + "-search", Large: l.every > 1, SelfTimed: true, Prepare: l.prepareSearch})
	}
	register(suite)
}

type generatedLake struct {
	name    string
	columns int
	every   int // datasketch indexes one table in so many: all of a million columns would not fit in memory
}

func (l generatedLake) paths(w *Workspace) (tables, queries string, err error) {
	folder, err := w.Cached(filepath.Join("inputs", l.name), func(path string) error { return writeLake(path, l.columns) })
	return filepath.Join(folder, lakeTables), filepath.Join(folder, lakeQuery), err
}

func (l generatedLake) datasketch(w *Workspace, tables string, args ...string) Tool {
	return Tool{
		Name: "datasketch", Program: w.Python("joinable_datasketch.py", "datasketch==2.0.0", "numpy==2.4.6"),
		Args: append([]string{tables, strconv.Itoa(l.every), Output}, args...),
	}
}

func (l generatedLake) prepareIndex(w *Workspace) (Contest, error) {
	tables, _, err := l.paths(w)
	ours := Tool{Name: "simjoin", Program: w.Ours("joinable"), Args: []string{"index", "--input", tables, "--index", Output}}
	ensemble := Tool{Name: "simjoin, lshensemble", Program: ours.Program, Args: append(slices.Clone(ours.Args), "--lshensemble")}
	peer := l.datasketch(w, tables, "0.8") // it builds fewer tables for a high threshold
	peer.Every = l.every
	check := func(tool Tool, answer, _ string) ([]string, error) {
		if tool.Name == peer.Name {
			return nil, nil
		}
		size, err := folderBytes(answer)
		return []string{fmt.Sprintf("%.0f", float64(size)/1e6)}, err
	}
	return Contest{Ours: ours, Variants: []Tool{ensemble}, Peers: []Tool{peer}, Check: check}, err
}

func folderBytes(folder string) (size int64, err error) {
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := os.Stat(path)
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}

// prepareSearch has each tool time its own queries. The peers, which keep their indexes in memory, must first build them.
func (l generatedLake) prepareSearch(w *Workspace) (Contest, error) {
	tables, queries, err := l.paths(w)
	if err != nil {
		return Contest{}, err
	}
	index, latency := filepath.Join(w.dir, "inputs", l.name+".idx"), w.Built("./bench/latency")
	command, err := w.Ours("joinable")()
	if err == nil {
		err = run(nil, command[0], "index", "--rebuild", "--input", tables, "--index", index)
	}
	contest := Contest{
		Ours:  Tool{Name: "simjoin", Program: latency, Args: []string{index, queries, "josie", Output}},
		Ways:  []Tool{{Name: "simjoin, all lists", Program: latency, Args: []string{index, queries, "lists", Output}}},
		Check: checkLatencies,
	}
	for _, threshold := range []string{"0.5", "0.8"} {
		python := l.datasketch(w, tables, threshold, queries)
		python.Name += fmt.Sprintf(" at %s, 1 table in %d", threshold, l.every)
		contest.Peers = append(contest.Peers, python,
			Tool{Name: "ekzhu/lshensemble at " + threshold, Program: w.Given("lshensemble"), Args: []string{tables, queries, threshold, Output}})
	}
	return contest, err
}

// A timedQuery is a row of a tool's answer.
type timedQuery struct {
	size    int
	seconds float64
	answer  string // a checksum of the matches, from the exact tools only
}

func readTimes(path string) (times []timedQuery, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	for i := 1; i < len(rows) && err == nil; i++ {
		var q timedQuery
		if _, err = fmt.Sscan(rows[i][0]+" "+rows[i][1], &q.size, &q.seconds); len(rows[i]) > 3 {
			q.answer = rows[i][3]
		}
		times = append(times, q)
	}
	return times, err
}

// checkLatencies gives the median and the 99th percentile, in milliseconds, of each class of query.
func checkLatencies(_ Tool, answer, ourAnswer string) ([]string, error) {
	theirs, err := readTimes(answer)
	if err != nil {
		return nil, err
	}
	ours, err := readTimes(ourAnswer)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(theirs, ours, func(a, b timedQuery) bool { return a.size == b.size && (a.answer == "" || a.answer == b.answer) }) {
		return nil, fmt.Errorf("the answers in %s differ from those in %s", answer, ourAnswer)
	}
	classes := make([][]float64, len(querySizes))
	for _, q := range theirs {
		classes[sizeClass(q.size)] = append(classes[sizeClass(q.size)], 1000*q.seconds)
	}
	cells := []string{""}
	for _, times := range append(classes, slices.Concat(classes[:len(classes)-1]...)) {
		cell := ""
		if slices.Sort(times); len(times) > 0 {
			cell = figure(median(times)) + " / " + figure(times[(len(times)*99+99)/100-1])
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

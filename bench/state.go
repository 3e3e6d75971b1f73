package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"example.com/simjoin/algorithms/text"
)

func init() {
	suite := Suite{Name: "state", Columns: []string{"Documents", "Removed", "Stored before", "Bytes each"}}
	for _, c := range []stateCase{{"kernel", tenKernels, true}, {"short-3m", shortDocuments(3_000_000), true}, {"short-100k", shortDocuments(100_000), false}} {
		suite.Cases = append(suite.Cases, Case{Name: c.name, Large: c.large, Prepare: c.prepare})
	}
	register(suite)
}

// historyBatches is how many runs come before the one that is timed.
const historyBatches = 100

// A stateCase deals the lines of a corpus at random into batches. The last is timed against a state of all the others,
// and against no state.
type stateCase struct {
	name   string
	corpus func(*Workspace) (string, error)
	large  bool
}

func batchPath(folder string, batch int) string {
	return filepath.Join(folder, fmt.Sprintf("%03d.jsonl", batch))
}

func (c stateCase) prepare(w *Workspace) (Contest, error) {
	batches, err := c.deal(w)
	if err != nil {
		return Contest{}, err
	}
	dedup, err := w.Ours("dedup")()
	if err != nil {
		return Contest{}, err
	}
	history, err := w.Cached(filepath.Join("inputs", "history-"+c.name), func(path string) error { return makeHistory(dedup[0], batches, path) })
	if err != nil {
		return Contest{}, err
	}
	job := []string{"--input", batchPath(batches, historyBatches), "--output", Output}
	// Each round gets a state of its own, made of hard links. That counts against us.
	const script = `rm -rf "$2" && mkdir "$2" && ln "$1"/* "$2" && shift 2 && exec "$@"`
	shell := func() ([]string, error) { return []string{"sh", "-c", script, "sh"}, nil }
	against := func(name, state string) Tool {
		own := Output + ".state"
		return Tool{Name: name, Program: shell, Args: slices.Concat([]string{filepath.Join(history, state), own, dedup[0], "--state", own}, job)}
	}
	return Contest{
		Ours:  Tool{Name: "the batch alone", Program: w.Ours("dedup"), Args: job},
		Ways:  []Tool{against("after 100 runs", "state"), against("after 100 runs and compact", "compacted")},
		Check: func(_ Tool, answer, _ string) ([]string, error) { return judgeBatch(history, batches, answer) },
	}, nil
}

func (c stateCase) deal(w *Workspace) (string, error) {
	corpus, err := c.corpus(w)
	if err != nil {
		return "", err
	}
	return w.Cached(filepath.Join("inputs", "batches-"+c.name), func(folder string) error {
		in, err := os.Open(corpus)
		if err = errors.Join(err, os.Mkdir(folder, 0o777)); err != nil {
			return err
		}
		var files []*os.File
		var batches []*bufio.Writer
		for batch := range historyBatches + 1 {
			file, err := os.Create(batchPath(folder, batch))
			if err != nil {
				return err
			}
			files, batches = append(files, file), append(batches, bufio.NewWriterSize(file, 1<<18))
		}
		lines := bufio.NewScanner(in)
		lines.Buffer(nil, 1<<30)
		for n := uint64(1); lines.Scan(); n++ {
			fmt.Fprintf(batches[text.Mix(n)%uint64(len(batches))], "%s\n", lines.Bytes())
		}
		for i, batch := range batches {
			err = errors.Join(err, batch.Flush(), files[i].Close())
		}
		return errors.Join(err, lines.Err(), in.Close())
	})
}

// makeHistory leaves in a folder the state of the earlier batches, a compacted copy, and the removals of one run over all.
func makeHistory(dedup, batches, folder string) (err error) {
	state, compacted, output := filepath.Join(folder, "state"), filepath.Join(folder, "compacted"), filepath.Join(folder, "output")
	for batch := 0; batch < historyBatches && err == nil; batch++ {
		err = errors.Join(run(nil, dedup, "--input", batchPath(batches, batch), "--state", state, "--output", filepath.Join(output, strconv.Itoa(batch))), os.RemoveAll(output))
	}
	if err != nil {
		return err
	}
	return errors.Join(
		os.CopyFS(compacted, os.DirFS(state)), run(nil, dedup, "state", "compact", "--state", compacted),
		run(nil, dedup, "--input", batches, "--output", output), os.Rename(filepath.Join(output, "removed.csv"), filepath.Join(folder, "removed.csv")), os.RemoveAll(output))
}

// judgeBatch holds a run with a state to the removals that one run over all the batches makes in the last.
func judgeBatch(history, batches, answer string) ([]string, error) {
	var summary struct {
		Read, Removed int
		State         *struct {
			Earlier int64 `json:"earlier_documents"`
			Added   int64
		}
	}
	if err := readJSON(filepath.Join(answer, "summary.json"), &summary); err != nil || summary.State == nil {
		return []string{strconv.Itoa(summary.Read), strconv.Itoa(summary.Removed), "", ""}, err
	}
	got, badAnswer := removalsIn(answer, batchPath(batches, historyBatches))
	want, badHistory := removalsIn(history, batchPath(batches, historyBatches))
	files, err := os.ReadDir(answer + ".state")
	if err := errors.Join(badAnswer, badHistory, err); err != nil {
		return nil, err
	}
	if !slices.Equal(got, want) {
		return nil, fmt.Errorf("its %d removals are not the %d of one run", len(got), len(want))
	}
	var size int64
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			return nil, err
		}
		size += info.Size()
	}
	each := size / (summary.State.Earlier + summary.State.Added)
	return []string{strconv.Itoa(summary.Read), strconv.Itoa(summary.Removed), strconv.FormatInt(summary.State.Earlier, 10), strconv.FormatInt(each, 10)}, nil
}

// removalsIn returns the id, the kept id and the similarity of each removal from one file.
func removalsIn(output, file string) (removals [][3]string, err error) {
	table, err := os.ReadFile(filepath.Join(output, "removed.csv"))
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	for _, row := range rows {
		if row[3] == file {
			removals = append(removals, [3]string(row))
		}
	}
	return removals, err
}

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func init() {
	register(Suite{Name: "passages", Columns: []string{"Passages", "Removed", "Only by it"}, Cases: []Case{
		{Name: "kernel", Large: true, Prepare: passagesWithin},
		{Name: "against-10-quotes", Large: true, Prepare: quotations(10).prepare},
		{Name: "against-1000-quotes", Large: true, Prepare: quotations(1000).prepare},
		{Name: "template-100k", Prepare: func(w *Workspace) (Contest, error) {
			input, err := templatedDocuments(150, 40)(w)
			return searchWithin(w, input), err
		}},
	}})
}

func searchWithin(w *Workspace, input string) Contest {
	return Contest{
		Ours: Tool{Name: "simjoin", Program: w.Ours("passages"), Args: []string{"--input", input, "--output", Output}},
		Check: func(tool Tool, answer, _ string) ([]string, error) {
			if tool.Name != "simjoin" {
				return []string{"", "", ""}, nil
			}
			table, err := os.ReadFile(answer)
			return []string{strconv.Itoa(bytes.Count(table, []byte("\n")) - 1), "", ""}, err
		},
	}
}

// passagesWithin is raced against only the first step of a search by suffix array, so there is no answer to compare.
func passagesWithin(w *Workspace) (Contest, error) {
	input, err := w.Path("kernel")
	contest := searchWithin(w, input)
	peer := w.Python("passages_suffix_array.py", "pydivsufsort==0.0.23", "numpy==2.4.6", "orjson==3.13.0")
	contest.Peers = []Tool{{Name: "pydivsufsort", Program: peer, Args: contest.Ours.Args}}
	return contest, err
}

// quotations is how many of the references are taken from the corpus.
type quotations int

// prepare has each tool write the corpus without the documents that share 12 words with a reference.
func (q quotations) prepare(w *Workspace) (Contest, error) {
	input, err := w.Path("kernel")
	if err != nil {
		return Contest{}, err
	}
	references, err := w.Input(fmt.Sprintf("kernel-quotes-%d.jsonl", q), func(out io.Writer) error { return q.writeReferences(out, input) })
	if err != nil {
		return Contest{}, err
	}
	job := []string{"--input", input, "--against", references, "--clean", Output}
	ours := func(name string, args ...string) Tool {
		return Tool{Name: name, Program: w.Ours("passages"), Args: append(append(args, "--output", os.DevNull), job...)}
	}
	return Contest{
		Ours:     ours("simjoin"),
		Variants: []Tool{ours("simjoin, original", "--filter", "original"), ours("simjoin, modi1", "--filter", "modi1")},
		Peers:    []Tool{{Name: "datatrove", Program: w.Python("passages_datatrove.py", "datatrove[processing]==0.10.1", "orjson==3.13.0"), Args: job}},
		Check: func(tool Tool, answer, ourAnswer string) ([]string, error) {
			removed, failed := removedFrom(input, answer)
			byUs, err := removedFrom(input, ourAnswer)
			alone := 0
			for id := range removed {
				if !byUs[id] {
					alone++
				}
			}
			// The peer's words differ a little from ours, so only our variants have to agree exactly.
			if strings.HasPrefix(tool.Name, "simjoin") && (alone > 0 || len(removed) != len(byUs)) {
				failed = errors.New("the filter changed which documents are removed")
			}
			return []string{"", strconv.Itoa(len(removed)), strconv.Itoa(alone)}, errors.Join(failed, err)
		},
	}, nil
}

// removedFrom returns the ids of the input that no JSON Lines file in a folder has.
func removedFrom(input, folder string) (map[string]bool, error) {
	removed := map[string]bool{}
	files, err := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	err = errors.Join(err, eachDocument(input, func(d document) { removed[d.ID] = true }))
	for _, file := range files {
		err = errors.Join(err, eachDocument(file, func(d document) { delete(removed, d.ID) }))
	}
	return removed, err
}

// writeReferences makes 10,000 texts of 40 words from a corpus. Those that are no quotation are words drawn at random
// from one document.
func (q quotations) writeReferences(out io.Writer, corpus string) error {
	const count, length = 10_000, 40
	var texts []string
	if err := eachDocument(corpus, func(d document) { texts = append(texts, d.Text) }); err != nil {
		return err
	}
	random, encoder := rand.New(rand.NewPCG(count, length)), json.NewEncoder(out)
	for i := 0; i < count; {
		words := strings.Fields(texts[random.IntN(len(texts))])
		if len(words) < 10*length {
			continue
		}
		if i++; i%(count/int(q)) != 0 {
			random.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		}
		text := strings.Join(words[random.IntN(len(words)-length):][:length], " ")
		if err := encoder.Encode(document{fmt.Sprint("q", i), text}); err != nil {
			return err
		}
	}
	return nil
}

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/simjoin/algorithms/text"
)

func init() {
	retail := setInput{name: "retail", tokens: "items", file: func(w *Workspace) (string, error) { return w.Data("sets/retail.txt.gz") }}
	words := setInput{name: "words", tokens: "chars:3", file: func(w *Workspace) (string, error) { return w.Path("words") }}
	kernel := setInput{name: "kernel", tokens: "words:5", file: kernelTexts}
	suite := Suite{Name: "jaccard", Columns: []string{"Pairs"}, Grid: true}
	for _, j := range []jaccardCase{
		{input: retail, threshold: "0.5", large: true, python: true},
		{input: retail, threshold: "0.8", python: true},
		{input: words, threshold: "0.5", large: true},
		{input: words, threshold: "0.7", large: true},
		{input: words, threshold: "0.9", large: true, python: true},
		{input: kernel, threshold: "0.5", large: true},
		{input: kernel, threshold: "0.7", large: true},
		{input: kernel, threshold: "0.9", large: true},
	} {
		suite.Cases = append(suite.Cases, Case{Name: j.input.name + "-" + j.threshold, Large: j.large, Prepare: j.prepare})
	}
	register(suite)
}

// A setInput is a file with one record a line, and how its records become sets.
type setInput struct {
	name, tokens string
	file         func(*Workspace) (string, error)
}

type jaccardCase struct {
	input     setInput
	threshold string
	large     bool
	python    bool // where SetSimilaritySearch takes minutes, not hours
}

// prepare gives our command the text. The peers have no tokenizer, so they are given the sets ready made.
func (j jaccardCase) prepare(w *Workspace) (Contest, error) {
	input, err := j.input.file(w)
	if err != nil {
		return Contest{}, err
	}
	ready := input
	if j.input.tokens != "items" {
		ready, err = w.Input(j.input.name+"-sets.txt", func(out io.Writer) error { return writeSets(out, input, j.input.tokens) })
		if err != nil {
			return Contest{}, err
		}
	}
	ours := Tool{Name: "simjoin", Program: w.Ours("jaccard"), Args: []string{
		"--input", input, "--tokens", j.input.tokens, "--threshold", j.threshold, "--output", Output,
	}}
	job := []string{ready, j.threshold, Output}
	peers := []Tool{{Name: "go-set-similarity-search", Program: w.Given("allpairs"), Args: job}}
	if j.python {
		driver := w.Python("jaccard_sss.py", "SetSimilaritySearch==1.0.1", "numpy==2.4.6")
		peers = append(peers, Tool{Name: "SetSimilaritySearch", Program: driver, Args: job})
	}
	variants := []Tool{ours.Forced("naive"), ours.Forced("length"), ours.Forced("prefix"), ours.Forced("subsequence")}
	return Contest{Ours: ours, Variants: variants, Peers: peers, Check: SamePairs(2)}, nil
}

type textRecord struct {
	Text string `json:"text"`
}

// kernelTexts leaves out the ids, so that every tool names a document by its line.
func kernelTexts(w *Workspace) (string, error) {
	corpus, err := w.Path("kernel")
	if err != nil {
		return "", err
	}
	return w.Input("kernel-texts.jsonl", func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return eachText(corpus, func(line string) error { return encoder.Encode(textRecord{line}) })
	})
}

// eachText visits the lines of a plain file, or the texts of JSON Lines.
func eachText(path string, visit func(string) error) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(content) {
		var record textRecord
		if filepath.Ext(path) != ".jsonl" {
			record.Text = strings.TrimSpace(string(line))
		} else if err := json.Unmarshal(line, &record); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := visit(record.Text); err != nil {
			return err
		}
	}
	return nil
}

// writeSets writes the shingles of each text on a line, numbered so that they are as short as can be.
func writeSets(out io.Writer, path, spec string) error {
	tokens, err := text.ParseTokens(spec)
	if err != nil {
		return err
	}
	shingler, numbers := text.NewShingler(tokens), map[uint64]int64{}
	return eachText(path, func(record string) error {
		var line []byte
		for _, shingle := range shingler.AppendSet(nil, []byte(record)) {
			if numbers[shingle] == 0 {
				numbers[shingle] = int64(len(numbers) + 1)
			}
			line = append(strconv.AppendInt(line, numbers[shingle], 36), ' ')
		}
		_, err := out.Write(append(line, '\n'))
		return err
	})
}

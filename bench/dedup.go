package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/simjoin/algorithms/dedup/deduptest"
)

func init() {
	kernel := func(w *Workspace) (string, error) { return w.Path("kernel") }
	suite := Suite{Name: "dedup", Columns: []string{"Removed", "Wrongly", "Missed"}}
	for _, d := range []dedupCase{
		{name: "kernel", input: kernel, fastPeers: true, slowPeers: true, large: true},
		{name: "kernel-x10", input: tenKernels, large: true, unjudged: true},
		{name: "kernel-cyrillic", input: cyrillicKernel, large: true, unjudged: true},
		{name: "short-1m", input: shortDocuments(1_000_000), fastPeers: true, slowPeers: true, large: true},
		{name: "short-100k", input: shortDocuments(100_000), fastPeers: true, slowPeers: true},
		{name: "copies-100k", input: templatedDocuments(199, 1), unjudged: true},
		{name: "template-100k", input: templatedDocuments(150, 40), unjudged: true},
		{name: "forms-100k", input: filledForms, unjudged: true},
	} {
		suite.Cases = append(suite.Cases, Case{Name: d.name, Large: d.large, Prepare: d.prepare})
	}
	register(suite)
}

// A dedupCase is a JSON Lines file of documents with unique ids. Every tool has words:5 and 16 bands of 6.
type dedupCase struct {
	name  string
	input func(*Workspace) (string, error)
	// unjudged cases have too many pairs or shingles for the exact check.
	large, fastPeers, slowPeers, unjudged bool
}

type document struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

func (d dedupCase) prepare(w *Workspace) (Contest, error) {
	input, err := d.input(w)
	if err != nil {
		return Contest{}, err
	}
	job := []string{"--input", input, "--output", Output}
	contest := Contest{Ours: Tool{Name: "simjoin", Program: w.Ours("dedup"), Args: job}}
	for _, method := range []string{"simhash", "supershingle", "exact"} {
		if !d.unjudged {
			contest.Variants = append(contest.Variants, Tool{Name: "simjoin, " + method, Program: w.Ours("dedup"), Args: append([]string{"--method", method}, job...)})
		}
	}
	libraries := w.Python("dedup_libraries.py", "rensa==0.5.0", "FastSketchLSH==1.0.1", "gaoya==0.2.2", "datasketch==2.0.0",
		"numpy==2.4.6", "orjson==3.13.0", "regex==2027.1.3")
	library := func(name string) Tool {
		return Tool{Name: name, Program: libraries, Args: append([]string{"--library", name}, job...)}
	}
	if d.fastPeers {
		contest.Peers = []Tool{library("rensa"), library("FastSketchLSH"), library("gaoya")}
	}
	if d.slowPeers {
		contest.Peers = append(contest.Peers, library("datasketch"),
			Tool{Name: "datatrove", Program: w.Python("dedup_datatrove.py", "datatrove[processing]==0.10.1", "orjson==3.13.0"), Args: job},
			Tool{Name: "text-dedup", Program: w.Python("dedup_text_dedup.py", "text-dedup==0.4.0", "datasets==5.2.0", "orjson==3.13.0"), Args: job,
				Env: []string{"HF_HUB_OFFLINE=1", "HF_DATASETS_OFFLINE=1"}})
	}
	contest.Check = func(tool Tool, answer, _ string) ([]string, error) {
		cells, wrong, err := d.judge(w, input, answer)
		if wrong > 0 && strings.HasPrefix(tool.Name, "simjoin") {
			err = fmt.Errorf("%d documents were removed wrongly", wrong)
		}
		return cells, err
	}
	return contest, nil
}

// nearDuplicates is the exact answer, with documents numbered as their ids are listed.
type nearDuplicates struct {
	IDs   []string
	Pairs [][2]int
}

// judge holds the documents in an answer's kept folder to the exact pairs.
func (d dedupCase) judge(w *Workspace, input, answer string) (cells []string, wrong int, err error) {
	if d.unjudged {
		var summary struct{ Removed int }
		err := readJSON(filepath.Join(answer, "summary.json"), &summary)
		return []string{strconv.Itoa(summary.Removed), "", ""}, 0, err
	}
	truth, err := exactNearDuplicates(w, input)
	if err != nil {
		return nil, 0, err
	}
	files, err := filepath.Glob(filepath.Join(answer, "kept", "*.jsonl"))
	keptIDs := map[string]bool{}
	for _, file := range files {
		err = errors.Join(err, eachDocument(file, func(d document) { keptIDs[d.ID] = true }))
	}
	kept := make([]bool, len(truth.IDs))
	for i, id := range truth.IDs {
		kept[i] = keptIDs[id]
	}
	wrong, missed := deduptest.Judge(truth.Pairs, kept)
	return []string{strconv.Itoa(len(kept) - len(keptIDs)), strconv.Itoa(wrong), strconv.Itoa(missed)}, wrong, err
}

func exactNearDuplicates(w *Workspace, input string) (truth nearDuplicates, err error) {
	info, err := os.Stat(input)
	if err != nil {
		return truth, err
	}
	path, err := w.Input(fmt.Sprintf("%s-%d.pairs", filepath.Base(input), info.Size()), func(out io.Writer) error {
		var found nearDuplicates
		var sets [][]uint64
		err := eachDocument(input, func(d document) { found.IDs, sets = append(found.IDs, d.ID), append(sets, deduptest.Set(d.Text)) })
		found.Pairs = deduptest.Pairs(sets)
		return errors.Join(err, json.NewEncoder(out).Encode(found))
	})
	if err == nil {
		err = readJSON(path, &truth)
	}
	return truth, err
}

func eachDocument(path string, visit func(document)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	for decoder := json.NewDecoder(bufio.NewReader(file)); err == nil && decoder.More(); {
		var d document
		if err = decoder.Decode(&d); err == nil {
			visit(d)
		}
	}
	return errors.Join(err, file.Close())
}

// respeltKernel is the kernel corpus once for each of some alphabets, whose letters take the place of a to z.
func respeltKernel(w *Workspace, name string, alphabets ...string) (string, error) {
	corpus, err := w.Path("kernel")
	if err != nil {
		return "", err
	}
	return w.Input(name, func(out io.Writer) (err error) {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		for i, alphabet := range alphabets {
			lower, upper := []rune(alphabet), []rune(strings.ToUpper(alphabet))
			respell := func(r rune) rune {
				switch {
				case r >= 'a' && r <= 'z':
					return lower[r-'a']
				case r >= 'A' && r <= 'Z':
					return upper[r-'A']
				}
				return r
			}
			err = errors.Join(err, eachDocument(corpus, func(d document) {
				_ = encoder.Encode(document{fmt.Sprint(i, "/", d.ID), strings.Map(respell, d.Text)}) // out remembers its errors
			}))
		}
		return err
	})
}

// tenKernels uses ten rotations of the alphabet, so that it has ten times the different text.
func tenKernels(w *Workspace) (string, error) {
	const latin = "abcdefghijklmnopqrstuvwxyz"
	rotations := make([]string, 10)
	for i := range rotations {
		rotations[i] = latin[i:] + latin[:i]
	}
	return respeltKernel(w, "kernel-x10.jsonl", rotations...)
}

func cyrillicKernel(w *Workspace) (string, error) {
	return respeltKernel(w, "kernel-cyrillic.jsonl", "абцдефгхийклмнопярстувшжыз")
}

// filledForms have 30 fields with three choices each, so no shingle is rare.
func filledForms(w *Workspace) (string, error) {
	return w.Input("forms.jsonl", func(out io.Writer) error {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 100_000 {
			var form []byte
			for field := range 30 {
				form = fmt.Appendf(form, "field %d of this form is v%dx%d ", field, field, random.IntN(3))
			}
			fmt.Fprintf(out, "{\"id\":\"%d\",\"text\":%q}\n", i, form)
		}
		return nil
	})
}

// shortDocuments have 20 to 60 words, drawn by Zipf's law. One in five is an earlier one with up to two words added at
// its end and up to two replaced, so there are pairs on both sides of the threshold.
func shortDocuments(count int) func(*Workspace) (string, error) {
	return func(w *Workspace) (string, error) {
		return w.Input(fmt.Sprintf("short-%d.jsonl", count), func(out io.Writer) error {
			random := rand.New(rand.NewPCG(uint64(count), 1))
			vocabulary := make([]string, 50_000)
			for i := range vocabulary {
				vocabulary[i] = strconv.FormatInt(int64(i), 36) + strings.Repeat("e", random.IntN(6))
			}
			zipf := rand.NewZipf(random, 1.05, 3, uint64(len(vocabulary)-1))
			word := func() string { return vocabulary[zipf.Uint64()] }
			texts := make([]string, count)
			for i := range texts {
				var words []string
				added := 20 + random.IntN(41)
				if i > 0 && random.IntN(5) == 0 {
					words, added = strings.Fields(texts[random.IntN(i)]), random.IntN(3)
					for range random.IntN(3) {
						words[random.IntN(len(words))] = word()
					}
				}
				for range added {
					words = append(words, word())
				}
				texts[i] = strings.Join(words, " ")
				fmt.Fprintf(out, "{\"id\":\"%d\",\"text\":%q}\n", i, texts[i])
			}
			return nil
		})
	}
}

// templatedDocuments are 100,000 texts that begin with the same words and end with their own.
func templatedDocuments(shared, own int) func(*Workspace) (string, error) {
	return func(w *Workspace) (string, error) {
		return w.Input(fmt.Sprintf("template-%d-%d.jsonl", shared, own), func(out io.Writer) error {
			words := func(first, n int) (list []string) {
				for i := range n {
					list = append(list, strconv.FormatInt(int64(first+i), 36))
				}
				return list
			}
			template := words(0, shared)
			for i := range 100_000 {
				fmt.Fprintf(out, "{\"id\":\"%d\",\"text\":%q}\n", i, strings.Join(slices.Concat(template, words(shared+i*own, own)), " "))
			}
			return nil
		})
	}
}

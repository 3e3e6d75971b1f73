package main

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// These suites have no peers. Each times every command in one usual way, and then in others.
func init() {
	register(waysSuite("formats", workloads, formats))
	register(waysSuite("modes", workloads[:3], modes))
	register(waysSuite("scale", workloads, scales))
	onRunners := waysSuite("runners", workloads, runners)
	onRunners.Cases = append(onRunners.Cases, Case{Name: "random-64-10m", Large: true, Prepare: randomHashesOnFlink})
	register(onRunners)
}

// A workload is a command's usual job.
type workload struct {
	command string
	corpus  corpus
	args    string // all but --input
	result  string // the CSV within the output, if that is a folder
	library bool   // ./library can do the job
}

var workloads = []workload{
	{command: "hamming", corpus: fingerprints, args: "--distance 3 --output {output}", library: true},
	{command: "editdist", corpus: addresses, args: "--distance 2 --output {output}", library: true},
	{command: "jaccard", corpus: titles, args: "--threshold 0.7 --output {output}", library: true},
	{command: "dedup", corpus: articles, args: "--output {output}", result: "removed.csv", library: true},
	{command: "passages", corpus: articles, args: "--output {output}", library: true},
	{command: "joinable", corpus: tables, args: "index --index {output}"},
}

// A way says how a run differs from the usual one, which reads JSON Lines and writes CSV.
type way struct {
	name      string
	format    string // of the input
	records   int
	args      string // added; {input} is the input's path
	program   func(usual Program) Program
	noCommand bool // the program takes the command's name, the input and the output
	same      bool // the answer must equal the usual one
}

func formats(_ *Workspace, job workload) (ways []way) {
	for _, format := range []string{".csv", ".json", ".parquet", ".jsonl.gz", ".jsonl.zst"} {
		ways = append(ways, way{name: format, format: format, same: true})
	}
	if job.command != "joinable" {
		ways = append(ways, way{name: ".txt", format: ".txt", same: true})
	}
	return ways
}

func modes(*Workspace, workload) (ways []way) {
	for _, args := range []string{
		"--groups", "--best 1", "--show text", "--block_by region", "--unmatched {output}.csv", "--against {input}", "--shards 8",
	} {
		ways = append(ways, way{name: "`" + strings.Fields(args)[0] + "`", args: args})
	}
	for _, format := range []string{".jsonl", ".parquet", ".csv.gz"} {
		ways = append(ways, way{name: "to " + format, args: "--output {output}" + format})
	}
	return ways
}

func scales(w *Workspace, job workload) []way {
	ways := []way{
		{name: "1,000 records", records: 1000},
		{name: "One core", program: onOneCore, same: true},
		{name: "Ten times the records", records: 10 * job.corpus.records},
		{name: "Ten times, one core", records: 10 * job.corpus.records, program: onOneCore},
	}
	if job.library {
		library := func(Program) Program { return w.Built("./bench/library") }
		ways = append(ways, way{name: "Per-record transform", format: ".txt", program: library, noCommand: true, same: true})
	}
	return ways
}

const flinkStartUp = "Flink, 1,000 records"

func runners(*Workspace, workload) []way {
	return []way{
		{name: "prism", args: "--runner=prism", same: true},
		{name: "Flink", args: "--runner=flink", same: true},
		{name: flinkStartUp, args: "--runner=flink", records: 1000},
	}
}

// randomHashesOnFlink is nearly all shuffle, so it shows what Flink costs at its worst.
func randomHashesOnFlink(w *Workspace) (Contest, error) {
	many, err := randomHashes(10_000_000, 64, 3)(w)
	few, failed := randomHashes(1000, 64, 3)(w)
	tool := func(name, input, runner string) Tool {
		return Tool{Name: name, Program: w.Ours("hamming"), Args: []string{"--input", input, "--distance", "3", "--output", Output, "--runner", runner}}
	}
	check := func(tool Tool, answer, ourAnswer string) ([]string, error) {
		if tool.Name == flinkStartUp {
			return nil, nil
		}
		return SamePairs(3)(tool, answer, ourAnswer)
	}
	ways := []Tool{tool("Flink", many, "flink"), tool(flinkStartUp, few, "flink")}
	return Contest{Ours: tool("simjoin", many, "direct"), Ways: ways, Check: check}, errors.Join(err, failed)
}

func onOneCore(program Program) Program {
	return func() ([]string, error) {
		taskset, err := exec.LookPath("taskset")
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errMissing, err)
		}
		command, err := program()
		return append([]string{taskset, "-c", "0"}, command...), err
	}
}

func waysSuite(name string, jobs []workload, list func(*Workspace, workload) []way) Suite {
	suite := Suite{Name: name, Columns: []string{"Results"}, Grid: true}
	for _, job := range jobs {
		prepare := func(w *Workspace) (Contest, error) { return job.contest(w, list(w, job)) }
		suite.Cases = append(suite.Cases, Case{Name: job.command, Large: true, Prepare: prepare})
	}
	return suite
}

func (job workload) contest(w *Workspace, ways []way) (Contest, error) {
	ways = append([]way{{name: "simjoin", same: true}}, ways...)
	tools := make([]Tool, len(ways))
	for i, way := range ways {
		var err error
		if tools[i], err = job.tool(w, way); err != nil {
			return Contest{}, err
		}
	}
	check := func(tool Tool, answer, ourAnswer string) ([]string, error) {
		if job.command == "joinable" || !ways[slices.IndexFunc(ways, func(y way) bool { return y.name == tool.Name })].same {
			return nil, nil
		}
		return SamePairs(2)(tool, filepath.Join(answer, job.result), filepath.Join(ourAnswer, job.result))
	}
	return Contest{Ours: tools[0], Ways: tools[1:], Check: check}, nil
}

func (job workload) tool(w *Workspace, y way) (Tool, error) {
	input, err := job.corpus.sized(cmp.Or(y.records, job.corpus.records)).as(w, cmp.Or(y.format, ".jsonl"))
	args := strings.Fields(job.args + " --input {input} " + y.args)
	if y.noCommand {
		args = []string{job.command, "{input}", filepath.Join(Output, job.result)}
	}
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "{input}", input)
	}
	program := w.Ours(job.command)
	if y.program != nil {
		program = y.program(program)
	}
	return Tool{Name: y.name, Program: program, Args: args}, err
}

// Command dedup removes near-duplicate documents, with proof for each removal.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/simjoin/cmd/internal/cli"
	"example.com/simjoin/pipelines/dedup"
	"example.com/simjoin/pipelines/job"
)

const about = `
dedup --input 'crawl/*.jsonl.gz' --output clean/
dedup why --input 'crawl/*.jsonl.gz' ID1 ID2

Removes each document whose exact similarity to a kept one reaches the threshold, and writes kept/, removed.csv,
report.html and summary.json. The second form prints the similarity of two records, and what differs.
`

func main() {
	command := cli.New("dedup", about)
	options := addFlags(command)
	why := len(os.Args) > 1 && os.Args[1] == "why"
	if why {
		// Package flag stops at the first id, so ids that come before the flags go after them.
		rest := os.Args[2:]
		ids := max(slices.IndexFunc(rest, func(arg string) bool { return strings.HasPrefix(arg, "-") }), 0)
		os.Args, command.Args = slices.Concat(os.Args[:1], rest[ids:], rest[:ids]), 2
	}
	command.Main(func(ctx context.Context, runner job.Runner) (fmt.Stringer, error) {
		o := options()
		command.SummaryIsResult = why || o.Explain
		switch {
		case cli.Given("recall") && o.Recall == 0:
			return nil, job.Usagef("--recall must be above 0")
		case !why:
			return dedup.Run(ctx, runner, o)
		case flag.NArg() < 2:
			return nil, job.Usagef("give the ids of two records")
		default:
			return dedup.Why(ctx, o, flag.Arg(0), flag.Arg(1))
		}
	})
}

// addFlags returns a function that gives the options once the flags are parsed.
func addFlags(command *cli.Command) func() dedup.Options {
	var o dedup.Options
	var againstBlockBy []string
	reading := command.AddReading()
	flag.StringVar(&o.Output, "output", "", "`FOLDER`: where the results go; new, empty, or written by an earlier run")
	flag.StringVar(&o.Threshold, "threshold", "", "`T`: the least Jaccard similarity of a removal (default 0.8; 0.95 for supershingle)")
	flag.StringVar(&o.Tokens, "tokens", "", "`KIND`: the shingles that are compared; words:K, chars:K or items (default words:5)")
	flag.StringVar(&o.Keep, "keep", "", "`ORDER`: which of several stays; first, longest, max:FIELD or min:FIELD (default first)")
	flag.StringVar(&o.Method, "method", "", "`NAME`: how pairs are found; "+strings.Join(dedup.Methods, ", ")+" (default minhash)")
	flag.Float64Var(&o.Recall, "recall", 0, "`P`: the least chance of finding a pair at the threshold (default 0.99)")
	cli.ColumnsVar(&o.Input.BlockBy, "block_by", "compare only documents that are equal in `COLUMNS`")
	flag.BoolVar(&o.Sketches, "sketches", false, "also write each document's sketch to sketches.csv")
	flag.BoolVar(&o.Explain, "explain", false, "print the plan and its forecast, and run nothing")
	command.First("output", "threshold", "tokens", "keep", "method", "recall", "block_by", "sketches", "explain")

	cli.ColumnsVar(&againstBlockBy, "against_block_by", "the same for --against")
	cli.CountVar(&o.Bits, "bits", "`N`: the width of a SimHash; 64, 128 or 256 (default 128)")
	flag.BoolVar(&o.RawCells, "raw_cells", false, "put no apostrophe before CSV cells that a spreadsheet would run as formulas")
	cli.SizeVar(&o.MaxComponentBytes, "max_component_bytes", "refuse linked documents that have more than `SIZE` of text (default 1GiB)")
	cli.SizeVar(&o.MaxMemory, "max_memory", "refuse a local job that is forecast to need more than `SIZE` (default: the machine's memory)")
	flag.StringVar(&o.WorkDir, "work_dir", "", "`FOLDER`: where files are staged; every worker must reach it (default: inside --output)")
	command.Lesser("against_block_by", "bits", "raw_cells", "max_component_bytes", "max_memory", "work_dir")

	return func() dedup.Options {
		o.Against = o.Input
		o.Input.Options, o.Against.Options = reading.Options()
		cli.Twin(&o.Against.BlockBy, againstBlockBy, "block_by")
		return o
	}
}

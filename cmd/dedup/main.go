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
dedup --input 'gs://b/crawl/**' --state gs://b/state --output gs://b/clean/2027-01-02
dedup why --input 'crawl/*.jsonl.gz' ID1 ID2

Removes each document whose exact similarity to a kept one reaches the threshold, and writes kept/, removed.csv,
report.html and summary.json. With --state, it takes only new files and compares them with all that earlier runs kept;
see dedup state --help. dedup why prints the similarity of two records, and what differs.
`

func main() {
	subcommand := cli.Subcommand("why", "state")
	if subcommand == "state" {
		stateMain()
	}
	command := cli.New(strings.TrimSpace("dedup "+subcommand), about)
	options := addFlags(command)
	why := subcommand == "why"
	if why {
		takeIDs(command, 2)
		command.SummaryIsResult = true
	}
	command.Main(func(ctx context.Context, runner job.Runner) (fmt.Stringer, error) {
		o := options()
		switch {
		case cli.Given("recall") && o.Recall == 0:
			return nil, job.Usagef("--recall must be above 0")
		case cli.Given("state") && o.State == "": // as from a variable that is not set
			return nil, job.Usagef("--state is empty: name its folder, or leave the flag out")
		case !why:
			return dedup.Run(ctx, runner, o)
		case flag.NArg() < 2:
			return nil, job.Usagef("give the ids of two records")
		default:
			return dedup.Why(ctx, o, flag.Arg(0), flag.Arg(1))
		}
	})
}

// takeIDs lets a command have that many ids. Package flag stops at the first, so those before the flags go after them.
func takeIDs(command *cli.Command, most int) {
	rest := os.Args[1:]
	ids := max(slices.IndexFunc(rest, func(arg string) bool { return strings.HasPrefix(arg, "-") }), 0)
	os.Args, command.Args = slices.Concat(os.Args[:1], rest[ids:], rest[:ids]), most
}

// addFlags returns a function that gives the options once the flags are parsed.
func addFlags(command *cli.Command) func() dedup.Options {
	var o dedup.Options
	reading := command.AddReading()
	flag.StringVar(&o.Output, "output", "", "`FOLDER`: where the results go; new, empty, or written by an earlier run")
	flag.StringVar(&o.Threshold, "threshold", "", "`RATIO`: the least Jaccard similarity of a removal (default 0.8; 0.95 for supershingle)")
	flag.StringVar(&o.Tokens, "tokens", "", "`KIND`: the shingles that are compared: words:K, chars:K or items (default words:5)")
	flag.StringVar(&o.Keep, "keep", "", "`ORDER`: which of several stays: first, longest, max:FIELD or min:FIELD (default first)")
	flag.StringVar(&o.Method, "method", "", "`NAME`: how pairs are found: "+strings.Join(dedup.Methods, ", ")+" (default minhash)")
	flag.Float64Var(&o.Recall, "recall", 0, "`RATIO`: the least chance of finding a pair at the threshold (default 0.99)")
	flag.BoolVar(&o.Sketches, "sketches", false, "also write each document's sketch to sketches.csv")
	flag.StringVar(&o.State, "state", "", "`FOLDER`: where scheduled runs store what they keep, text included")
	flag.StringVar(&o.MaxRemoved, "max_removed", "", "fail, and write nothing, if more than this `SHARE` of the documents would be removed")
	command.First("threshold", "tokens", "keep", "method", "recall", "output", "state", "max_removed", "sketches")
	againstBlockBy := command.AddBlockBy(&o.Input.BlockBy)
	command.AddExplain(&o.Explain)

	cli.CountVar(&o.Bits, "bits", "`N`: the width of a SimHash: 64, 128 or 256 (default 128)")
	cli.SizeVar(&o.MaxComponentBytes, "max_component_bytes", "refuse linked documents that have more than `SIZE` of text (default 1GiB)")
	flag.StringVar(&o.OnChanged, "on_changed", "", "`ACTION`: for a file that has changed since a run took it: refuse, skip or reread (default refuse)")
	command.AddLogFormat()
	command.Lesser("bits", "max_component_bytes", "on_changed", "log_format")
	command.AddRawCells(&o.RawCells)
	command.AddMaxMemory(&o.MaxMemory)
	command.AddWorkDir(&o.WorkDir, "inside --output")

	return func() dedup.Options {
		o.Input.Options, o.Against.Options = reading.Options()
		o.Against.BlockBy, o.Log = againstBlockBy(), command.Log
		return o
	}
}

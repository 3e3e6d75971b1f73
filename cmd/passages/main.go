// Command passages shows which passage was copied from where.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"example.com/simjoin/cmd/internal/cli"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/passages"
)

const about = `
passages --input essays/ --against sources/ --report copied.html

Finds every run of words that two documents share, whatever its case, spacing or punctuation, and writes
left,left_start,left_end,right,right_start,right_end,score,words. Offsets count characters from 0.
`

func main() {
	o := passages.Options{Stdout: os.Stdout}
	command := cli.New("passages", about)
	reading := command.AddReading()
	cli.CountVar(&o.MinWords, "min_words", "`N`: the fewest words in a shared run (default 12)")
	flag.BoolVar(&o.Sensitive, "sensitive", false, "also chain short runs, to find reworded text")
	cli.CountVar(&o.MaxSources, "max_sources", "report a run that has more than `N` holders against only the earliest (default 100)")
	flag.StringVar(&o.Output, "output", "", "`PATH`: the result, in the format of its extension (default: CSV on standard output)")
	flag.StringVar(&o.Report, "report", "", "write a page with each document's copied share, and the texts side by side, to `PATH`")
	flag.StringVar(&o.Clean, "clean", "", "write the input, without the documents that have a passage from --against, to `FOLDER`")
	flag.BoolVar(&o.Explain, "explain", false, "print the plan and its forecast, and run nothing")
	command.First("min_words", "sensitive", "max_sources", "output", "report", "clean", "explain")

	flag.StringVar(&o.Filter, "filter", "", "`NAME` of the Bloom filter's architecture: original, modi1 or modi2 (default modi2)")
	flag.Float64Var(&o.FilterRate, "filter_rate", 0, "the filter's `RATE` of false positives, which cost only time (default 0.001)")
	flag.BoolVar(&o.Places, "places", false, "add each document's file and number to the result")
	flag.BoolVar(&o.RawCells, "raw_cells", false, "put no apostrophe before CSV cells that a spreadsheet would run as formulas")
	cli.SizeVar(&o.MaxMemory, "max_memory", "refuse a local job that is forecast to need more than `SIZE` (default: the machine's memory)")
	flag.StringVar(&o.WorkDir, "work_dir", "", "`FOLDER` for staged files, which every worker must reach (default: beside --output)")
	command.Lesser("filter", "filter_rate", "places", "raw_cells", "max_memory", "work_dir")

	command.Main(func(ctx context.Context, runner job.Runner) (fmt.Stringer, error) {
		if cli.Given("filter_rate") && o.FilterRate == 0 {
			return nil, job.Usagef("--filter_rate must be above 0")
		}
		o.Input, o.Against = reading.Options()
		command.SummaryIsResult = o.Explain
		return passages.Run(ctx, runner, o)
	})
}

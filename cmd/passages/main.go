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
	command.First("min_words", "sensitive", "max_sources")
	command.AddOutput(&o.Output, &o.RawCells)
	flag.StringVar(&o.Report, "report", "", "write a page with each document's copied share, and the texts side by side, to `PATH`")
	flag.StringVar(&o.Clean, "clean", "", "write the input, without the documents that have a passage from --against, to `FOLDER`")
	command.First("report", "clean")
	command.AddExplain(&o.Explain)

	flag.StringVar(&o.Filter, "filter", "", "`NAME`: the Bloom filter's architecture: original, modi1 or modi2 (default modi2)")
	flag.Float64Var(&o.FilterRate, "filter_rate", 0, "the filter's `RATE` of false positives, which cost only time (default 0.001)")
	command.Lesser("filter", "filter_rate")
	command.AddPlaces(&o.Places)
	command.AddMaxMemory(&o.MaxMemory)
	command.AddWorkDir(&o.WorkDir, "beside --output")

	command.Main(func(ctx context.Context, runner job.Runner) (fmt.Stringer, error) {
		if cli.Given("filter_rate") && o.FilterRate == 0 {
			return nil, job.Usagef("--filter_rate must be above 0")
		}
		o.Input, o.Against = reading.Options()
		return passages.Run(ctx, runner, o)
	})
}

package cli

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"

	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/join"
)

// MainJoin adds the flags that all joins share, and runs the join as Main does. The comparison is read once the flags have
// been parsed, so pass a pointer to what the command's own flags fill in. Each entry of required names a flag that must
// be given.
func (c *Command) MainJoin(comparison join.Comparison, required ...string) {
	reading := c.AddReading()
	o := join.Options{Stdout: os.Stdout}
	var twin join.Collection
	flag.StringVar(&o.Output, "output", "", "`PATH`: the result, in the format of its extension (default: CSV on standard output)")
	flag.BoolVar(&o.Groups, "groups", false, "write id,group for the connected components, and not the pairs")
	CountVar(&o.Best, "best", "keep only each input record's nearest `K` partners")
	ColumnsVar(&o.Input.BlockBy, "block_by", "compare only records that are equal in `COLUMNS`")
	ColumnsVar(&twin.BlockBy, "against_block_by", "the same for --against")
	ColumnsVar(&o.Input.Show, "show", "copy `COLUMNS` of both records into the result")
	ColumnsVar(&twin.Show, "against_show", "the same for --against")
	flag.StringVar(&o.Unmatched, "unmatched", "", "write the input records that have no partner to `PATH`")
	flag.StringVar(&o.Algorithm, "algorithm", "auto", "`NAME`: auto, "+strings.Join(comparison.Algorithms(), ", "))
	flag.BoolVar(&o.Explain, "explain", false, "print the plan and its forecast, and run nothing")
	c.First("output", "groups", "best", "block_by", "show", "unmatched", "algorithm", "explain")

	CountVar(&o.Shards, "shards", "cut the result into `N` files")
	flag.BoolVar(&o.Places, "places", false, "add each record's file and number to the result")
	flag.BoolVar(&o.RawCells, "raw_cells", false, "put no apostrophe before CSV cells that a spreadsheet would run as formulas")
	CountVar(&o.MaxPairs, "max_pairs", "refuse to write more than `N` pairs (default 1000000000)")
	SizeVar(&o.MaxMemory, "max_memory", "refuse a local job that is forecast to need more than `SIZE` (default: the machine's memory)")
	flag.Float64Var(&o.MaxCPUHours, "max_cpu_hours", join.DefaultMaxCPUHours, "refuse an --algorithm that is forecast to take more than `HOURS` (default 24)")
	flag.StringVar(&o.WorkDir, "work_dir", "", "`FOLDER`: where files are staged; every worker must reach it (default: beside --output)")
	c.Lesser("against_block_by", "against_show", "shards", "places", "raw_cells", "max_pairs", "max_memory", "max_cpu_hours", "work_dir")

	c.Main(func(ctx context.Context, runner job.Runner) (fmt.Stringer, error) {
		for _, name := range append([]string{"input"}, required...) {
			if !Given(name) {
				return nil, job.Usagef("--%s is required", name)
			}
		}
		if err := checkTwins(); err != nil {
			return nil, err
		}
		o.Against = o.Input
		o.Input.Options, o.Against.Options = reading.Options()
		Twin(&o.Against.BlockBy, twin.BlockBy, "block_by")
		Twin(&o.Against.Show, twin.Show, "show")
		c.SummaryIsResult = o.Explain
		return join.Run(ctx, runner, comparison, o)
	})
}

// checkTwins refuses a flag for a second collection that was not given, since a self-join is then not what was meant.
func checkTwins() (err error) {
	flag.Visit(func(f *flag.Flag) {
		if strings.HasPrefix(f.Name, "against_") && !Given("against") {
			err = job.Usagef("--%s needs --against", f.Name)
		}
	})
	return err
}

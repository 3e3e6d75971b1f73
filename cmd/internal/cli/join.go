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
	c.AddOutput(&o.Output, &o.RawCells)
	flag.BoolVar(&o.Groups, "groups", false, "write id,group for the connected components, and not the pairs")
	CountVar(&o.Best, "best", "keep only each input record's nearest `K` partners")
	c.First("groups", "best")
	againstBlockBy := c.AddBlockBy(&o.Input.BlockBy)
	againstShow := c.addTwinColumns(&o.Input.Show, "show", "copy `COLUMNS` of both records into the result")
	flag.StringVar(&o.Unmatched, "unmatched", "", "write the input records that have no partner to `PATH`")
	flag.StringVar(&o.Algorithm, "algorithm", "auto", "`NAME`: auto (default), "+strings.Join(comparison.Algorithms(), ", "))
	c.First("unmatched", "algorithm")
	c.AddExplain(&o.Explain)

	CountVar(&o.Shards, "shards", "cut the result into `N` files")
	CountVar(&o.MaxPairs, "max_pairs", "refuse to write more than `N` pairs (default 1000000000)")
	flag.Float64Var(&o.MaxCPUHours, "max_cpu_hours", join.DefaultMaxCPUHours, "refuse an --algorithm that is forecast to take more than `HOURS` (default 24)")
	c.Lesser("shards", "max_pairs", "max_cpu_hours")
	c.AddPlaces(&o.Places)
	c.AddMaxMemory(&o.MaxMemory)
	c.AddWorkDir(&o.WorkDir, "beside --output")

	c.Main(func(ctx context.Context, runner job.Runner) (fmt.Stringer, error) {
		for _, name := range append([]string{"input"}, required...) {
			if !Given(name) {
				return nil, job.Usagef("--%s is required", name)
			}
		}
		o.Input.Options, o.Against.Options = reading.Options()
		o.Against.BlockBy, o.Against.Show = againstBlockBy(), againstShow()
		return join.Run(ctx, runner, comparison, o)
	})
}

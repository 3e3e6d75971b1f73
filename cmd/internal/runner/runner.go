// Package runner chooses a Beam runner from flags, starts what it needs, and
// runs pipelines on it. It is the only place that names a runner.
//
// A command calls AddFlags, flag.Parse and beam.Init, in that order and before
// it looks at any flag: a worker is the same program, and never returns from
// beam.Init.
package runner

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but many times faster than prism on blocks.
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"example.com/simjoin/cmd/internal/runner/dataflow"
	"example.com/simjoin/cmd/internal/runner/flink"
	"example.com/simjoin/cmd/internal/runner/portable"
	"example.com/simjoin/pipelines/job"
)

const (
	directRunner   = "direct"
	prismRunner    = "prism"
	flinkRunner    = "flink"
	dataflowRunner = "dataflow"
)

// ErrDryRun is what Run returns after it has printed a job's graph instead of running it.
var ErrDryRun = errors.New("dry run: the job was not submitted")

// Config is the chosen runner. Its methods are not for concurrent use.
type Config struct {
	name    string
	verbose bool
	flink   flink.Runner
	prism   jobpb.JobServiceClient
}

// AddFlags defines --runner and the runners' own flags on fs. Beam's flags,
// such as --endpoint and --project, are always on flag.CommandLine.
func AddFlags(fs *flag.FlagSet) *Config {
	c := new(Config)
	fs.StringVar(&c.name, "runner", directRunner, "where the job runs: direct, prism, flink or dataflow")
	fs.BoolVar(&c.verbose, "runner_log", false, "print Beam's log, and a failure in full")
	c.flink.AddFlags(fs)
	return c
}

// Name returns the value of --runner.
func (c *Config) Name() string { return c.name }

// Check reports a mistake in the runner's flags. It starts nothing.
func (c *Config) Check() error {
	switch {
	case c.name != directRunner && c.name != prismRunner && c.name != flinkRunner && c.name != dataflowRunner:
		return fmt.Errorf("--runner must be direct, prism, flink or dataflow, not %q", c.name)
	case *jobopts.Async:
		return errors.New("--async is not supported: the command commits the result when the job ends")
	case c.name != flinkRunner && c.flink.Requested() != "":
		return fmt.Errorf("%s needs --runner=flink", c.flink.Requested())
	case c.name != dataflowRunner && dataflow.IsDryRun():
		return errors.New("--dry_run needs --runner=dataflow; --explain prints the plan on any runner")
	case c.name == flinkRunner:
		return c.flink.Check()
	case c.name == dataflowRunner:
		return dataflow.Check()
	}
	return nil
}

// Local reports whether the whole job must fit in this process's memory.
func (c *Config) Local() bool { return job.Named(c.name).Local() }

// Overhead is how many bytes of memory a local runner takes for each byte that
// it shuffles.
func (c *Config) Overhead() float64 { return job.Named(c.name).Overhead() }

// Remote reports whether workers may be on other machines.
func (c *Config) Remote() bool {
	return c.name == dataflowRunner || c.name == flinkRunner && c.flink.Remote()
}

// Run runs p to its end, or cancels it when ctx ends. A failure is one line: a
// DoFn's own message if it was marked with failure.Mark. Servers that Run
// starts serve later calls too, until Close.
func (c *Config) Run(ctx context.Context, p *beam.Pipeline) error {
	if !c.verbose {
		// Beam and prism both log through slog.
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	err := c.run(ctx, p)
	if c.verbose {
		if log := c.flink.KeepLog(); log != "" {
			fmt.Fprintln(os.Stderr, "Flink's log is", log)
		}
		return err
	}
	if err == nil || errors.Is(err, ErrDryRun) {
		return err
	}
	if ctx.Err() != nil && c.name != dataflowRunner { // Dataflow's error says if the job runs on.
		return ctx.Err()
	}
	return oneLine(err, c.flink.KeepLog)
}

func (c *Config) run(ctx context.Context, p *beam.Pipeline) error {
	switch c.name {
	case prismRunner:
		return c.runOnPrism(ctx, p)
	case flinkRunner:
		return c.flink.Run(ctx, p)
	case dataflowRunner:
		if !dataflow.IsDryRun() {
			return dataflow.Run(ctx, p)
		}
		if err := dataflow.DryRun(ctx, p, os.Stdout); err != nil {
			return err
		}
		return ErrDryRun
	}
	if _, err := direct.Execute(ctx, p); err != nil {
		return err
	}
	return ctx.Err() // The direct runner ignores cancellation.
}

func (c *Config) runOnPrism(ctx context.Context, p *beam.Pipeline) (err error) {
	if c.prism == nil {
		if c.prism, err = prism.CreateJobServer(ctx, prism.Options{}); err != nil {
			return err
		}
	}
	// Prism is five times slower on blocks when it tries to split bundles.
	return portable.Job{Experiments: []string{"prism_disable_sdf_split"}}.Run(ctx, c.prism, p)
}

// Close stops what Run has started.
func (c *Config) Close() error { return c.flink.Close() }

// Package beamtest runs a test's pipelines on both local runners, since each hides faults that the other shows: the direct
// runner shares blocks by reference, and prism serialises every element and DoFn.
package beamtest

import (
	"cmp"
	"context"
	"flag"
	"log/slog"
	"os"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // deprecated upstream, and our default
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"example.com/simjoin/internal/failure"
)

// Main is the body of a TestMain.
func Main(m *testing.M) {
	flag.Parse()
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// A Runner is the name of a local runner. It implements the Runner of pipelines/job.
type Runner string

// The local runners.
const (
	Direct Runner = "direct"
	Prism  Runner = "prism"
)

var standIn = map[Runner]Runner{}

// Run runs a pipeline, and returns a DoFn's marked error as the DoFn gave it.
func (r Runner) Run(ctx context.Context, p *beam.Pipeline) error {
	_, err := beam.Run(ctx, string(cmp.Or(standIn[r], r)), p)
	return failure.Extract(err)
}

// Local is true.
func (Runner) Local() bool { return true }

// Overhead is 1, as tests are small.
func (Runner) Overhead() float64 { return 1 }

// Remote is false.
func (Runner) Remote() bool { return false }

// Each runs a subtest on each runner.
func Each(t *testing.T, test func(*testing.T, Runner)) {
	t.Helper()
	for _, runner := range []Runner{Direct, Prism} {
		t.Run(string(runner), func(t *testing.T) { test(t, runner) })
	}
}

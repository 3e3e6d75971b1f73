package runner

import (
	"context"
	"errors"
	"flag"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/internal/failure"
)

func TestMain(m *testing.M) {
	beam.RegisterDoFn(reflect.TypeFor[*actFn]())
	flag.Parse()
	beam.Init()
	os.Exit(m.Run())
}

// configure parses args as a command would, and restores Beam's flags after the test.
func configure(t *testing.T, args string) *Config {
	t.Helper()
	fs := flag.NewFlagSet("", flag.ContinueOnError)
	c := AddFlags(fs)
	flag.VisitAll(func(f *flag.Flag) { fs.Var(f.Value, f.Name, f.Usage) })
	if err := fs.Parse(strings.Fields(args)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		fs.Visit(func(f *flag.Flag) {
			if err := f.Value.Set(f.DefValue); err != nil {
				t.Error(err)
			}
		})
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

const onDataflow = "--runner=dataflow --project=p --region=r --staging_location=gs://b/s"

func TestCheckNamesTheMistake(t *testing.T) {
	for args, want := range map[string]string{
		"--runner=spark":                                 `not "spark"`,
		"--flink_master=localhost:8081":                  "--flink_master needs --runner=flink",
		"--runner=prism --endpoint=localhost:1":          "--endpoint needs --runner=flink",
		"--dry_run":                                      "needs --runner=dataflow",
		"--runner=flink --async":                         "--async is not supported",
		"--runner=flink --flink_master=localhost":        "must be HOST:PORT",
		"--runner=flink --flink_master=http://localhost": "must be HOST:PORT",
		"--runner=flink --flink_memory=lots":             "a size such as",
		"--runner=flink --flink_memory=4":                "at least",
		"--runner=flink --parallelism=64":                "at a --parallelism of 64",
		"--runner=flink --flink_job_server_jar=no.jar":   "no.jar",
		"--runner=flink --environment_type=thread":       `not "thread"`,
		"--runner=flink --environment_type=EXTERNAL":     "needs --environment_config",
		"--runner=dataflow --region=r":                   "needs --project, --staging_location",
		onDataflow + " --temp_location=/tmp":             "--temp_location must be a gs:// URL",
		onDataflow + " --template_location=gs://b/t":     "not supported",
	} {
		t.Run(args, func(t *testing.T) {
			if err := configure(t, args).Check(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		})
	}
}

func TestWhereWorkersAre(t *testing.T) {
	for args, want := range map[string]struct{ local, remote bool }{
		"":               {local: true},
		"--runner=prism": {local: true},
		"--runner=flink": {},
		"--runner=flink --flink_master=localhost:1 --environment_type=LOOPBACK": {},
		"--runner=flink --flink_master=localhost:1 --worker_binary=worker":      {remote: true},
		"--runner=flink --endpoint=localhost:1 --worker_binary=worker":          {remote: true},
		onDataflow + " --worker_binary=worker":                                  {remote: true},
	} {
		t.Run(args, func(t *testing.T) {
			if c := configure(t, args); c.Check() != nil || c.Local() != want.local || c.Remote() != want.remote {
				t.Errorf("Check %v, Local %v, Remote %v; want %+v", c.Check(), c.Local(), c.Remote(), want)
			}
		})
	}
}

var (
	acts      atomic.Int64
	interrupt atomic.Pointer[context.CancelFunc]
)

type actFn struct{ Act string }

func (fn *actFn) ProcessElement(ctx context.Context, _ []byte) error {
	acts.Add(1)
	switch fn.Act {
	case "marked":
		return failure.Mark(errors.New(`in.csv:3: "é" is no number`))
	case "unmarked":
		return errors.New("the disk is full")
	case "panic":
		panic("out of range")
	case "interrupt":
		(*interrupt.Load())()
		<-ctx.Done()
	}
	return nil
}

func TestRun(t *testing.T) {
	for _, name := range []string{directRunner, prismRunner} {
		t.Run(name, func(t *testing.T) {
			c := configure(t, "--runner="+name)
			run := func(ctx context.Context, act string) error {
				p, s := beam.NewPipelineWithRoot()
				beam.ParDo0(s, &actFn{act}, beam.Impulse(s))
				return c.Run(ctx, p)
			}
			if err := run(t.Context(), "marked"); err == nil || err.Error() != `in.csv:3: "é" is no number` {
				t.Errorf("a marked error came back as %v", err)
			}
			for act, cause := range map[string]string{"unmarked": "the disk is full", "panic": "out of range"} {
				if err := run(t.Context(), act); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
					t.Errorf("want one line with %q, got %v", cause, err)
				}
			}

			ctx, stop := context.WithCancel(t.Context())
			interrupt.Store(&stop)
			if err := run(ctx, "interrupt"); !errors.Is(err, context.Canceled) {
				t.Errorf("an interrupted job returned %v", err)
			}

			before := acts.Load()
			if err := run(t.Context(), ""); err != nil || acts.Load() != before+1 {
				t.Errorf("a job after the failed ones acted %d times and returned %v", acts.Load()-before, err)
			}
		})
	}
}

func TestNothingAnswers(t *testing.T) {
	for args, want := range map[string]string{
		"--flink_master=127.0.0.1:1": "no Flink cluster answers at --flink_master 127.0.0.1:1",
		"--endpoint=127.0.0.1:1":     "the job server did not take the job",
	} {
		t.Run(args, func(t *testing.T) {
			p, s := beam.NewPipelineWithRoot()
			beam.ParDo0(s, &actFn{}, beam.Impulse(s))
			err := configure(t, "--runner=flink --worker_binary=worker "+args).Run(t.Context(), p)
			if err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

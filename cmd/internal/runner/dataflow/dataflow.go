// Package dataflow runs a pipeline on Google Cloud Dataflow, which Beam's own
// flags configure.
package dataflow

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/gcpopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	beamdataflow "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/protobuf/encoding/protojson"

	"example.com/simjoin/cmd/internal/runner/portable"
)

const (
	pollInterval  = 10 * time.Second
	cancelTimeout = 30 * time.Second
)

// beamFlag returns a flag that Beam's runner does not export.
func beamFlag(name string) string { return flag.Lookup(name).Value.String() }

// IsDryRun reports whether --dry_run is set.
func IsDryRun() bool { return beamFlag("dry_run") == "true" }

// Check reports missing or unusable flags, without touching the network.
func Check() error {
	var missing []string
	for _, name := range []string{"project", "region", "staging_location"} {
		if beamFlag(name) == "" {
			missing = append(missing, "--"+name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("--runner=dataflow needs %s", strings.Join(missing, ", "))
	}
	if err := checkPaths(); err != nil {
		return err
	}
	if beamFlag("template_location") != "" {
		return errors.New("--template_location is not supported: a job is planned from its input and committed by the command")
	}
	if kind := *jobopts.EnvironmentType; kind != "" && !strings.EqualFold(kind, "docker") {
		return fmt.Errorf("--environment_type must be DOCKER on Dataflow, not %q", kind)
	}
	_, err := portable.WorkerBinary()
	return err
}

// pathFlags are the flags, of Beam or of any command, that name what workers read or write.
var pathFlags = []string{"staging_location", "temp_location", "input", "against", "output", "unmatched", "clean", "work_dir", "state", "index"}

// checkPaths refuses local paths, which would fail only after workers had been started and paid for.
func checkPaths() error {
	for _, name := range pathFlags {
		f := flag.Lookup(name)
		if f == nil {
			continue
		}
		for path := range strings.SplitSeq(f.Value.String(), "\x00") { // A repeated flag joins its values so.
			if path != "" && path != "-" && !strings.HasPrefix(path, "gs://") {
				return fmt.Errorf("--%s must be a gs:// URL on Dataflow, not %q", name, path)
			}
		}
	}
	return nil
}

// DryRun has Beam translate p for Dataflow, and writes its graph to w as JSON.
func DryRun(ctx context.Context, p *beam.Pipeline, w io.Writer) error {
	if _, err := beamdataflow.Execute(ctx, p); err != nil {
		return err
	}
	env, err := graphx.CreateEnvironment(ctx, graphx.URNEnvDocker, jobopts.GetEnvironmentConfig)
	if err != nil {
		return err
	}
	graph, err := portable.Marshal(p, env)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, protojson.Format(graph))
	return err
}

// Run submits p and returns nil once it has succeeded. It cancels the job when ctx ends.
func Run(ctx context.Context, p *beam.Pipeline) error {
	binary, err := portable.WorkerBinary()
	if err != nil {
		return err
	}
	service, err := dataflowlib.NewClient(ctx, beamFlag("dataflow_endpoint"))
	if err != nil {
		return err
	}
	// Beam's own wait ignores ctx and takes a cancelled job for a success.
	*jobopts.WorkerBinary, *jobopts.Async = binary, true
	submitted, err := beamdataflow.Execute(ctx, p)
	if err != nil {
		return err
	}
	j := job{service.Projects.Locations.Jobs, *gcpopts.Project, *gcpopts.Region, submitted.JobID()}
	fmt.Fprintf(os.Stderr, "https://console.cloud.google.com/dataflow/jobs/%s/%s?project=%s\n", j.region, j.id, j.project)
	return j.await(ctx, pollInterval)
}

type job struct {
	api                 *df.ProjectsLocationsJobsService
	project, region, id string
}

// maxFailedPolls lets a job of hours outlive a few minutes without a network.
const maxFailedPolls = 30

func (j job) await(ctx context.Context, interval time.Duration) error {
	for failedPolls := 0; ; {
		status, err := j.api.Get(j.project, j.region, j.id).Context(ctx).Do()
		if err != nil {
			if failedPolls++; failedPolls == maxFailedPolls {
				return fmt.Errorf("lost track of Dataflow job %s, which may still be running: %w", j.id, err)
			}
		} else {
			failedPolls = 0
			switch status.CurrentState {
			case "JOB_STATE_DONE":
				return nil
			case "JOB_STATE_FAILED":
				return j.failure(ctx)
			case "JOB_STATE_CANCELLED", "JOB_STATE_DRAINED", "JOB_STATE_UPDATED":
				return portable.ErrCancelled
			}
		}
		select {
		case <-ctx.Done():
			return j.cancel(ctx)
		case <-time.After(interval):
		}
	}
}

// failure returns the job's error messages, which hold a DoFn's own.
func (j job) failure(ctx context.Context) error {
	messages, err := j.api.Messages.List(j.project, j.region, j.id).MinimumImportance("JOB_MESSAGE_ERROR").Context(ctx).Do()
	if err != nil {
		return fmt.Errorf("job %s failed, and its messages cannot be read: %w", j.id, err)
	}
	var causes []string
	for _, message := range messages.JobMessages {
		causes = append(causes, message.MessageText)
	}
	return fmt.Errorf("job %s failed: %s", j.id, strings.Join(causes, "\n"))
}

func (j job) cancel(interrupted context.Context) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(interrupted), cancelTimeout)
	defer stop()
	request := &df.Job{RequestedState: "JOB_STATE_CANCELLED"}
	if _, err := j.api.Update(j.project, j.region, j.id, request).Context(ctx).Do(); err != nil {
		return fmt.Errorf("job %s could not be cancelled and may still be running: %w", j.id, err)
	}
	return interrupted.Err()
}

// Package portable submits a pipeline to a Beam job service, such as prism's
// or Flink's, and waits for it.
//
// It differs from Beam's universal runner in that it passes the runner's own
// options on, cancels the job with its context, counts a cancelled job as a
// failure, and writes to no global flag.
package portable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// cancelTimeout bounds the wait for an interrupted job to stop.
const cancelTimeout = 10 * time.Second

// ErrCancelled reports a job that somebody else cancelled.
var ErrCancelled = errors.New("the job was cancelled")

// Job says how to run a pipeline.
type Job struct {
	// Workers run the DoFns. Required.
	Workers Workers
	// Experiments are added to those of --experiments.
	Experiments []string
	// Options are the runner's pipeline options, by their snake_case names.
	Options map[string]any
}

// Dial returns a connection to the job service at endpoint, made on first use.
func Dial(endpoint string) (*grpc.ClientConn, error) {
	return grpc.NewClient(endpoint, grpc.WithTransportCredentials(insecure.NewCredentials()))
}

// Run submits p and returns nil once it has succeeded.
func (j Job) Run(ctx context.Context, service jobpb.JobServiceClient, p *beam.Pipeline) error {
	env, stopWorkers, err := j.Workers.start(ctx)
	if err != nil {
		return err
	}
	defer stopWorkers()

	id, err := j.submit(ctx, service, p, env)
	if err != nil {
		return err
	}
	err = await(ctx, service, id)
	if ctx.Err() != nil {
		cancel(context.WithoutCancel(ctx), service, id)
	}
	return err
}

// Marshal returns the graph of p as runners receive it.
func Marshal(p *beam.Pipeline, env *pipepb.Environment) (*pipepb.Pipeline, error) {
	edges, _, err := p.Build()
	if err != nil {
		return nil, err
	}
	return graphx.Marshal(edges, &graphx.Options{
		Environment:           env,
		PipelineResourceHints: jobopts.GetPipelineResourceHints(),
	})
}

func (j Job) submit(ctx context.Context, service jobpb.JobServiceClient, p *beam.Pipeline, env *pipepb.Environment) (id string, err error) {
	graph, err := Marshal(p, env)
	if err != nil {
		return "", err
	}
	if j.Workers.Staged != "" {
		if err := runnerlib.UpdateGoEnvironmentWorker(j.Workers.Staged, graph); err != nil {
			return "", err
		}
	}
	options, err := tools.OptionsToProto(j.pipelineOptions())
	if err != nil {
		return "", err
	}
	prepared, err := service.Prepare(ctx, &jobpb.PrepareJobRequest{
		Pipeline:        graph,
		PipelineOptions: options,
		JobName:         jobopts.GetJobName(),
	})
	if err != nil {
		return "", fmt.Errorf("the job server did not take the job: %w", err)
	}
	token, err := runnerlib.Stage(ctx, prepared.GetPreparationId(), prepared.GetArtifactStagingEndpoint().GetUrl(),
		j.Workers.Staged, prepared.GetStagingSessionToken())
	if err != nil {
		return "", err
	}
	// An interrupt must not lose the id of a job that has started.
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer stop()
	return runnerlib.Submit(ctx, service, prepared.GetPreparationId(), token)
}

func (j Job) pipelineOptions() map[string]any {
	urn := func(name string) string { return "beam:option:" + name + ":v1" }
	options := map[string]any{
		urn("experiments"): append(append(jobopts.GetExperiments(), j.Experiments...), "beam_fn_api"),
		urn("go_options"):  map[string]any{"options": map[string]string{}},
	}
	for name, value := range j.Options {
		options[urn(name)] = value
	}
	return options
}

// await follows the job's messages to its end.
func await(ctx context.Context, service jobpb.JobServiceClient, id string) error {
	stream, err := service.GetMessageStream(ctx, &jobpb.JobMessagesRequest{JobId: id})
	if err != nil {
		return err
	}
	var failed bool
	var causes []string
	for !failed || len(causes) == 0 {
		update, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("lost the job server: %w", err)
		}
		if message := update.GetMessageResponse(); message.GetImportance() == jobpb.JobMessage_JOB_MESSAGE_ERROR {
			causes = append(causes, message.GetMessageText())
		}
		switch update.GetStateResponse().GetState() {
		case jobpb.JobState_DONE:
			return nil
		case jobpb.JobState_CANCELLED, jobpb.JobState_DRAINED:
			return ErrCancelled
		case jobpb.JobState_FAILED:
			failed = true
		default:
		}
	}
	return fmt.Errorf("the job failed: %s", cmp.Or(strings.Join(causes, "\n"), "no reason given"))
}

// cancel asks for the job to stop. The caller is already failing, so an error here adds nothing.
func cancel(ctx context.Context, service jobpb.JobServiceClient, id string) {
	ctx, stop := context.WithTimeout(ctx, cancelTimeout)
	defer stop()
	_, _ = service.Cancel(ctx, &jobpb.CancelJobRequest{JobId: id})
}

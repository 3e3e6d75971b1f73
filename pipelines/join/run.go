package join

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/results"
	"example.com/simjoin/pipelines/storage"
	skeleton "example.com/simjoin/transforms/join"
)

// Run joins files and writes the result.
func Run(ctx context.Context, runner job.Runner, comparison Comparison, options Options) (*Summary, error) {
	start := time.Now()
	options.fillDefaults()
	if err := options.check(comparison); err != nil {
		return nil, err
	}
	folder, err := job.NewFolder(options.WorkDir, options.Output, runner)
	if err != nil {
		return nil, err
	}
	defer folder.Remove(ctx)

	j := &joinJob{Options: options, runner: runner, folder: folder}
	if err := j.open(ctx, comparison); err != nil {
		return nil, err
	}
	if j.Explain {
		return j.explain()
	}
	if err := j.makeTables(); err != nil {
		return nil, err
	}
	if err := j.makePlan(); err != nil {
		return nil, err
	}
	if err := j.countFirst(ctx); err != nil {
		return nil, err
	}
	report, err := job.Run(ctx, runner, folder, j.build)
	if err != nil {
		return nil, err
	}
	if err := j.commit(ctx, report); err != nil {
		return nil, err
	}
	return j.summarise(report, time.Since(start)), nil
}

type joinJob struct {
	Options
	runner job.Runner
	folder job.Folder

	sampled []Sampled
	input   *job.Input
	setup   Setup
	packing *packing
	metric  join.Metric
	sample  *join.Input
	plan    *skeleton.Plan
	result  *table
	lonely  *table // for Unmatched, or nil
}

// open resolves and samples the collections, and settles the comparison.
func (j *joinJob) open(ctx context.Context, comparison Comparison) (err error) {
	const sampleSize = 8192
	var sources []*records.Source
	for i, c := range j.collections() {
		c.Extra = slices.Concat(c.BlockBy, c.Show)
		c.Spool = j.folder.Path(fmt.Sprint("input-", i))
		source, err := records.Resolve(ctx, c.Options)
		if err != nil {
			return err
		}
		sample, err := source.SampleThroughout(ctx, sampleSize)
		if err != nil {
			return err
		}
		sources, j.sampled = append(sources, source), append(j.sampled, Sampled{source, sample})
	}
	if j.input, err = job.NewInput(sources...); err != nil {
		return err
	}
	if j.setup, err = comparison.Settle(j.sampled); err != nil {
		return err
	}
	j.packing, j.metric = j.newPacking(), j.setup.Metric
	if len(j.Input.BlockBy) > 0 {
		j.metric = join.Blocked(j.metric, j.setup.Width)
	}
	j.sample = j.packing.describe(j.sampled)
	if j.runner.Local() {
		j.sample.MaxGroupBytes = localGroupBytes
	} else {
		j.sample.Serialised = true
	}
	return nil
}

func (j *joinJob) build(s beam.Scope) ([]beam.PCollection, error) {
	packed, labels, _ := job.Read(s, j.input, j.packing)
	// The tallies include the reports of reading.
	pairs, tallies, err := skeleton.Blocks(s, packed, j.plan)
	if err != nil {
		return nil, err
	}
	stage := outputStage{pairs: pairs, labels: labels, readReports: tallies, format: j.plan.PairFormat(), ranges: j.packing.Ranges}
	reports := []beam.PCollection{tallies, stage.writeResult(s, j.result)}
	if j.lonely != nil {
		reports = append(reports, stage.writeUnmatched(s, j.lonely, !j.across()))
	}
	return reports, nil
}

func (j *joinJob) commit(ctx context.Context, report job.Report) error {
	// Each worker has checked only its own share.
	if !j.Groups {
		if err := j.plan.CheckPairs(countRows(report.Parts[resultName])); err != nil {
			return err
		}
	}
	if j.lonely == nil {
		return j.result.Commit(ctx, report.Parts[resultName], j.Stdout)
	}
	// A file of unmatched records takes its name last, so that a full disk leaves both earlier outputs as they were.
	draft, path := j.lonely.Table, j.lonely.Options.Path
	isFile := path != "" && !storage.IsStream(path)
	if isFile {
		dir, _ := storage.Split(path)
		draft.Options.Path = storage.TempName(dir)
		defer job.Folder(draft.Options.Path).Remove(ctx)
	}
	if err := draft.Commit(ctx, report.Parts[unmatchedName], j.Stdout); err != nil {
		return err
	}
	if err := j.result.Commit(ctx, report.Parts[resultName], j.Stdout); err != nil || !isFile {
		return err
	}
	return storage.Move(context.WithoutCancel(ctx), path, draft.Options.Path)
}

func countRows(parts []results.Part) (rows int64) {
	for _, part := range parts {
		rows += part.Rows
	}
	return rows
}

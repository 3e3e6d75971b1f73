package dedup

import (
	"context"
	"fmt"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/kept"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/staging"
	"example.com/simjoin/pipelines/storage"
	transform "example.com/simjoin/transforms/dedup"
)

// The names under which blocks are staged.
const (
	stagedLinks   = "links"
	stagedLedgers = "ledgers"
	stagedDigests = "digests"
)

type dedupJob struct {
	settings
	runner job.Runner
	folder job.Folder
	start  time.Time
	// schedule is nil for a job without a state.
	schedule *schedule

	input   *job.Input
	reading reading
	ranges  *job.Ranges
	// textBytes is estimated from a sample.
	textBytes int64

	census     *census
	components *components
	digest     dedup.Digest
	tables     []*table
	// removedForEarlier counts the removals that name a document of an earlier run.
	removedForEarlier int64
}

// Run deduplicates files and writes the output folder.
func Run(ctx context.Context, runner job.Runner, options Options) (*Summary, error) {
	s, err := options.parse()
	switch j := (&dedupJob{settings: s, runner: runner, start: time.Now()}); {
	case err != nil:
		return nil, err
	case !s.Explain && (s.Output == "" || s.Output == "-"):
		return nil, job.Usagef("--output is required, and names a folder")
	case s.State != "":
		return j.runScheduled(ctx)
	default:
		return j.run(ctx)
	}
}

func (j *dedupJob) run(ctx context.Context) (*Summary, error) {
	if err := j.checkOutputIsFree(ctx); err != nil {
		return nil, err
	}
	output, err := j.openOutput(ctx)
	if err != nil {
		return nil, err
	}
	defer output.RemoveIfUnused()
	if j.folder, err = job.NewFolder(j.WorkDir, output.SummaryPath(), j.runner); err != nil {
		return nil, err
	}
	defer j.folder.Remove(ctx)

	if err := j.open(ctx); err != nil {
		return nil, err
	}
	if j.Explain {
		return j.explain(), nil
	}
	if err := output.AssignNames(j.input.Sources, append(j.tableNames(), reportName)...); err != nil {
		return nil, err
	}
	j.Log.InfoContext(ctx, "planned", "files", len(j.input.Sources[0].Files), "estimated_documents", j.reading.Plan.Documents)
	read, err := j.link(ctx)
	if err != nil {
		return nil, err
	}
	j.Log.InfoContext(ctx, "linked", "nominated", j.components.nominated, "candidates", j.components.earlier)
	if err := j.walk(ctx, output); err != nil {
		return nil, err
	}
	summary := j.summarise(read, output)
	j.Log.InfoContext(ctx, "compared", "read", summary.Read, "removed", summary.Removed)
	if err := j.checkRemoved(summary.Counts); err != nil {
		return nil, err
	}
	if err := j.commit(ctx, output, summary); err != nil {
		return nil, err
	}
	return summary, nil
}

func openInput(ctx context.Context, collections []records.Options) (*job.Input, error) {
	var sources []*records.Source
	for _, options := range collections {
		source, err := records.Resolve(ctx, options)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return job.NewInput(sources...)
}

// open resolves the collections, and plans from a sample of them.
func (j *dedupJob) open(ctx context.Context) (err error) {
	const sampleSize, recordsPerRange = 1024, 1 << 17
	collections := j.readOptions(j.folder)
	if j.schedule != nil {
		j.narrow(ctx, &collections[0])
	}
	if j.input, err = openInput(ctx, collections); err != nil {
		return err
	}
	var texts [][]byte
	var estimates []int64
	var documents int64
	for _, source := range j.input.Sources {
		sample, err := source.Sample(ctx, sampleSize)
		if err != nil {
			return err
		}
		for i := range sample.Values.Len() {
			texts = append(texts, sample.Values.At(i))
		}
		estimates, documents, j.textBytes = append(estimates, sample.Records), documents+sample.Records, j.textBytes+sample.ValueBytes
	}
	plan, err := transform.NewPlan(j.rule, documents, j.input.MaxPlace(), texts)
	if err != nil {
		return err
	}
	plan.MaxComponentBytes = j.MaxComponentBytes
	if s := j.schedule; s != nil && s.run.Earlier > 0 {
		plan.SetHistory(&history{State: s.Snapshot, Before: s.run.First})
	}
	j.reading = reading{Plan: plan, Keep: j.keep, BlockColumns: len(j.Input.BlockBy)}
	j.ranges = j.input.NewRanges(estimates, recordsPerRange)
	return nil
}

func (j *dedupJob) checkSketchesFit() error {
	plan := j.reading.Plan
	return job.CheckMemory(j.runner, j.MaxMemory, "the sketches of about "+job.Counted(plan.Documents, "document"), plan.ShuffleBytes)
}

// link runs the first pipeline, and finds the components. It returns the report of reading.
func (j *dedupJob) link(ctx context.Context) (read job.Report, err error) {
	if err := j.checkSketchesFit(); err != nil {
		return read, err
	}
	read, err = job.Run(ctx, j.runner, j.folder, func(s beam.Scope) ([]beam.PCollection, error) {
		ledgers, sketches, reports := job.Read(s, j.input, &sketching{j.reading})
		all := []beam.PCollection{reports, staging.Write(s, j.folder, stagedLedgers, ledgers)}
		if j.reading.Plan.History != nil {
			links, candidates := transform.LinkWithHistory(s, sketches, j.reading.Plan)
			return append(all, staging.Write(s, j.folder, stagedLinks, links), staging.Write(s, j.folder, stagedCandidates, candidates)), nil
		}
		links, err := transform.Link(s, sketches, j.reading.Plan)
		if err != nil {
			return nil, err
		}
		return append(all, staging.Write(s, j.folder, stagedLinks, links)), nil
	})
	if err != nil {
		return read, err
	}
	if j.census, err = newCensus(j.input, read.SplitCounts); err != nil {
		return read, err
	}
	if j.components, err = j.census.findComponents(ctx, read, j.reading.Plan); err != nil {
		return read, err
	}
	if err := j.reading.Plan.CheckComponent(j.components.largest.documents, j.components.largest.textBytes); err != nil {
		return read, fmt.Errorf("%w: raise --max_component_bytes, or link fewer with a higher --threshold, a lower --recall or --block_by", err)
	}
	return read, job.CheckMemory(j.runner, j.MaxMemory, "the texts of "+job.Counted(j.components.nominated, "nominated document"), float64(j.components.textBytes))
}

// walk runs the second pipeline, which stages the tables, and notes the removals in the census.
func (j *dedupJob) walk(ctx context.Context, output *kept.Folder) error {
	if err := j.makeTables(output); err != nil || j.components.count == 0 && !j.Sketches {
		return err
	}
	route := &routing{Reading: j.reading, TextBytes: j.components.textBytes}
	route.Components = staging.Column{Path: j.folder.Path("components"), Width: componentCell, Starts: j.census.starts}
	if err := staging.WriteFile(ctx, route.Components.Path, j.components.cells); err != nil {
		return err
	}
	candidates, err := j.stageCandidates(ctx)
	if err != nil {
		return err
	}
	j.components.cells = nil
	tally.Progress.Records.Store(0)
	report, err := job.Run(ctx, j.runner, j.folder, func(s beam.Scope) ([]beam.PCollection, error) {
		_, documents, _ := job.Read(s, j.input, route)
		verdicts, digests := transform.Walk(s, route.withCandidates(s, documents, candidates), j.reading.Plan)
		rows, ledgers := beam.ParDo2(s, &sortVerdictsFn{Ranges: *j.ranges}, verdicts)
		reports := []beam.PCollection{j.tables[0].write(s, rows), staging.Write(s, j.folder, stagedLedgers, ledgers), staging.Write(s, j.folder, stagedDigests, digests)}
		if j.Sketches {
			_, rows, _ := job.Read(s.Scope("Sketches"), j.input, &listing{Reading: j.reading, Ranges: j.ranges})
			reports = append(reports, j.tables[1].write(s, rows))
		}
		return reports, nil
	})
	if err != nil {
		return err
	}
	for _, t := range j.tables {
		t.parts = report.Parts[t.Name]
	}
	j.removedForEarlier = report.Counts[countEarlier]
	if err := j.census.noteRemovals(ctx, report); err != nil {
		return err
	}
	return staging.Read(ctx, report, stagedDigests, func(block []byte) error {
		digest, err := wire.Decode[dedup.Digest](block)
		j.digest.Merge(&digest)
		return err
	})
}

// withGrace returns a context that ends a while after its parent. That is enough for most commits to finish, and so
// not leave the folder with neither the old result nor the new.
func withGrace(parent context.Context) (context.Context, func()) {
	const grace = 10 * time.Second
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	unwatch := context.AfterFunc(parent, func() { time.AfterFunc(grace, func() { cancel(context.Cause(parent)) }) })
	return ctx, func() {
		unwatch()
		cancel(nil)
	}
}

// commit replaces the contents of the output folder, with the summary last.
func (j *dedupJob) commit(ctx context.Context, output *kept.Folder, summary *Summary) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	// A local folder is drafted aside, so without a state there is nothing to leave half done.
	if j.schedule != nil || !storage.IsLocal(j.Output) {
		var stop func()
		ctx, stop = withGrace(ctx)
		defer stop()
	}
	if j.schedule != nil {
		if err := j.begin(ctx, output, summary); err != nil {
			return err
		}
	}
	if err := output.Copy(ctx, j.runner, j.folder, j.census.splitCounts, j.census.fates[:j.census.inputs]); err != nil {
		return err
	}
	for _, t := range j.tables {
		if err := t.Commit(ctx, t.parts, nil); err != nil {
			return err
		}
	}
	if err := storage.Write(ctx, output.Draft(reportName), j.newPage(summary).write); err != nil {
		return err
	}
	summary.Seconds = time.Since(j.start).Seconds()
	if j.schedule != nil && !j.schedule.replay {
		if err := output.Publish(ctx); err != nil {
			return err
		}
		if err := j.commitState(ctx, output, summary); err != nil {
			return err
		}
	}
	return output.Finish(ctx, summary)
}

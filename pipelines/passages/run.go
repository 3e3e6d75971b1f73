package passages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/kept"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/results"
	"example.com/simjoin/pipelines/staging"
	"example.com/simjoin/pipelines/storage"
	transform "example.com/simjoin/transforms/passages"
)

// The names under which blocks and parts are staged.
const (
	stagedPages    = "pages"
	stagedFilters  = "filters"
	stagedRejected = "rejected"
	stagedPairs    = "pairs"
	stagedRows     = "rows"
)

// A collection is the input or the references. Each has places of its own.
type collection struct {
	*job.Input
	// Documents and Bytes are estimated from a sample.
	documents, bytes int64
	// read is the report of the pipeline that first read it.
	read job.Report
}

func (c *collection) source() *records.Source { return c.Sources[0] }

func (c *collection) numbering() *job.Numbering { return c.Number(c.read.SplitCounts) }

type search struct {
	Options
	runner job.Runner
	folder job.Folder

	// Within one collection, sources is input.
	input, sources *collection
	plan           *transform.Plan
	table          results.Table
	clean          *kept.Folder
}

// Run finds the passages and writes the results.
func Run(ctx context.Context, runner job.Runner, options Options) (*Summary, error) {
	start := time.Now()
	settings, err := options.settle()
	if err != nil {
		return nil, err
	}
	j := &search{Options: options, runner: runner}
	if j.folder, err = job.NewFolder(j.WorkDir, j.Output, runner); err != nil {
		return nil, err
	}
	defer j.folder.Remove(ctx)
	if err := j.open(ctx, settings); err != nil {
		return nil, err
	}
	if j.Explain {
		return j.explain(), nil
	}
	if err := cmp.Or(j.checkMemory(), j.openOutputs(ctx)); err != nil {
		return nil, err
	}
	if j.clean != nil {
		defer j.clean.RemoveIfUnused()
	}
	if err := j.find(ctx); err != nil {
		return nil, err
	}
	return j.commit(ctx, start)
}

// open resolves the collections, and plans from a sample of them.
func (j *search) open(ctx context.Context, settings transform.Settings) (err error) {
	if j.input, err = j.openCollection(ctx, j.Input); err != nil {
		return err
	}
	if j.sources = j.input; j.across() {
		j.Against.FlagPrefix = "against_"
		if j.sources, err = j.openCollection(ctx, j.Against); err != nil {
			return err
		}
	}
	sources := transform.Sources{References: j.across(), Documents: j.sources.documents, Bytes: j.sources.bytes, MaxPlace: j.sources.MaxPlace()}
	if j.plan, err = transform.NewPlan(settings, sources); err != nil {
		return err
	}
	// The pairs of a range are sorted together, and can take more room than its text.
	const rangeBytes, mostRanges = 2 << 20, 1 << 14
	ranges := min(j.input.bytes/rangeBytes+1, mostRanges)
	j.plan.Output = j.input.NewRanges([]int64{j.input.documents}, j.input.documents/ranges+1)
	return nil
}

func (j *search) openCollection(ctx context.Context, o records.Options) (*collection, error) {
	const sampleSize = 1024
	o.Documents, o.Untrimmed, o.Spool = true, true, j.folder.Path(o.FlagPrefix+"input")
	source, err := records.Resolve(ctx, o)
	if err != nil {
		return nil, err
	}
	sample, err := source.Sample(ctx, sampleSize)
	if err != nil {
		return nil, err
	}
	input, err := job.NewInput(source)
	return &collection{Input: input, documents: sample.Records, bytes: sample.ValueBytes}, err
}

func (j *search) collections() []*collection {
	return slices.Compact([]*collection{j.input, j.sources})
}

func (j *search) checkMemory() error {
	return job.CheckMemory(j.runner, j.MaxMemory, "the words of about "+job.Counted(j.sources.documents, "document"), j.plan.ShuffleBytes())
}

// openOutputs makes sure that each result can be written, and that none replaces a file that is read.
func (j *search) openOutputs(ctx context.Context) (err error) {
	if j.table, err = results.New(results.Options{Path: j.Output, RawCells: j.RawCells, Staging: string(j.folder)}, columns(j.Places)); err != nil {
		return err
	}
	var sources []*records.Source
	for _, c := range j.collections() {
		sources = append(sources, c.source())
		for _, file := range c.source().Files {
			if j.table.Replaces(file.Path) || j.Report != "" && storage.Contains(j.Report, file.Path) {
				return job.Usagef("a result would replace the input %s", file.Name)
			}
		}
	}
	if j.Report != "" {
		if err := storage.CheckWritable(ctx, j.Report); err != nil {
			return err
		}
	}
	if j.Clean == "" {
		return nil
	}
	layout := kept.Layout{Command: commandName, Flag: "--clean", Dir: j.Clean, Summary: cleanSummaryName}
	if j.clean, err = kept.Open(ctx, layout, slices.Concat(j.Input.Paths, j.Against.Paths)); err != nil {
		return err
	}
	return j.clean.AssignNames(sources)
}

// find runs the pipelines, which stage the result.
func (j *search) find(ctx context.Context) (err error) {
	if !j.across() {
		j.input.read, err = job.Run(ctx, j.runner, j.folder, func(s beam.Scope) ([]beam.PCollection, error) {
			_, sources, read := job.Read(s, j.input.Input, &packing{Plan: j.plan})
			pairs, tallies := transform.Within(s, sources, j.plan)
			return append(j.stage(s, pairs, read), read, tallies), nil
		})
		return err
	}
	j.sources.read, err = job.Run(ctx, j.runner, j.folder, func(s beam.Scope) ([]beam.PCollection, error) {
		_, sources, read := job.Read(s, j.sources.Input, &packing{Plan: j.plan})
		pages, filters := transform.Index(s, sources, j.plan)
		return []beam.PCollection{read, staging.Write(s, j.folder, stagedPages, pages), staging.Write(s, j.folder, stagedFilters, filters)}, nil
	})
	if err != nil {
		return err
	}
	index := job.Report{Parts: j.sources.read.Parts}
	j.input.read, err = job.Run(ctx, j.runner, j.folder, func(s beam.Scope) ([]beam.PCollection, error) {
		_, sources, _ := job.Read(s.Scope("References"), j.sources.Input, &packing{Plan: j.plan})
		rejected, excerpts, read := job.Read(s, j.input.Input, &packing{Plan: j.plan, Index: &index})
		pairs, tallies := transform.Align(s, sources, excerpts, loadPages(s, index), j.plan)
		reports := append(j.stage(s, pairs, read), read, tallies)
		if j.clean != nil && j.Input.SkipBad {
			reports = append(reports, staging.Write(s, j.folder, stagedRejected, rejected))
		}
		return reports, nil
	})
	return err
}

// stage returns reports that list the parts of the table and, if the driver needs them, the pairs.
func (j *search) stage(s beam.Scope, pairs, read beam.PCollection) []beam.PCollection {
	t := &table{Table: j.table, Places: j.Places, Input: j.input.Input}
	if j.across() {
		t.References, t.ReferenceCounts = j.sources.Input, j.sources.read.SplitCounts
	}
	reports := []beam.PCollection{t.write(s, pairs, read)}
	if j.Report != "" || j.clean != nil {
		reports = append(reports, staging.Write(s, j.folder, stagedPairs, beam.DropKey(s, pairs)))
	}
	return reports
}

// commit writes the results. Once one is in place, an interrupt no longer keeps the other files from following it.
// The table comes last, since standard output cannot be taken back.
func (j *search) commit(ctx context.Context, start time.Time) (_ *Summary, err error) {
	summary, finishing := j.summarise(), context.WithoutCancel(ctx)
	var report *page
	if j.Report != "" {
		if report, err = j.makeReport(ctx, *summary); err != nil {
			return nil, fmt.Errorf("making the report: %w", err)
		}
	}
	if j.clean != nil {
		if err := j.writeClean(ctx, summary, start); err != nil {
			return nil, err
		}
	}
	if report != nil {
		if err := storage.Write(finishing, j.Report, report.write); err != nil {
			return nil, fmt.Errorf("writing the report: %w", err)
		}
	}
	if (report != nil || j.clean != nil) && len(j.table.Paths()) > 0 {
		ctx = finishing
	}
	err = j.table.Commit(ctx, j.input.read.Parts[stagedRows], j.Stdout)
	summary.Seconds = time.Since(start).Seconds()
	return summary, err
}

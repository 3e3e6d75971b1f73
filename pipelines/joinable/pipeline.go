package joinable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/internal/failure"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/transforms/joinable"
)

func init() {
	beam.RegisterDoFn(reflect.TypeFor[*startFn]())
	beam.RegisterDoFn(reflect.TypeFor[*readFn]())
	beam.RegisterDoFn(reflect.TypeFor[*gatherFn]())
}

// Names of the counts in reports.
const countRead, countBroken = "read", "broken"

// A plan goes to the workers through storage, since a large lake's would not fit in a job's graph.
type plan struct {
	Tasks []task
	Kept  []joinable.Holding
}

// A task is some tables to read. They are neighbours, so that few segments need what it stages.
type task struct {
	Root    string
	Dialect Dialect
	First   int // the position of its first table among all that are read
	Names   []string
	// MostValues, unless 0, is the size of the largest table that there is memory to index.
	MostValues int
}

func newTasks(m manifest, files map[string]storage.File, mostValues int) (tasks []task) {
	// Opening a file costs as much as parsing fileBytes of it, and far more on Cloud Storage.
	const fileBytes, smallest, largest, enough = 16 << 10, 256 << 10, 32 << 20, 64
	var total, filled int64
	for _, f := range files {
		total += f.Size + fileBytes
	}
	for i, name := range slices.Sorted(maps.Keys(files)) {
		if i == 0 || filled >= min(max(total/enough, smallest), largest) {
			tasks, filled = append(tasks, task{Root: m.Root, Dialect: m.Dialect, First: i, MostValues: mostValues}), 0
		}
		last := &tasks[len(tasks)-1]
		last.Names, filled = append(last.Names, name), filled+files[name].Size+fileBytes
	}
	return tasks
}

// runPipeline reads the plan's tables, and returns the segments of the whole index.
func runPipeline(ctx context.Context, runner job.Runner, work job.Folder, params joinable.Params, p plan) (job.Report, []joinable.Segment, error) {
	planPath, segmentsPath := work.Path("plan"), work.Path("segments")
	if err := save(ctx, planPath, p); err != nil {
		return job.Report{}, nil, err
	}
	report, err := job.Run(ctx, runner, work, func(s beam.Scope) ([]beam.PCollection, error) {
		s = s.Scope("joinable.Build")
		tasks, kept := beam.ParDo2(s, &startFn{Path: planPath}, beam.Impulse(s))
		staged, reports := beam.ParDo2(s, &readFn{Work: string(work)}, beam.Reshuffle(s, tasks))
		segments, err := joinable.Segments(s, beam.Flatten(s, kept, staged), params)
		if err != nil {
			return nil, err
		}
		gathered := beam.ParDo(s, &gatherFn{Path: segmentsPath}, beam.GroupByKey(s, beam.AddFixedKey(s, segments)))
		return []beam.PCollection{reports, gathered}, nil
	})
	if err != nil {
		return report, nil, err
	}
	segments, err := load[[]joinable.Segment](ctx, segmentsPath)
	if errors.Is(err, fs.ErrNotExist) && report.Counts[countRead] == 0 && report.Counts[countBroken] > 0 {
		err = nil
	}
	return report, segments, err
}

func save[T any](ctx context.Context, path string, value T) error {
	return storage.WriteScratch(ctx, path, func(w io.Writer) error {
		_, err := w.Write(wire.Encode(value))
		return err
	})
}

func load[T any](ctx context.Context, path string) (value T, err error) {
	encoded, err := storage.ReadFile(ctx, path)
	if err != nil {
		return value, err
	}
	return wire.Decode[T](encoded)
}

type startFn struct{ Path string }

func (fn *startFn) ProcessElement(ctx context.Context, _ []byte, emitTask func([]byte), emitKept func(joinable.Holding)) error {
	p, err := load[plan](ctx, fn.Path)
	for _, t := range p.Tasks {
		emitTask(wire.Encode(t))
	}
	for _, h := range p.Kept {
		emitKept(h)
	}
	return failure.Mark(err)
}

// readFn reads and stages tables on every core.
type readFn struct {
	Work string

	crew *pool.Crew[*reader, outcome]
}

type outcome struct {
	holding joinable.Holding
	report  job.Report
}

func route(emit func(joinable.Holding), emitReport func([]byte)) func(outcome) {
	return func(o outcome) {
		emit(o.holding)
		emitReport(o.report.Encode())
	}
}

func (fn *readFn) StartBundle(ctx context.Context, _ func(joinable.Holding), _ func([]byte)) {
	fn.crew = pool.New[*reader, outcome](ctx, func() *reader { return new(reader) })
}

func (fn *readFn) ProcessElement(ctx context.Context, encoded []byte, emit func(joinable.Holding), emitReport func([]byte)) error {
	t, err := wire.Decode[task](encoded)
	if err != nil {
		return err
	}
	return fn.crew.Go(func(r *reader, send func(outcome)) error {
		tables, report := t.read(ctx, r)
		holding, err := joinable.Stage(ctx, folderStore(fn.Work), tables)
		if err == nil {
			send(outcome{holding, report})
		}
		return err
	}, route(emit, emitReport))
}

func (fn *readFn) FinishBundle(emit func(joinable.Holding), emitReport func([]byte)) error {
	_, err := fn.crew.Finish(route(emit, emitReport))
	return err
}

func (fn *readFn) Teardown() { fn.crew.Stop() }

// read reports the tables that cannot be read, and goes on.
func (t task) read(ctx context.Context, r *reader) (tables []lake.Table, report job.Report) {
	m := manifest{Root: t.Root}
	for i := 0; i < len(t.Names) && ctx.Err() == nil; i++ {
		var table lake.Table
		path := m.pathOf(t.Names[i])
		opened, err := OpenTable(ctx, path, t.Dialect.options())
		if err == nil {
			table, err = r.profile(ctx, opened)
		}
		if err == nil && t.MostValues > 0 && table.Values() > t.MostValues {
			err = fmt.Errorf("its %s need about %s of memory, which is over the limit (--max_memory)",
				job.Counted(int64(table.Values()), "value"), job.Size(bytesPerValue*float64(table.Values())))
		}
		if table.Name = t.Names[i]; err == nil {
			tables = append(tables, table)
			continue
		}
		reason := strings.ReplaceAll(err.Error(), path, table.Name)
		if !strings.Contains(reason, table.Name) {
			reason = table.Name + ": " + reason
		}
		report.Rejected = append(report.Rejected, job.Rejected{Place: uint64(t.First + i), Reason: reason})
	}
	report.Counts = tally.Counts{countRead: int64(len(tables)), countBroken: int64(len(report.Rejected))}
	return tables, report
}

// gatherFn lists the segments for the driver.
type gatherFn struct{ Path string }

func (fn *gatherFn) ProcessElement(ctx context.Context, _ int, next func(*joinable.Segment) bool, emitReport func([]byte)) error {
	var segments []joinable.Segment
	for s := new(joinable.Segment); next(s); s = new(joinable.Segment) {
		segments = append(segments, *s)
	}
	if err := save(ctx, fn.Path, segments); err != nil {
		return failure.Mark(err)
	}
	emitReport(job.Report{}.Encode())
	return nil
}

package joinable

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
)

// A Dialect says how to read tables where the defaults cannot. Its fields are those of [records.Options].
type Dialect struct {
	Delimiter      string `json:"delimiter,omitempty"`
	Encoding       string `json:"encoding,omitempty"`
	NoHeader       bool   `json:"no_header,omitempty"`
	MaxRecordBytes int    `json:"max_record_bytes,omitempty"`
}

// options passes over bad rows, as indexing does.
func (d Dialect) options() records.Options {
	return records.Options{Delimiter: d.Delimiter, Encoding: d.Encoding, NoHeader: d.NoHeader, MaxRecordBytes: d.MaxRecordBytes, SkipBad: true}
}

// A Table is a file that can be read any number of times.
type Table struct {
	source *records.Source
	file   *records.File
}

// OpenTable finds the format and the columns of a file. Of the options, Paths and those that choose columns are ignored.
func OpenTable(ctx context.Context, path string, o records.Options) (*Table, error) {
	o.Paths, o.AllColumns = []string{path}, true
	o.Choose = func(listed []records.File) ([]records.File, error) {
		if len(listed) > 1 {
			return nil, fmt.Errorf("%s is %d files, and one table is needed", path, len(listed))
		}
		return listed, nil
	}
	source, err := records.Resolve(ctx, o)
	if err != nil {
		return nil, err
	}
	t := &Table{source, &source.Files[0]}
	// A text file of one column is a plain list, whose first line is a value like the rest.
	if _, bare := compression.Of(strings.ToLower(t.file.Path)); strings.HasSuffix(bare, ".txt") && len(t.Columns()) == 1 && o.Format == "" {
		o.Format = string(records.Lines)
		return OpenTable(ctx, t.file.Path, o)
	}
	return t, nil
}

// Columns returns the names of the columns.
func (t *Table) Columns() []string { return t.file.Columns }

func versionOf(f storage.File) string { return fmt.Sprint(f.Size, " ", f.Version) }

// eachChunk visits the chunks of the table in order. The visitor must release them.
func (t *Table) eachChunk(ctx context.Context, visit func(split int, chunk *records.Chunk) error) error {
	for split := range t.source.Splits {
		if _, err := t.source.Chunks(ctx, split, func(chunk *records.Chunk) error { return visit(split, chunk) }); err != nil {
			return err
		}
	}
	return nil
}

// A reader profiles one table after another.
type reader struct {
	batch         records.Batch
	profiler      lake.Profiler
	rows, badRows int
	// The first bad row is known by its split, and its place in that.
	badSplit int
	firstBad records.BadRecord
}

// profile describes a whole table.
func (r *reader) profile(ctx context.Context, t *Table) (_ lake.Table, err error) {
	if large := t.file.Size > t.source.Options.SplitBytes/2; large && runtime.GOMAXPROCS(0) > 1 {
		err = r.share(ctx, t)
	} else {
		err = r.read(ctx, t, t.Columns(), r.addCells)
	}
	return r.finish(ctx, t), err
}

// share has a few other readers profile a chunk each, and appends their profiles in order.
func (r *reader) share(ctx context.Context, t *Table) error {
	const helpers = 4 // framing and appending, which cannot be shared, keep no more busy
	r.begin(t.Columns())
	idle, turn := make(chan *reader, helpers), make(chan struct{})
	for range helpers {
		idle <- new(reader)
	}
	close(turn)
	group, ctx := errgroup.WithContext(ctx)
	err := t.eachChunk(ctx, func(split int, chunk *records.Chunk) error {
		helper, own, next := <-idle, turn, make(chan struct{})
		turn = next
		group.Go(func() error {
			helper.begin(t.Columns())
			err := helper.take(split, chunk, helper.addCells)
			<-own
			r.append(helper)
			close(next)
			idle <- helper
			return err
		})
		return nil
	})
	return cmp.Or(group.Wait(), err)
}

func (r *reader) append(later *reader) {
	if r.badRows == 0 {
		r.badSplit, r.firstBad = later.badSplit, later.firstBad
	}
	r.rows, r.badRows = r.rows+later.rows, r.badRows+later.badRows
	r.profiler.Append(&later.profiler)
}

func (r *reader) addCells() {
	for c := range r.batch.Extra {
		for row, cells := 0, &r.batch.Extra[c]; row < cells.Len(); row++ {
			r.profiler.Add(c, cells.At(row))
		}
	}
}

// read profiles the named columns, whose cells feed gives to the profiler from each batch.
func (r *reader) read(ctx context.Context, t *Table, names []string, feed func()) error {
	r.begin(names)
	return t.eachChunk(ctx, func(split int, chunk *records.Chunk) error { return r.take(split, chunk, feed) })
}

func (r *reader) begin(names []string) {
	r.rows, r.badRows = 0, 0
	r.profiler.Begin(names)
}

// take parses a chunk and feeds it. The cells of column c are then in r.batch.Extra[c].
func (r *reader) take(split int, chunk *records.Chunk, feed func()) error {
	defer chunk.Release()
	if err := chunk.Parse(&r.batch); err != nil {
		return err
	}
	if len(r.batch.Bad) > 0 && r.badRows == 0 {
		r.badSplit, r.firstBad = split, r.batch.Bad[0]
	}
	r.rows, r.badRows = r.rows+r.batch.Len(), r.badRows+len(r.batch.Bad)
	tally.Progress.Records.Add(int64(r.batch.Len()))
	feed()
	return nil
}

// finish describes what has been read.
func (r *reader) finish(ctx context.Context, t *Table) lake.Table {
	table := lake.Table{Version: versionOf(t.file.File), Rows: r.rows, BadRows: r.badRows, Columns: r.profiler.Finish()}
	var problems []string
	if n := table.Undecodable(); n > 0 {
		problems = append(problems, job.Counted(int64(n), "cell")+" not in UTF-8 (see --encoding)")
	}
	if table.BadRows > 0 {
		place := strings.TrimPrefix(t.source.Locate(ctx, r.badSplit, r.firstBad.Ordinal), t.file.Name+":")
		if place = strings.TrimSpace(place); t.file.Format != records.Parquet {
			place = "line " + place
		}
		problems = append(problems, job.Counted(int64(table.BadRows), "unreadable row")+", from "+place+": "+r.firstBad.Reason)
	}
	table.Problem = strings.Join(problems, "; ")
	return table
}

// Describe reads the whole table, and describes it and its columns.
func (t *Table) Describe(ctx context.Context) (lake.Table, error) { return new(reader).profile(ctx, t) }

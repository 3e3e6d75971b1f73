package joinable

import (
	"context"
	"fmt"
	"strings"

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

// scan passes each batch of rows to visit, in order. The cells of column c are in b.Extra[c].
func (t *Table) scan(ctx context.Context, b *records.Batch, visit func(split int) error) error {
	for split := range t.source.Splits {
		_, err := t.source.Chunks(ctx, split, func(chunk *records.Chunk) error {
			defer chunk.Release()
			if err := chunk.Parse(b); err != nil {
				return err
			}
			return visit(split)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A reader profiles tables, on one goroutine.
type reader struct {
	batch    records.Batch
	profiler lake.Profiler
}

// profile describes a whole table.
func (r *reader) profile(ctx context.Context, t *Table) (lake.Table, error) {
	return r.read(ctx, t, t.Columns(), func() {
		for c := range r.batch.Extra {
			for row, cells := 0, &r.batch.Extra[c]; row < cells.Len(); row++ {
				r.profiler.Add(c, cells.At(row))
			}
		}
	})
}

// read describes the named columns, whose cells feed gives to the profiler from each batch.
func (r *reader) read(ctx context.Context, t *Table, names []string, feed func()) (lake.Table, error) {
	table := lake.Table{Version: versionOf(t.file.File)}
	var firstBad string
	r.profiler.Begin(names)
	err := t.scan(ctx, &r.batch, func(split int) error {
		if bad := r.batch.Bad; len(bad) > 0 && firstBad == "" {
			place := strings.TrimPrefix(t.source.Locate(ctx, split, bad[0].Ordinal), t.file.Name+":")
			if place = strings.TrimSpace(place); t.file.Format != records.Parquet {
				place = "line " + place
			}
			firstBad = place + ": " + bad[0].Reason
		}
		table.Rows, table.BadRows = table.Rows+r.batch.Len(), table.BadRows+len(r.batch.Bad)
		tally.Progress.Records.Add(int64(r.batch.Len()))
		feed()
		return nil
	})
	table.Columns = r.profiler.Finish()
	var problems []string
	if n := table.Undecodable(); n > 0 {
		problems = append(problems, job.Counted(int64(n), "cell")+" not in UTF-8 (see --encoding)")
	}
	if table.BadRows > 0 {
		problems = append(problems, job.Counted(int64(table.BadRows), "unreadable row")+", from "+firstBad)
	}
	table.Problem = strings.Join(problems, "; ")
	return table, err
}

// Describe reads the whole table, and describes it and its columns.
func (t *Table) Describe(ctx context.Context) (lake.Table, error) { return new(reader).profile(ctx, t) }

// A Key is a column of a table, or several whose cells are joined with a space.
type Key struct {
	lake.Column
	// Spellings has the first cell that holds each of Values, which here are in the order of the rows.
	Spellings []string
}

// Spell returns the shared values of a match for the key.
func (k *Key) Spell(m lake.Match) []string {
	spellings := make([]string, len(m.Examples))
	for i, value := range m.Examples {
		spellings[i] = k.Spellings[value]
	}
	return spellings
}

// Keys reads a key from each list of columns. It also describes what could not be read, if anything.
func (t *Table) Keys(ctx context.Context, columns ...[]int) (keys []Key, problem string, err error) {
	keys = make([]Key, len(columns))
	names, seen := make([]string, len(columns)), make([]map[uint64]bool, len(columns))
	for k, parts := range columns {
		for _, c := range parts {
			names[k] = strings.TrimSpace(names[k] + " " + t.Columns()[c])
		}
		seen[k] = map[uint64]bool{}
	}
	var r reader
	var cell []byte
	table, err := r.read(ctx, t, names, func() {
		for k, parts := range columns {
			for row := range r.batch.Len() {
				cell = appendCells(cell[:0], &r.batch, row, parts)
				if value, state := r.profiler.Add(k, cell); state == lake.Filled && !seen[k][value] {
					seen[k][value], keys[k].Values, keys[k].Spellings = true, append(keys[k].Values, value), append(keys[k].Spellings, string(cell))
				}
			}
		}
	})
	for k, column := range table.Columns {
		column.Values = keys[k].Values
		keys[k].Column = column
	}
	return keys, table.Problem, err
}

func appendCells(dst []byte, b *records.Batch, row int, columns []int) []byte {
	for _, c := range columns {
		cell := b.Extra[c].At(row)
		if len(dst) > 0 && len(cell) > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, cell...)
	}
	return dst
}

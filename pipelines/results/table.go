// Package results writes a job's result table as CSV, TSV, JSON Lines, a JSON
// array or Parquet.
//
// Workers encode ranges of rows in parallel with [Table.WritePart], as often
// as the runner retries them. One [Table.Commit] then joins the parts. Until
// it succeeds, the earlier output stays as it was.
//
// Uncompressed text does not depend on how the rows were cut into parts.
// Compressed text and Parquet hold the same rows however they were cut, and
// the same bytes when they were cut alike.
package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/storage"
)

// Type is the kind of value that a column holds.
type Type int

// The types of column.
const (
	Text Type = iota
	Int
	Float
)

// Column is one column of a table.
type Column struct {
	Name string
	Type Type
}

// Options say where and how a table is written.
type Options struct {
	// Path is a local file or a gs:// object, whose extension gives the format
	// and compression. "" and "-" mean CSV on standard output.
	Path string
	// Shards, unless it is 0, cuts the table into that many files of equal
	// numbers of rows, named like pairs-00000-of-00004.csv.
	Shards int
	// RawCells leaves CSV and TSV cells as they are, even those that a
	// spreadsheet would run as formulas.
	RawCells bool
	// Staging is a folder for parts that the workers and the driver can all
	// reach. Tables may share it. The caller removes it, whether the job
	// succeeds or fails. Required, except by an unsharded [Table.WriteAll].
	Staging string
}

// Table is a result that is yet to be written. It is a plain value, which can
// be serialised and sent to workers. Make one with [New].
type Table struct {
	// Options have absolute paths, an empty Path for standard output, and a
	// Staging folder of the table's own.
	Options Options
	Columns []Column
	Format  Format
	Codec   compression.Codec
}

// Part is a staged range of a table's rows.
type Part struct {
	// Index orders the parts. There may be gaps.
	Index int64
	Rows  int64
	// Guarded counts the cells that got an apostrophe to keep them from being formulas.
	Guarded int64
	Path    string
}

// New describes a table, and checks that it can be written, so that a mistake
// in the options shows before the job runs. It leaves no file behind.
func New(options Options, columns []Column) (Table, error) {
	if options.Path == "-" {
		options.Path = ""
	}
	t := Table{Options: options, Columns: slices.Clone(columns)}
	var err error
	if t.Format, t.Codec, err = formatOf(options.Path); err != nil {
		return Table{}, err
	}
	if err := cmp.Or(t.checkColumns(), t.checkShards()); err != nil {
		return Table{}, err
	}
	if options.Path != "" {
		if err := t.checkWritable(context.Background()); err != nil {
			return Table{}, err
		}
		t.Options.Path = storage.Abs(options.Path)
	}
	if options.Staging != "" {
		t.Options.Staging = storage.TempName(storage.Abs(options.Staging))
	}
	return t, nil
}

func (t Table) checkColumns() error {
	if len(t.Columns) == 0 {
		return errors.New("a result table needs at least one column")
	}
	seen := map[string]bool{}
	for _, column := range t.Columns {
		if seen[column.Name] && !t.Format.delimited() {
			return fmt.Errorf("the result has two columns named %q, which only CSV and TSV can hold", column.Name)
		}
		seen[column.Name] = true
	}
	return nil
}

func (t Table) checkWritable(ctx context.Context) error {
	if err := storage.CheckWritable(ctx, t.Options.Path); err != nil || t.Options.Shards == 0 {
		return err
	}
	return storage.CheckWritable(ctx, t.shardPath(0))
}

// WritePart stages the rows that fill writes, as the part with the given
// index. It may be called again, even at the same time, with the same index
// and rows. Memory use does not grow with the number of rows.
func (t Table) WritePart(ctx context.Context, index int64, fill func(*Rows) error) (Part, error) {
	if t.Options.Staging == "" {
		return Part{}, errNoStaging
	}
	part := Part{Index: index, Path: storage.Join(t.Options.Staging, "part"+strconv.FormatInt(index, 10))}
	err := stage(ctx, part.Path, t.partCodec(), func(w io.Writer) error {
		rows, err := t.encode(ctx, w, fill)
		part.Rows, part.Guarded = rows.count, rows.guarded
		return err
	})
	if err != nil {
		return Part{}, err
	}
	return part, nil
}

var errNoStaging = errors.New("the result table has no staging folder for its parts")

// WriteAll writes the whole table from this process, as [Table.Commit] would.
// Only a sharded table is staged.
func (t Table) WriteAll(ctx context.Context, fill func(*Rows) error) error {
	switch {
	case t.Options.Path == "":
		return t.Print(ctx, os.Stdout, fill)
	case t.Options.Shards == 0:
		return storage.Write(ctx, t.Options.Path, func(w io.Writer) error { return t.Print(ctx, w, fill) })
	}
	part, err := t.WritePart(ctx, 0, fill)
	if err != nil {
		return err
	}
	return t.Commit(ctx, []Part{part}, nil)
}

// Print writes the whole table to w rather than to its path.
func (t Table) Print(ctx context.Context, w io.Writer, fill func(*Rows) error) error {
	return t.frame(w, func(w io.Writer) error {
		_, err := t.encode(ctx, w, fill)
		return err
	})
}

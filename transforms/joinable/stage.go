package joinable

import (
	"context"
	"fmt"
	"io"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/internal/failure"
	"example.com/simjoin/internal/wire"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*stageFn]()) }

// A Table is an element of the input of [Index].
type Table struct {
	// Name must be unique.
	Name    string
	Columns []string
	// Rows have one cell for each column.
	Rows [][]string
}

// A Holding names some of the tables whose values are in one stored file.
type Holding struct {
	File File
	// Indexed says that the file is a segment, and not the result of [Stage].
	Indexed bool
	// Reusable says that the segment has no other tables and was built with the same partitions.
	Reusable bool
	Names    []string
	// Values has the sum of the sizes of each table's columns.
	Values []int
}

// Add names one more table.
func (h *Holding) Add(t lake.Table) { h.add(t.Name, t.Values()) }

func (h *Holding) add(name string, values int) {
	h.Names, h.Values = append(h.Names, name), append(h.Values, values)
}

// Stage stores tables, with their values, for [Segments]. It is for DoFns that read tables too large to be elements.
func Stage(ctx context.Context, store Store, tables []lake.Table) (h Holding, err error) {
	for _, t := range tables {
		h.Add(t)
	}
	h.File, err = put(ctx, store, false, func(w io.Writer) (lake.Layout, error) { return lake.WriteBatch(w, tables) })
	return h, err
}

type stageFn struct {
	Params []byte

	params   Params
	profiler lake.Profiler
	tables   []lake.Table
	size     int
}

func (fn *stageFn) Setup() (err error) {
	fn.params, err = wire.Decode[Params](fn.Params)
	return err
}

func (fn *stageFn) StartBundle(func(Holding)) { fn.tables, fn.size = nil, 0 }

func (fn *stageFn) ProcessElement(ctx context.Context, t Table, emit func(Holding)) error {
	const batchValues = 1 << 21
	fn.profiler.Begin(t.Columns)
	for i, row := range t.Rows {
		if len(row) != len(t.Columns) {
			return failure.Mark(fmt.Errorf("%s: row %d has %d cells for %d columns", t.Name, i+1, len(row), len(t.Columns)))
		}
		for column, cell := range row {
			fn.profiler.Add(column, []byte(cell))
		}
	}
	table := lake.Table{Name: t.Name, Rows: len(t.Rows), Columns: fn.profiler.Finish()}
	fn.tables, fn.size = append(fn.tables, table), fn.size+len(t.Columns)+table.Values()
	if fn.size < batchValues {
		return nil
	}
	return fn.FinishBundle(ctx, emit)
}

func (fn *stageFn) FinishBundle(ctx context.Context, emit func(Holding)) error {
	if len(fn.tables) == 0 {
		return nil
	}
	holding, err := Stage(ctx, fn.params.Store, fn.tables)
	if err != nil {
		return failure.Mark(err)
	}
	fn.tables, fn.size = nil, 0
	emit(holding)
	return nil
}

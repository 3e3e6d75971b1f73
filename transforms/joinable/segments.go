package joinable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/internal/failure"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/wire"
)

func init() {
	beam.RegisterDoFn(reflect.TypeFor[*planFn]())
	beam.RegisterDoFn(reflect.TypeFor[*buildFn]())
}

// An order is the tables of a segment that is to be built.
type order struct {
	First string
	Parts []Holding
}

// planFn cuts all tables into segments.
type planFn struct{ Params []byte }

type heldTable struct {
	name    string
	values  int
	holding *Holding
}

func (fn *planFn) ProcessElement(_ int, next func(*Holding) bool, build func(order), keep func(Segment)) error {
	params, err := wire.Decode[Params](fn.Params)
	if err != nil {
		return err
	}
	var tables []heldTable
	for h := new(Holding); next(h); h = new(Holding) {
		for i, name := range h.Names {
			tables = append(tables, heldTable{name, h.Values[i], h})
		}
	}
	slices.SortFunc(tables, func(a, b heldTable) int { return strings.Compare(a.name, b.name) })
	names, values := make([]string, len(tables)), make([]int, len(tables))
	for i, t := range tables {
		if names[i], values[i] = t.name, t.values; i > 0 && names[i-1] == t.name {
			return failure.Mark(fmt.Errorf("two tables are named %q", t.name))
		}
	}
	start := 0
	for _, end := range lake.Cut(names, values, cmp.Or(params.SegmentValues, DefaultSegmentValues)) {
		o, first := orderFor(tables[start:end]), tables[start].holding
		if len(o.Parts) == 1 && first.Reusable && len(first.Names) == end-start {
			keep(Segment{first.File, o.First})
		} else {
			build(o)
		}
		start = end
	}
	return nil
}

func orderFor(tables []heldTable) order {
	o, parts := order{First: tables[0].name}, map[*Holding]int{}
	for _, t := range tables {
		if _, known := parts[t.holding]; !known {
			parts[t.holding] = len(o.Parts)
			o.Parts = append(o.Parts, Holding{File: t.holding.File, Indexed: t.holding.Indexed})
		}
		o.Parts[parts[t.holding]].add(t.name, t.values)
	}
	return o
}

// buildFn builds and stores segments.
type buildFn struct {
	Params []byte

	params Params
	crew   *pool.Crew[struct{}, Segment]
	begun  int
}

func (fn *buildFn) Setup() (err error) {
	fn.params, err = wire.Decode[Params](fn.Params)
	return err
}

func (fn *buildFn) StartBundle(ctx context.Context, _ func(Segment)) {
	fn.crew, fn.begun = pool.New[struct{}, Segment](ctx, func() struct{} { return struct{}{} }), 0
}

func (fn *buildFn) ProcessElement(ctx context.Context, o order, emit func(Segment)) error {
	if fn.begun > 0 && fn.begun == fn.params.Builders {
		if err := fn.FinishBundle(emit); err != nil {
			return err
		}
		fn.StartBundle(ctx, emit)
	}
	fn.begun++
	return fn.crew.Go(func(_ struct{}, send func(Segment)) error {
		file, err := build(ctx, fn.params, o)
		if err == nil {
			send(Segment{file, o.First})
		}
		return err
	}, emit)
}

func (fn *buildFn) FinishBundle(emit func(Segment)) error {
	_, err := fn.crew.Finish(emit)
	return err
}

func (fn *buildFn) Teardown() { fn.crew.Stop() }

func build(ctx context.Context, params Params, o order) (_ File, err error) {
	var tables []lake.Table
	var opened []io.Closer
	defer func() {
		for _, closer := range opened {
			err = errors.Join(err, closer.Close())
		}
	}()
	for _, part := range o.Parts {
		source, closer, err := params.Store.Get(ctx, part.File.Name)
		if err != nil {
			return File{}, err
		}
		opened = append(opened, closer)
		found, err := part.tables(source)
		if err != nil {
			return File{}, err
		}
		if tables = append(tables, found...); len(found) != len(part.Names) {
			return File{}, fmt.Errorf("%s lacks some of the tables that it is said to hold", source.Name)
		}
	}
	segment, err := lake.NewSegment(ctx, tables, params.Partitions)
	if err != nil {
		return File{}, err
	}
	return put(ctx, params.Store, true, segment.Write)
}

func (h Holding) tables(source lake.Source) ([]lake.Table, error) {
	if !h.Indexed {
		return lake.ReadBatch(source, h.File.Layout, h.Names...)
	}
	segment, err := lake.OpenSegment(source, h.File.Layout)
	if err != nil {
		return nil, err
	}
	return segment.Extract(h.Names...)
}

package join

import (
	"context"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/side"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/results"
	skeleton "example.com/simjoin/transforms/join"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*writeFn]()) }

// outputStage sorts pairs by shuffling them to ranges of places, and stages each range as one part of a table.
type outputStage struct {
	pairs, labels, readReports beam.PCollection
	format                     skeleton.PairFormat
	ranges                     *job.Ranges
}

func (o outputStage) scatter(s beam.Scope, byLeft, byRight bool) beam.PCollection {
	return skeleton.Scatter(s, o.pairs, skeleton.ScatterParams{Format: o.format, Partitioner: o.ranges, ByLeft: byLeft, ByRight: byRight})
}

func (o outputStage) writeResult(s beam.Scope, t *table) beam.PCollection {
	s = s.Scope("WriteResult")
	keyed := o.scatter(s, !t.RightLabels, t.RightLabels)
	if t.RightLabels {
		keyed = beam.ParDo(s, &attachFn{Format: o.format, Ranges: *o.ranges}, beam.GroupByKey(s, beam.Flatten(s, keyed, o.labels)))
	}
	if t.LeftLabels {
		keyed = beam.Flatten(s, keyed, o.labels)
	}
	return o.write(s, t, keyed)
}

func (o outputStage) writeUnmatched(s beam.Scope, t *table, selfJoin bool) beam.PCollection {
	s = s.Scope("WriteUnmatched")
	return o.write(s, t, beam.Flatten(s, o.scatter(s, true, selfJoin), o.labels))
}

func (o outputStage) write(s beam.Scope, t *table, keyed beam.PCollection) beam.PCollection {
	return beam.ParDo(s, &writeFn{Table: wire.Encode(t), Format: o.format}, beam.GroupByKey(s, keyed), side.Whole(s, o.readReports))
}

// writeFn stages a part for each range, and reports the parts. Its side input gives the size of each split.
type writeFn struct {
	Table  []byte
	Format skeleton.PairFormat

	table *table
	crew  *pool.Crew[*rowWriter, results.Part]
	parts []results.Part
}

func (fn *writeFn) Setup() (err error) {
	fn.table, err = wire.Decode[*table](fn.Table)
	return err
}

func (fn *writeFn) ProcessElement(ctx context.Context, key int, next, readReports func(*[]byte) bool, _ func([]byte)) error {
	if fn.crew == nil {
		read, err := job.Merge(readReports)
		if err != nil {
			return err
		}
		numbering := fn.table.Input.Number(read.SplitCounts)
		fn.crew = pool.New[*rowWriter, results.Part](ctx, func() *rowWriter {
			return &rowWriter{table: fn.table, format: fn.Format, numbering: numbering}
		})
	}
	group := blocks.Collect(next)
	if fn.table.Kind != unmatchedRows && !slices.ContainsFunc(group, holdsPairs) {
		return nil
	}
	return fn.crew.Go(func(w *rowWriter, send func(results.Part)) error {
		part, err := fn.table.WritePart(ctx, int64(key), func(rows *results.Rows) error {
			w.write(rows, group)
			return nil
		})
		send(part)
		return err
	}, fn.keep)
}

func (fn *writeFn) keep(part results.Part) { fn.parts = append(fn.parts, part) }

func (fn *writeFn) FinishBundle(_ func(*[]byte) bool, emit func([]byte)) error {
	if fn.crew == nil {
		return nil
	}
	if _, err := fn.crew.Finish(fn.keep); err != nil {
		return err
	}
	emit(job.Report{Parts: map[string][]results.Part{fn.table.Name: fn.parts}}.Encode())
	fn.crew, fn.parts = nil, nil
	return nil
}

func (fn *writeFn) Teardown() { fn.crew.Stop() }

package passages

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/side"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/results"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*tableFn]()) }

// Names of counts in reports.
const (
	countPairs   = "pairs"
	countLefts   = "lefts"
	countCrowded = "crowded"
)

func columns(places bool) []results.Column {
	var all []results.Column
	for _, side := range []string{"left", "right"} {
		all = append(all, []results.Column{{Name: side}, {Name: side + "_start", Type: results.Int}, {Name: side + "_end", Type: results.Int}}...)
	}
	all = append(all, results.Column{Name: "score", Type: results.Float}, results.Column{Name: "words", Type: results.Int})
	if places {
		for _, side := range []string{"left", "right"} {
			all = append(all, results.Column{Name: side + "_file"}, results.Column{Name: side + "_number", Type: results.Int})
		}
	}
	return all
}

// A table is the result, and what it takes to name the documents.
type table struct {
	results.Table
	Places bool
	// References is nil within one collection.
	Input, References *job.Input
	ReferenceCounts   map[int]int64
}

// write stages each range of left places as a part, and returns reports that list the parts.
func (t *table) write(s beam.Scope, pairs, read beam.PCollection) beam.PCollection {
	s = s.Scope("WriteResult")
	return beam.ParDo(s, &tableFn{Table: wire.Encode(t)}, beam.GroupByKey(s, pairs), side.Whole(s, read))
}

// tableFn has the reports of reading the input as its side input, for the size of each split.
type tableFn struct {
	Table []byte

	table *table
	crew  *pool.Crew[*rowWriter, []byte]
}

func (fn *tableFn) Setup() (err error) {
	fn.table, err = wire.Decode[*table](fn.Table)
	return err
}

func (fn *tableFn) ProcessElement(ctx context.Context, key int, next, reports func(*[]byte) bool, emit func([]byte)) error {
	if fn.crew == nil {
		read, err := job.Merge(reports)
		if err != nil {
			return err
		}
		left := fn.table.Input.Number(read.SplitCounts)
		right := left
		if fn.table.References != nil {
			right = fn.table.References.Number(fn.table.ReferenceCounts)
		}
		fn.crew = pool.New[*rowWriter, []byte](ctx, func() *rowWriter { return &rowWriter{left: left, right: right, places: fn.table.Places} })
	}
	group := blocks.Collect(next)
	return fn.crew.Go(func(w *rowWriter, send func([]byte)) error {
		var counts tally.Counts
		part, err := fn.table.WritePart(ctx, int64(key), func(rows *results.Rows) error {
			counts = w.write(rows, group)
			return nil
		})
		tally.Progress.Pairs.Add(counts[countPairs])
		send(job.Report{Counts: counts, Parts: map[string][]results.Part{stagedRows: {part}}}.Encode())
		return err
	}, emit)
}

func (fn *tableFn) FinishBundle(_ func(*[]byte) bool, emit func([]byte)) (err error) {
	if fn.crew != nil {
		_, err = fn.crew.Finish(emit)
		fn.crew = nil
	}
	return err
}

func (fn *tableFn) Teardown() { fn.crew.Stop() }

type rowWriter struct {
	left, right *job.Numbering
	places      bool

	encoded [][]byte
	// order has the places of each pair, and its index in encoded as the score.
	order           []join.Pair
	sorter          join.Sorter
	pair            passages.Pair
	leftID, rightID []byte
}

// write writes the passages of a group in order.
func (w *rowWriter) write(rows *results.Rows, group [][]byte) tally.Counts {
	w.encoded, w.order = blocks.AppendRows(w.encoded[:0], 0, group...), w.order[:0]
	for i, row := range w.encoded {
		left, right := passages.PlacesOf(row)
		w.order = append(w.order, join.Pair{Left: left, Right: right, Score: uint64(i)})
	}
	w.order = w.sorter.Sort(w.order)
	var lefts, crowded int64
	for i, entry := range w.order {
		if w.pair.Decode(w.encoded[entry.Score]); i == 0 || entry.Left != w.order[i-1].Left {
			w.leftID = w.left.AppendLabel(w.leftID[:0], entry.Left, w.pair.Left.ID)
			lefts++
		}
		w.rightID = w.right.AppendLabel(w.rightID[:0], entry.Right, w.pair.Right.ID)
		for _, p := range w.pair.Passages {
			if w.writePassage(rows, p); p.Crowded {
				crowded++
			}
		}
	}
	return tally.Counts{countPairs: int64(len(w.order)), countLefts: lefts, countCrowded: crowded}
}

func (w *rowWriter) writePassage(rows *results.Rows, p passages.Passage) {
	writeSide(rows, w.leftID, p.Left)
	writeSide(rows, w.rightID, p.Right)
	rows.Float(p.Score())
	rows.Int(int64(p.Matched))
	if w.places {
		writePlace(rows, w.left, w.pair.Left.Place)
		writePlace(rows, w.right, w.pair.Right.Place)
	}
	rows.End()
}

func writeSide(rows *results.Rows, id []byte, chars passages.Span) {
	rows.Text(id)
	rows.Int(int64(chars.Start))
	rows.Int(int64(chars.End))
}

func writePlace(rows *results.Rows, n *job.Numbering, place uint64) {
	split, _ := n.Unplace(place)
	_, file := n.File(split)
	rows.Text([]byte(file.Name))
	rows.Int(n.Record(place))
}

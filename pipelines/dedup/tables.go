package dedup

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"encoding/hex"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/kept"
	"example.com/simjoin/pipelines/results"
	transform "example.com/simjoin/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(reflect.TypeFor[*sortVerdictsFn]())
	beam.RegisterDoFn(reflect.TypeFor[*tableFn]())
	gob.Register(&listing{})
}

// A table is removed.csv or sketches.csv. Its rows are shuffled to ranges of places, so that they are written in order.
// In the shuffle, a row is a place of 8 bytes and then the rest of it, after its length.
type table struct {
	results.Table
	Name        string
	Input       *job.Input
	SplitCounts map[int]int64
	// Runs adds the column kept_run to the removals.
	Runs bool

	parts []results.Part
}

func (j *dedupJob) makeTables(output *kept.Folder) error {
	columns := map[string][]results.Column{
		removedName: {
			{Name: "id"}, {Name: "kept_id"}, {Name: "similarity", Type: results.Float},
			{Name: "file"}, {Name: "number", Type: results.Int}, {Name: "kept_file"}, {Name: "kept_number", Type: results.Int},
		},
		sketchesName: {{Name: "id"}, {Name: "sketch"}},
	}
	if j.schedule != nil {
		columns[removedName] = append(columns[removedName], results.Column{Name: "kept_run"})
	}
	for _, name := range j.tableNames() {
		t, err := results.New(results.Options{Path: output.Draft(name), RawCells: j.RawCells, Staging: string(j.folder)}, columns[name])
		if err != nil {
			return err
		}
		j.tables = append(j.tables, &table{Table: t, Name: name, Input: j.input, SplitCounts: j.census.splitCounts, Runs: j.schedule != nil})
	}
	return nil
}

func (s *settings) tableNames() []string {
	if s.Sketches {
		return []string{removedName, sketchesName}
	}
	return []string{removedName}
}

func putRow(scatter *blocks.Scatter, ranges *job.Ranges, place uint64, rest []byte) {
	row := scatter.Row(ranges.Key(place), 8+blocks.SizedLen(len(rest)))
	binary.LittleEndian.PutUint64(row, place)
	blocks.PutSized(row[8:], rest)
}

// sortVerdictsFn turns verdicts into rows of removed.csv, and into ledgers of the removed records.
type sortVerdictsFn struct {
	Ranges job.Ranges

	scatter *blocks.Scatter
	row     []byte
}

func (fn *sortVerdictsFn) StartBundle(func(int, []byte), func([]byte)) {
	fn.scatter = blocks.NewGrowingScatter(fn.Ranges.Keys(), 1)
}

func (fn *sortVerdictsFn) ProcessElement(block []byte, emit func(int, []byte), emitLedger func([]byte)) {
	fn.scatter.Send = blocks.To(emit)
	var removals ledger
	for v := range transform.Verdicts(block) {
		fn.row = v.Append(fn.row[:0])
		putRow(fn.scatter, &fn.Ranges, v.Place, fn.row)
		removals.add(v.Place, 0)
	}
	emitLedger(removals.block)
}

func (fn *sortVerdictsFn) FinishBundle(emit func(int, []byte), _ func([]byte)) {
	fn.scatter.FlushTo(blocks.To(emit))
}

// listing is a pass over the input that makes the rows of sketches.csv: an id after its length, and a sketch.
type listing struct {
	Reading reading
	Ranges  *job.Ranges
}

func (l *listing) NewPacker(_ *job.Input, out *job.Output) job.Packer {
	p := &listPacker{Scatter: blocks.NewGrowingScatter(l.Ranges.Keys(), 1), reader: reader{reading: l.Reading}, ranges: l.Ranges}
	p.Send, p.sketcher = out.Keyed, l.Reading.Plan.NewSketcher()
	return p
}

type listPacker struct {
	*blocks.Scatter
	reader
	ranges   *job.Ranges
	sketcher *dedup.Sketcher
	row      []byte
}

func (p *listPacker) Pack(b *job.Batch) error {
	for i := 0; i < b.Len() && b.Collection == 0; i++ {
		document, rejected := p.text(&b.Batch, i)
		if rejected != nil {
			continue // the first pass has listed it
		}
		p.row = blocks.AppendSized(p.row[:0], b.ID(i))
		for _, word := range p.sketcher.Sketch(document) {
			p.row = binary.BigEndian.AppendUint64(p.row, word)
		}
		putRow(p.Scatter, p.ranges, b.Place(i), p.row)
	}
	return nil
}

// write stages KV<range, block of rows> as parts of the table, and returns reports that list them.
func (t *table) write(s beam.Scope, rows beam.PCollection) beam.PCollection {
	s = s.Scope("Write " + t.Name)
	return beam.ParDo(s, &tableFn{Table: wire.Encode(t)}, beam.GroupByKey(s, rows))
}

type tableFn struct {
	Table []byte

	table     *table
	numbering *job.Numbering
	crewed[*rowWriter]
}

func (fn *tableFn) Setup() (err error) {
	if fn.table, err = wire.Decode[*table](fn.Table); err == nil {
		fn.numbering = fn.table.Input.Number(fn.table.SplitCounts)
	}
	return err
}

func (fn *tableFn) StartBundle(ctx context.Context, _ func([]byte)) {
	fn.crew = pool.New[*rowWriter, []byte](ctx, func() *rowWriter { return &rowWriter{Numbering: fn.numbering, runs: fn.table.Runs} })
}

func (fn *tableFn) ProcessElement(ctx context.Context, key int, next func(*[]byte) bool, emit func([]byte)) error {
	group := blocks.Collect(next)
	return fn.crew.Go(func(w *rowWriter, send func([]byte)) error {
		write := w.writeRemoval
		if fn.table.Name == sketchesName {
			write = w.writeSketch
		}
		w.earlier = 0
		part, err := fn.table.WritePart(ctx, int64(key), func(rows *results.Rows) error {
			for _, row := range w.sort(group) {
				rest, _ := blocks.CutSized(group[row.Score>>32][uint32(row.Score):])
				write(rows, row.Left, rest)
				rows.End()
			}
			return nil
		})
		send(job.Report{Counts: tally.Counts{countEarlier: w.earlier}, Parts: map[string][]results.Part{fn.table.Name: {part}}}.Encode())
		return err
	}, emit)
}

type rowWriter struct {
	*job.Numbering
	sorter  join.Sorter
	order   []join.Pair
	cell    []byte
	runs    bool
	earlier int64
}

// sort returns each row's place as Left, and its block and offset as the halves of Score.
func (w *rowWriter) sort(group [][]byte) []join.Pair {
	w.order = w.order[:0]
	for i, block := range group {
		for rows := block[1:]; len(rows) > 0; _, rows = blocks.CutSized(rows[8:]) {
			w.order = append(w.order, join.Pair{Left: binary.LittleEndian.Uint64(rows), Score: uint64(i)<<32 | uint64(len(block)-len(rows)+8)})
		}
	}
	w.order = w.sorter.Sort(w.order)
	return w.order
}

func (w *rowWriter) writeLabel(rows *results.Rows, place uint64, id []byte) {
	w.cell = w.AppendLabel(w.cell[:0], place, id)
	rows.Text(w.cell)
}

func (w *rowWriter) writeRemoval(rows *results.Rows, _ uint64, rest []byte) {
	for v := range transform.Verdicts(rest) {
		w.writeLabel(rows, v.Place, v.ID)
		from, earlier := originOf(v.KeptPlace, v.KeptID)
		if earlier {
			rows.Text(from.label())
		} else {
			w.writeLabel(rows, v.KeptPlace, v.KeptID)
		}
		rows.Float(v.Similarity())
		if w.writePlace(rows, v.Place); earlier {
			rows.Text(from.File)
			rows.Int(from.Record)
			w.earlier++
		} else {
			w.writePlace(rows, v.KeptPlace)
		}
		if w.runs {
			rows.Text(from.run)
		}
	}
}

func (w *rowWriter) writePlace(rows *results.Rows, place uint64) {
	w.cell = append(w.cell[:0], fileOf(w.Numbering, place).Name...)
	rows.Text(w.cell)
	rows.Int(w.Record(place))
}

func (w *rowWriter) writeSketch(rows *results.Rows, place uint64, rest []byte) {
	id, sketch := blocks.CutSized(rest)
	w.writeLabel(rows, place, id)
	w.cell = hex.AppendEncode(w.cell[:0], sketch)
	rows.Text(w.cell)
}

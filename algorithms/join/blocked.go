package join

import (
	"bytes"
	"encoding/gob"

	"github.com/spaolacci/murmur3"

	"example.com/simjoin/internal/blocks"
)

func init() { gob.Register(blocked{}) }

// Blocked returns a metric under which records match only if they match under inner and have equal blocking keys.
// Its values are made by [AppendBlockKey] followed by a value of inner, which has the given width.
func Blocked(inner Metric, width int) Metric { return blockedMetric{inner, width} }

// AppendBlockKey begins a value of a [Blocked] metric.
func AppendBlockKey(dst, key []byte) []byte { return blocks.AppendSized(dst, key) }

type blockedMetric struct {
	Metric
	width int
}

// Plan fits the inner algorithm to a typical block, as if the input were a number of such blocks.
func (m blockedMetric) Plan(algorithm string, in *Input) (Candidate, error) {
	block := *in
	block.Sample = Values{Width: m.width}
	seen := map[string]float64{}
	var samePairs, keyBytes float64
	n := float64(in.Sample.Len())
	for i := range in.Sample.Len() {
		key, value := blocks.CutSized(in.Sample.At(i))
		block.Sample.Append(value)
		samePairs += seen[string(key)]
		seen[string(key)]++
		keyBytes += float64(blocks.SizedLen(len(key))) / n
	}
	count := min(max(n*(n-1)/2/(samePairs+1), 1), max(in.Records()/2, 1))
	block.Left, block.Right = int64(float64(in.Left)/count+0.999), int64(float64(in.Right)/count+0.999)

	c, err := m.Metric.Plan(algorithm, &block)
	if err != nil {
		return c, err
	}
	c.Reducers, c.Communication, c.ReducerCost = count*c.Reducers, count*c.Communication, count*c.ReducerCost
	c.ShuffleBytes, c.CPUSeconds = count*c.ShuffleBytes+keyBytes*c.Communication, count*c.CPUSeconds
	cells := c.Scheme.Layout().Cells
	c.Scheme = blocked{c.Scheme, m.width, max(cells, CellsFor(c.ShuffleBytes))}
	return c, nil
}

// blocked gives each blocking key its own copy of the inner scheme's cells, shifted by the key's hash.
type blocked struct {
	Inner Scheme
	Width int
	Cells int
}

func (b blocked) Layout() Layout {
	layout := b.Inner.Layout()
	if layout.MaxRows > 0 {
		// A cell holds many small blocks, which must not be cut just because together they outnumber a typical one.
		const fewRows = 16 << 10
		layout.MaxRows = max(layout.MaxRows, fewRows)
	}
	layout.Cells, layout.Width = b.Cells, 0
	return layout
}

func (b blocked) NewWorker() Worker {
	return &blockedWorker{blocked: b, inner: b.Inner.NewWorker(), sentWidth: b.Inner.Layout().Width}
}

type blockedWorker struct {
	blocked
	inner     Worker
	sentWidth int

	values  Values
	routes  Routes
	payload []byte
	keyedRows
	members []int
	group   Group
	matches Matches
}

func (w *blockedWorker) Map(values *Values, out *Routes) {
	w.values.Reset(w.Width)
	for i := range values.Len() {
		_, value := blocks.CutSized(values.At(i))
		w.values.Append(value)
	}
	w.routes.Reset(w.sentWidth)
	w.inner.Map(&w.values, &w.routes)
	for k, hop := range w.routes.Hops {
		key, _ := blocks.CutSized(values.At(int(hop.Record)))
		w.payload = append(AppendBlockKey(w.payload[:0], key), w.routes.Sent(k, &w.values)...)
		out.AddAs(int(hop.Record), (int(hop.Cell)+CellOf(murmur3.Sum64(key), w.Cells))%w.Cells, w.payload)
	}
}

func (w *blockedWorker) Reduce(cell int, g *Group, out *Matches) {
	keyOf := func(row uint64) []byte {
		key, _ := blocks.CutSized(g.At(int(row)))
		return key
	}
	for rows := range w.byKey(g.Len(), func(row int) uint64 { return murmur3.Sum64(keyOf(uint64(row))) }) {
		inner := (cell + w.Cells - CellOf(rows[0].Left, w.Cells)) % w.Cells
		// This takes one turn, unless two keys have one hash.
		for len(rows) > 1 {
			key, others := keyOf(rows[0].Right), rows[:0]
			w.members = w.members[:0]
			for _, r := range rows {
				if bytes.Equal(keyOf(r.Right), key) {
					w.members = append(w.members, int(r.Right))
				} else {
					others = append(others, r)
				}
			}
			w.reduceBlock(inner, w.members, g, out)
			rows = others
		}
	}
}

func (w *blockedWorker) reduceBlock(cell int, rows []int, g *Group, out *Matches) {
	w.group.Reset(w.sentWidth)
	w.group.Left, w.group.Self = 0, g.Self
	for _, row := range rows {
		_, sent := blocks.CutSized(g.At(row))
		w.group.Append(sent)
		if row < g.Left {
			w.group.Left++
		}
	}
	if !g.Self && (w.group.Left == 0 || w.group.Left == len(rows)) {
		return
	}
	w.matches.Work, w.matches.Stopped = out.Work, out.Stopped
	// A refusal by out passes through this call as its error.
	err := w.matches.Reduce(w.inner, cell, &w.group, func(batch []Match) error {
		for _, m := range batch {
			out.Add(rows[m.I], rows[m.J], m.Score)
		}
		return nil
	})
	if err != nil {
		panic(refusal{err})
	}
	out.Work = w.matches.Work
}

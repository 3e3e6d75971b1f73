package editdist

import (
	"cmp"
	"encoding/gob"
	"slices"

	"example.com/simjoin/algorithms/editdist/internal/signatures"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
)

func init() { gob.Register(naive{}) }

// naive compares every two strings whose lengths allow a match.
type naive struct {
	Metric  Metric
	Gram    int
	MaxRows int
}

func (n naive) Layout() join.Layout {
	layout := n.Metric.layout(1)
	layout.MaxRows = n.MaxRows
	return layout
}

func (n naive) NewWorker() join.Worker { return n.newWorker() }

func (n naive) newWorker() *naiveWorker { return &naiveWorker{verifier: newVerifier(n.Metric, n.Gram)} }

type naiveWorker struct {
	join.NaiveMap
	verifier
	order []int
	met   [2]signedRows // by side
}

// signedRows are rows in order of length. Those before first are too short for any later row.
type signedRows struct {
	rows       []int
	signatures signatures.List
	first      int
}

// Reduce takes the rows in order of length, and compares each with those met before it.
func (w *naiveWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	out.Keys++
	w.load(&g.Values, 0)
	w.order = scratch.Resize(w.order, len(w.rows))
	for row := range w.order {
		w.order[row] = row
	}
	slices.SortFunc(w.order, func(a, b int) int { return cmp.Compare(w.rows[a].length, w.rows[b].length) })
	for side := range w.met {
		met := &w.met[side]
		met.rows, met.first = met.rows[:0], 0
		met.signatures.Reset(len(w.rows))
	}
	for _, row := range w.order {
		own, other := sides(g, row)
		sig := w.sign(w.rows[row])
		w.compare(&w.met[other], row, &sig, out)
		w.met[own].signatures.Set(len(w.met[own].rows), sig)
		w.met[own].rows = append(w.met[own].rows, row)
	}
}

func (w *naiveWorker) compare(met *signedRows, row int, sig *signatures.Signature, out *join.Matches) {
	length := int(w.rows[row].length)
	shortest, limit := w.metric.shortest(length), w.metric.limit(length, length)
	for met.first < len(met.rows) && int(w.rows[met.rows[met.first]].length) < shortest {
		met.first++
	}
	out.Comparisons += int64(len(met.rows) - met.first)
	for k := met.first; ; k++ {
		if k = met.signatures.Next(k, len(met.rows), sig, w.loss(limit, 0)); k == len(met.rows) {
			return
		}
		if w.keepsEnough(met.signatures.At(k), sig, length-int(w.rows[met.rows[k]].length), limit) {
			w.report(met.rows[k], row, out)
		}
	}
}

// sides returns the side of a row and the side of its partners, each 0 or 1.
func sides(g *join.Group, row int) (own, other int) {
	switch {
	case g.Self:
		return 0, 0
	case row < g.Left:
		return 0, 1
	default:
		return 1, 0
	}
}

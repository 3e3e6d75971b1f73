package editdist

import (
	"cmp"
	"encoding/gob"
	"slices"

	"example.com/simjoin/algorithms/join"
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

type signedRow struct {
	signature
	row, length int32
}

type naiveWorker struct {
	join.NaiveMap
	verifier
	order []signedRow
	met   [2][]signedRow // by side
}

// Reduce takes the rows in order of length, and compares each with those met before it.
func (w *naiveWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	out.Keys++
	w.load(&g.Values, 0)
	w.order = w.order[:0]
	for row, s := range w.rows {
		w.order = append(w.order, signedRow{w.sign(s), int32(row), s.length})
	}
	slices.SortFunc(w.order, func(a, b signedRow) int { return cmp.Compare(a.length, b.length) })

	w.met[0], w.met[1] = w.met[0][:0], w.met[1][:0]
	var tooShort [2]int
	for _, long := range w.order {
		own, other := sides(g, int(long.row))
		shortest := w.metric.shortest(int(long.length))
		for tooShort[other] < len(w.met[other]) && int(w.met[other][tooShort[other]].length) < shortest {
			tooShort[other]++
		}
		w.compare(w.met[other][tooShort[other]:], &long, out)
		w.met[own] = append(w.met[own], long)
	}
}

func (w *naiveWorker) compare(shorter []signedRow, long *signedRow, out *join.Matches) {
	out.Comparisons += int64(len(shorter))
	limit := w.metric.limit(int(long.length), int(long.length))
	for i := range shorter {
		if w.mayMatch(&shorter[i].signature, &long.signature, limit) {
			w.report(int(shorter[i].row), int(long.row), out)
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

package editdist

import (
	"encoding/gob"

	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(byLength{}) }

// byLength gives the pairs of strings below Long.MinLength to one scheme, and all others to Splitting, whose cells come
// after the first scheme's.
type byLength struct {
	Short join.Scheme
	Long  splitting
}

func (b byLength) Layout() join.Layout {
	return b.Long.Metric.layout(b.Short.Layout().Cells + b.Long.Cells)
}

func (b byLength) NewWorker() join.Worker {
	return &byLengthWorker{short: b.Short.NewWorker(), long: b.Long.newWorker(), shortCells: b.Short.Layout().Cells}
}

type byLengthWorker struct {
	short      join.Worker
	long       *splittingWorker
	shortCells int
}

func (w *byLengthWorker) Map(values *join.Values, out *join.Routes) {
	w.short.Map(values, out)
	// No string has more symbols than bytes, so most batches need not be decoded again.
	mostBytes := 0
	for i := range values.Len() {
		mostBytes = max(mostBytes, len(values.At(i)))
	}
	if w.long.metric.longest(mostBytes) < w.long.scheme.MinLength {
		return
	}
	first := len(out.Hops)
	w.long.Map(values, out)
	for i := first; i < len(out.Hops); i++ {
		out.Hops[i].Cell += uint32(w.shortCells)
	}
}

func (w *byLengthWorker) Reduce(cell int, g *join.Group, out *join.Matches) {
	if cell < w.shortCells {
		w.short.Reduce(cell, g, out)
	} else {
		w.long.Reduce(cell-w.shortCells, g, out)
	}
}

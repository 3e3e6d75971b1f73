package editdist

import (
	"iter"
	"slices"

	"example.com/simjoin/algorithms/internal/sweep"
	"example.com/simjoin/algorithms/join"
)

// The schemes, so that tests can choose settings that the planner would pick only for huge inputs.
type (
	SubsequenceScheme = subsequence
	SplittingScheme   = splitting
	ByLength          = byLength
	Window            = window
)

// Measured returns the bit-parallel distance of two strings, or more than the limit.
func Measured(measure Measure, a, b string, limit int) int {
	r, values := ruler{measure: measure}, join.ValuesOf(0, a, b)
	r.load(&values, 0)
	if r.rows[0].length > r.rows[1].length {
		return r.distance(r.rows[1], r.rows[0], limit)
	}
	return r.distance(r.rows[0], r.rows[1], limit)
}

// SketchDistances yields, for each kind of sketch, the features that two strings flip unevenly and the limit on them.
func SketchDistances(m Metric, a, b string) iter.Seq2[int, int] {
	return func(yield func(differ, limit int) bool) {
		w, values := naive{Metric: m}.newWorker(), join.ValuesOf(0, a, b)
		rows := w.open(&values)
		short, long := sweep.Range{Least: rows[0].Size, Most: rows[0].Size}, sweep.Range{Least: rows[1].Size, Most: rows[1].Size}
		for kind := range w.Kinds() {
			flips, differ := map[uint32]int{}, 0
			for _, feature := range slices.Concat(w.Features(nil, kind, 0), w.Features(nil, kind, 1)) {
				flips[feature]++
			}
			for _, count := range flips {
				differ += count % 2
			}
			if !yield(differ, int(w.Limit(kind, short, long))) {
				return
			}
		}
	}
}

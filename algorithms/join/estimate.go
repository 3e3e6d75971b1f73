package join

import (
	"math"
)

// ExceedsPairs guesses whether a join has more pairs than the limit, by running its scheme on a little of the sample.
// The sample must be shuffled.
func ExceedsPairs(scheme Scheme, in *Input, limit int64) bool {
	if in.Pairs() <= float64(limit) {
		return false
	}
	// As many values as would have this many pairs if the input were just at the limit.
	const telling = 50
	n := int(min(math.Sqrt(2*telling*in.Pairs()/float64(limit))+2, float64(in.Sample.Len())))
	if n < 2 {
		return false
	}
	var values Values
	in.Sample.Window(0, n, &values)
	return float64(countPairs(scheme, &values))/float64(n*(n-1)/2)*in.Pairs() > float64(limit)
}

// countPairs joins a few values with themselves.
func countPairs(scheme Scheme, values *Values) (pairs int64) {
	worker, width := scheme.NewWorker(), scheme.Layout().Width
	var routes Routes
	routes.Reset(width)
	worker.Map(values, &routes)
	var matches Matches
	g := Group{Self: true}
	for cell := range new(keyedRows).byKey(len(routes.Hops), func(k int) uint64 { return uint64(routes.Hops[k].Cell) }) {
		g.Reset(width)
		for _, r := range cell {
			g.Append(routes.Sent(int(r.Right), values))
		}
		g.Left = g.Len()
		_ = matches.Reduce(worker, int(cell[0].Left), &g, func(batch []Match) error { // only a sink can fail
			pairs += int64(len(batch))
			return nil
		})
	}
	return pairs
}

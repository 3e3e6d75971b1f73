package editdist

import "example.com/simjoin/algorithms/join"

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

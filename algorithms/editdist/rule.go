package editdist

import (
	"bytes"
	"slices"

	"example.com/simjoin/algorithms/join"
)

// A rule is what the settings of the balls and the anchors have in common.
type rule struct {
	Metric Metric
	// MaxLength is the longest string taken.
	MaxLength int
}

// A ruleKeyer is the part of a [join.Keyer] that measures pairs.
type ruleKeyer struct {
	verifier
	maxLength int
	pair      join.Values
}

func (r rule) newKeyer() ruleKeyer {
	return ruleKeyer{verifier: newVerifier(r.Metric), maxLength: r.MaxLength}
}

// symbols decodes a value, unless it is too long.
func (k *ruleKeyer) symbols(value []byte) (s []rune, ok bool) {
	s = bytes.Runes(value)
	return s, len(s) <= k.maxLength
}

// match returns the score of two values that are within the threshold, and their symbols in a fixed order.
func (k *ruleKeyer) match(a, b []byte) (score uint64, s, t []rune, ok bool) {
	k.pair.Reset(0)
	k.pair.Append(a)
	k.pair.Append(b)
	k.load(&k.pair, 0)
	short := 0
	if k.rows[1].length < k.rows[0].length {
		short = 1
	}
	if score, ok = k.score(short, 1-short); !ok {
		return 0, nil, nil, false
	}
	if bytes.Compare(a, b) > 0 {
		a, b = b, a
	}
	return score, bytes.Runes(a), bytes.Runes(b), true
}

// extend adds a symbol to the hash of a string, which is 0 for the empty one.
func extend(hash uint64, symbol rune) uint64 { return join.Mix(hash + uint64(symbol) + 1) }

func hashOf(s []rune) (hash uint64) {
	for _, symbol := range s {
		hash = extend(hash, symbol)
	}
	return hash
}

// A step is a cell on a path through the distance table: s[:i] and t[:j] are that far apart.
type step struct{ i, j, distance int }

// traceback returns a cheapest path from the last cell of the table to the first, breaking ties in a fixed order.
func traceback(measure Measure, s, t []rune) []step {
	width := len(t) + 1
	cost, from := make([]int, (len(s)+1)*width), make([]int, (len(s)+1)*width)
	for cell := 1; cell < len(cost); cell++ {
		i, j := cell/width, cell%width
		cost[cell] = len(cost)
		try := func(allowed bool, di, dj, price int) {
			if before := cell - di*width - dj; allowed && cost[before]+price < cost[cell] {
				cost[cell], from[cell] = cost[before]+price, before
			}
		}
		try(i > 0 && j > 0 && s[i-1] == t[j-1], 1, 1, 0)
		try(i > 0 && j > 0 && measure != Indel, 1, 1, 1)
		try(i > 1 && j > 1 && measure == OSA && slices.Equal(s[i-2:i], []rune{t[j-1], t[j-2]}), 2, 2, 1)
		try(i > 0, 1, 0, 1)
		try(j > 0, 0, 1, 1)
	}
	var path []step
	for cell := len(cost) - 1; cell > 0; cell = from[cell] {
		path = append(path, step{cell / width, cell % width, cost[cell]})
	}
	return append(path, step{})
}

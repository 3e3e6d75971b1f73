package editdist

import (
	"math/bits"

	"example.com/simjoin/algorithms/join"
)

// The distance table is computed 64 rows at a time, as bit vectors of the differences between neighbouring cells: by
// Myers, "A fast bit-vector algorithm for approximate string matching" (1999), with Hyyrö's term for swaps (2003), and
// by Allison and Dix's common subsequences (1986) for Indel.
//
// Values never fall along a diagonal of the table. So only the diagonal that ends in the last cell is added up, and the
// work stops once it passes the limit. A stripe of rows visits only the columns that a path within the limit can reach.
// Cells outside them are taken to be too large, which cannot change a distance within the limit.

const stripeRows = 64

// An edge is what one column of a stripe passes down to the next stripe, as three bits.
type edge uint8

const (
	edgeRises edge = 1 << iota // the last row is greater here than one column to the left
	edgeFalls
	edgeSwaps // the last row could begin a swap
)

// A ruler measures distances between the strings of its texts.
type ruler struct {
	texts
	measure Measure
	matches []uint64 // for each code, the rows of the stripe that hold it
	stripe  span
	edges   []edge
	// out, if set, is polled between stripes: two of the longest strings can take many seconds.
	out *join.Matches
}

func (r *ruler) load(values *join.Values, header int) {
	r.setStripe(span{})
	r.texts.load(values, header)
	r.matches = append(r.matches, make([]uint64, max(len(r.points), 256)-len(r.matches))...)
}

func (r *ruler) setStripe(stripe span) {
	if stripe == r.stripe {
		return
	}
	for i, end := r.stripe.bounds(); i < end; i++ {
		r.matches[r.at(i)] = 0
	}
	r.stripe = stripe
	for row := range int(stripe.length) {
		r.matches[r.at(int(stripe.start)+row)] |= 1 << (row % stripeRows)
	}
}

// distance returns the distance of two strings if it is within the limit, and otherwise some greater number.
// Calls in a row with the same long string share its preparation.
func (r *ruler) distance(short, long span, limit int) int {
	if long.length > stripeRows {
		before := int32(r.common(int(short.start), int(long.start), int(short.length)))
		after := int32(r.commonBefore(int(short.start+short.length), int(long.start+long.length), int(short.length-before)))
		short = span{short.start + before, short.length - before - after}
		long = span{long.start + before, long.length - before - after}
	}
	// Time grows with the limit, so where that is wide a narrow one is tried first.
	for narrow := stripeRows; 4*narrow < limit; narrow *= 4 {
		if distance := r.banded(short, long, narrow); distance <= narrow {
			return distance
		}
	}
	return r.banded(short, long, limit)
}

func (r *ruler) banded(short, long span, limit int) int {
	// Rows are the long string's symbols. The last cell's diagonal meets column c in row c+excess.
	rows, columns := int(long.length), int(short.length)
	excess := rows - columns
	if excess > limit || columns == 0 {
		return excess
	}
	slack := (limit-excess)/2 + 1
	r.edges = r.edges[:0]
	distance := excess
	for top := 0; top < rows && distance <= limit; top += stripeRows {
		if top > 0 && r.out != nil {
			r.out.Poll()
		}
		height := min(stripeRows, rows-top)
		r.setStripe(span{long.start + int32(top), int32(height)})
		from, to := max(top-excess-slack, 0), min(top+height+slack, columns)
		for len(r.edges) < to {
			r.edges = append(r.edges, edgeRises)
		}
		if r.measure == Indel {
			distance += r.indelStripe(int(short.start)+from, r.edges[from:to], from+excess-top, limit-distance)
		} else {
			distance += r.myersStripe(int(short.start)+from, r.edges[from:to], from+excess-top, limit-distance)
		}
	}
	return distance
}

// myersStripe runs the columns from a position on through the stripe, and returns how much the diagonal grows in it,
// stopping once that exceeds spare. The diagonal meets the first column in the given row, which may lie above the stripe.
func (r *ruler) myersStripe(position int, edges []edge, row, spare int) (growth int) {
	var swaps, falls, lastMatch, lastLevel uint64
	rises := ^uint64(0)
	if r.measure == OSA {
		swaps = ^uint64(0)
	}
	for column, above := range edges {
		match := r.matches[r.at(position+column)]
		inRises, inFalls, inSwaps := uint64(above&1), uint64(above>>1&1), uint64(above>>2)
		swappable := match &^ lastLevel
		x := match | inFalls
		// A cell is level if it equals its neighbour above and to the left.
		level := ((x&rises + rises) ^ rises) | x | falls | (swappable<<1|inSwaps)&lastMatch
		lastMatch, lastLevel = match&swaps, level

		if growth += int(^level >> uint(row+column) & 1); growth > spare {
			break
		}
		acrossRises, acrossFalls := falls|^(level|rises), rises&level
		edges[column] = edge(acrossRises>>63 | acrossFalls>>63<<1 | swappable>>63<<2)
		acrossRises, acrossFalls = acrossRises<<1|inRises, acrossFalls<<1|inFalls
		rises, falls = acrossFalls|^(level|acrossRises), acrossRises&level
	}
	return growth
}

// indelStripe is like myersStripe. The distance falls where the common subsequence grows, and rises everywhere else.
func (r *ruler) indelStripe(position int, edges []edge, row, spare int) (growth int) {
	rises := ^uint64(0)
	for column, above := range edges {
		match := r.matches[r.at(position+column)]
		sum, carry := bits.Add64(rises, rises&match, uint64(above>>1&1))
		level := match | ^rises | (sum ^ rises&^match)
		if growth += 2 * int(^level>>uint(row+column)&1); growth > spare {
			break
		}
		edges[column] = edge(carry) * edgeFalls
		rises = sum | rises&^match
	}
	return growth
}

package josie

import (
	"math"
	"math/bits"

	"example.com/simjoin/internal/scratch"
)

// tallies count the matches of each set. Reading lists is most of a search, and these loops are most of that.
type tallies struct {
	// A count is zero if it is at most base. Raising base thus clears them all.
	counts    []uint32
	base, top uint32
	// lefts has the low byte of the set's last posting.
	lefts []uint8
	// candidates are the sets that have been met and may yet win.
	candidates []uint32
}

// reset prepares to count up to most matches for each of so many sets.
func (t *tallies) reset(sets int, most uint32) {
	t.counts, t.lefts = zeroes(t.counts, sets), zeroes(t.lefts, sets)
	if t.top >= math.MaxUint32-most-1 {
		clear(t.counts)
		t.top = 0
	}
	t.base, t.top = t.top, t.top+most+1
}

// exclude keeps a set from ever being met for the first time.
func (t *tallies) exclude(set int) { t.counts[set] = t.base + 1 }

// matches and left describe a set that has been met: its matches so far, and a bound on its values after the last.
func (t *tallies) matches(set uint32) uint32 { return t.counts[set] - t.base }
func (t *tallies) left(set uint32) uint32    { return leftOf[t.lefts[set]] }

// bound is the position filter: the largest overlap that is possible while so many of the query's values remain.
func (t *tallies) bound(set, remaining uint32) uint32 {
	return t.matches(set) + min(t.left(set), remaining)
}

// add counts the postings of a list that are not below end, and returns how many those are. Only the counts of sets
// that have been met mean anything afterwards.
//
//go:noinline
func (t *tallies) add(list []posting, end posting, weight uint32) int {
	counts, lefts := t.counts, t.lefts[:len(t.counts)]
	for i, p := range list {
		if p < end {
			return i
		}
		counts[p.set()] += weight
		lefts[p.set()] = uint8(p)
	}
	return len(list)
}

// meet is add for a list of the prefix. A set that is new becomes a candidate if it has the needed code for values left.
func (t *tallies) meet(list []posting, end posting, weight uint32, needed uint8) (read int) {
	for read < len(list) && list[read] >= end {
		part := list[read:min(read+64, len(list))]
		n, met := t.meetPart(part, end, weight)
		kept := len(t.candidates)
		candidates := scratch.Extend(t.candidates, n)
		for ; met != 0; met &= met - 1 {
			p := part[n-1-bits.TrailingZeros64(met)]
			candidates[kept] = p.set()
			kept += oneIf(uint8(p) >= needed)
		}
		t.candidates, read = candidates[:kept], read+n
	}
	return read
}

// meetPart shifts a bit into met for each set. A branch on whether the set is new could not be predicted.
//
//go:noinline
func (t *tallies) meetPart(part []posting, end posting, weight uint32) (read int, met uint64) {
	counts, lefts, base := t.counts, t.lefts[:len(t.counts)], t.base
	for i, p := range part {
		if p < end {
			return i, met
		}
		old := counts[p.set()]
		counts[p.set()], lefts[p.set()] = max(old, base)+weight, uint8(p)
		met += met + uint64(oneIf(old <= base))
	}
	return len(part), met
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

package join

import (
	"math/bits"
	"slices"

	"example.com/simjoin/internal/scratch"
)

// SortHashes is [Sorter.Sort] for pairs whose Left is a hash, or a range of hashes. It sorts on the leading bits, which
// leaves few pairs out of order, and so takes two passes where Sort would take seven.
func (s *Sorter) SortHashes(pairs []Pair) []Pair {
	if len(pairs) < fewPairs {
		return s.Sort(pairs)
	}
	least, most := pairs[0].Left, pairs[0].Left
	for _, p := range pairs {
		least, most = min(least, p.Left), max(most, p.Left)
	}
	shift := uint(max(bits.Len64(most-least)-2*digitBits, 0))
	for i := range pairs {
		pairs[i].Left -= least
	}
	s.spare = scratch.Resize(s.spare, len(pairs))
	sortDigit(s.spare, pairs, ^uint64(0), shift)
	sortDigit(pairs, s.spare, ^uint64(0), shift+digitBits)
	for rest := pairs; len(rest) > 0; {
		n, leading := 0, rest[0].Left>>shift
		for ; n < len(rest) && rest[n].Left>>shift == leading; n++ {
			rest[n].Left += least
		}
		if n > 1 {
			slices.SortFunc(rest[:n], byPlaces)
		}
		rest = rest[n:]
	}
	return pairs
}

package text

import (
	"math/bits"
	"slices"
)

// A Sorter makes sets of evenly spread hashes in linear time. The zero value is ready, for one goroutine.
type Sorter struct {
	starts []uint32
	spread []uint64
}

// Set sorts hashes in place and returns the distinct ones.
func (s *Sorter) Set(hashes []uint64) []uint64 {
	const few = 12
	if len(hashes) <= few {
		slices.Sort(hashes)
		return slices.Compact(hashes)
	}
	// With two to four buckets for each hash, few hashes are out of order once they are in their buckets.
	width := bits.Len(uint(len(hashes))) + 1
	shift := uint(64-width) & 63
	s.starts = append(s.starts[:0], make([]uint32, 1<<width)...)
	s.spread = slices.Grow(s.spread[:0], len(hashes))
	starts, spread := s.starts, s.spread[:len(hashes)]
	for _, h := range hashes {
		starts[h>>shift]++
	}
	var total uint32
	for i, count := range starts {
		starts[i], total = total, total+count
	}
	for _, h := range hashes {
		spread[starts[h>>shift]] = h
		starts[h>>shift]++
	}
	if !insertionSort(spread, 8*len(spread)) {
		slices.Sort(spread)
	}
	// Unlike slices.Compact, this has no branch to mispredict.
	count, last := 0, ^spread[0]
	for _, h := range spread {
		hashes[count] = h
		if h != last {
			count++
		}
		last = h
	}
	return hashes[:count]
}

// insertionSort gives up, leaving a permutation, once it has made more than the given number of moves.
// It holds the two greatest hashes so far, so that moving one past them takes no branch.
func insertionSort(hashes []uint64, moves int) bool {
	second, greatest := min(hashes[0], hashes[1]), max(hashes[0], hashes[1])
	i := 0
	for ; i+2 < len(hashes) && moves >= 0; i++ {
		next := hashes[i+2]
		h, j := min(second, next), i
		second, greatest = min(greatest, max(second, next)), max(greatest, next)
		for ; j > 0 && hashes[j-1] > h; j-- {
			hashes[j] = hashes[j-1]
		}
		hashes[j], moves = h, moves-(i-j)
	}
	hashes[i], hashes[i+1] = second, greatest
	return moves >= 0
}

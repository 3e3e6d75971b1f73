// Package bitmaps is the innermost loop of the set joins: one 64-bit bitmap against many.
package bitmaps

import (
	"iter"
	"math/bits"
)

// A Scanner holds scratch space for one goroutine. The zero value is ready.
type Scanner struct{ masks [16]uint64 }

// Near yields, in order, the positions of the bitmaps that differ from the query in at most limit bits.
func (s *Scanner) Near(bitmaps []uint64, query uint64, limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; from < len(bitmaps); from += 64 * len(s.masks) {
			for word, mask := range s.mark(bitmaps[from:], query, limit) {
				for ; mask != 0; mask &= mask - 1 {
					if !yield(from + 64*word + bits.TrailingZeros64(mask)) {
						return
					}
				}
			}
		}
	}
}

// mark returns a bit for each of as many bitmaps as the masks have room for.
func (s *Scanner) mark(bitmaps []uint64, query uint64, limit int) []uint64 {
	bitmaps = bitmaps[:min(len(bitmaps), 64*len(s.masks))]
	masks := s.masks[:(len(bitmaps)+63)/64]
	for k := markVectors(masks, bitmaps, query, limit); k < len(bitmaps); k = k&^63 + 64 {
		kept := masks[k/64] & (1<<(k%64) - 1)
		masks[k/64] = kept | markWord(bitmaps[k:min(k&^63+64, len(bitmaps))], query, limit)<<(k%64)
	}
	return masks
}

// markWord marks up to 64 bitmaps, with no branch to mispredict.
func markWord(bitmaps []uint64, query uint64, limit int) (mask uint64) {
	for k := len(bitmaps) - 1; k >= 0; k-- {
		mask = mask<<1 | uint64(bits.OnesCount64(bitmaps[k]^query)-limit-1)>>63
	}
	return mask
}

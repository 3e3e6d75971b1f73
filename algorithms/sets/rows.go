package sets

import (
	"math"
	"math/bits"

	"example.com/simjoin/algorithms/internal/sweep"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/sets/internal/bitmaps"
	"example.com/simjoin/internal/scratch"
)

// Most pairs that a reducer looks at are ruled out by bitmaps (Sandes, Teodoro and Melo, "Bitmap Filter", 2020). Each
// token flips one bit of its set's bitmap, so two bitmaps differ in no more bits than their sets do in tokens.

// An outline is what the innermost loops read of a set.
type outline struct {
	bitmap uint64
	size   float64
}

type row struct {
	set
	id   int // in the group
	wide int // where its wide bitmap starts in rows.wide, if it has one
	// words is the width of that bitmap.
	words int
}

// rows holds the sets of a group in order of size, and reuses its memory from group to group.
type rows struct {
	verifier
	all      []row
	outlines []outline
	lightest float64 // the least weight of a token
	wide     []uint64
	scanner  bitmaps.Scanner
	sorter   sweep.Sorter
}

func (r *rows) load(g *join.Group) {
	r.all = scratch.Resize(r.all, g.Len())
	r.outlines, r.wide, r.lightest = r.outlines[:0], r.wide[:0], math.Inf(1)
	for k, s := range r.sorter.Sort(g.Len(), func(id int) float64 { return Size(g.At(id)) }) {
		x := &r.all[k]
		x.parse(g.At(s.ID))
		x.id, x.words = s.ID, 0
		var bitmap uint64
		for _, code := range x.codes {
			bitmap ^= 1 << (code >> 1 & 63)
		}
		r.outlines = append(r.outlines, outline{bitmap, x.size})
		r.lightest = min(r.lightest, x.lightest())
	}
}

// A sieve is the bitmap filter of one set against smaller ones.
type sieve struct {
	bitmap        uint64
	base, perSize float64
	words         int // of the wide bitmaps
}

func (r *rows) sieve(large int) sieve {
	x := r.outlines[large]
	return sieve{x.bitmap, r.spread(0, x.size) / r.lightest, (1 - 2*r.perSmall) / r.lightest, r.wideWords(x.size, r.lightest, len(r.all[large].codes))}
}

// rejects is written so that it lets a pair pass if the weights are extreme enough to give a NaN.
func (s *sieve) rejects(small outline) bool {
	return float64(bits.OnesCount64(s.bitmap^small.bitmap)) > s.base+s.perSize*small.size
}

// limit returns the most bits in which a match can differ, if its size is in the given range.
func (s *sieve) limit(from, to float64) int {
	if most := s.base + max(s.perSize*from, s.perSize*to); most < 64 {
		return int(most)
	}
	return 64
}

// wideWords returns the width of a bitmap that tells an unrelated set from a match, for a set of the given size and
// number of tokens. It is 1 where the usual bitmap does, or where none that is cheaper than a merge would.
func (b bound) wideWords(size, lightest float64, tokens int) int {
	// As a bitmap fills up, flips cancel. The nearer a match is to an unrelated set, the emptier it must be kept.
	const bitsPerFlip = 3
	words := bitsPerFlip * b.spread(size, size) / lightest * size / b.need(size, size) / 64
	if !(words > 1 && words < float64(tokens)) {
		return 1
	}
	return 1 << bits.Len(uint(words))
}

// rejectsWide tries the wide bitmaps. Sizes rise as a group is worked through, so few have to be made again wider.
func (r *rows) rejectsWide(s *sieve, small, large *row) bool {
	if s.words == 1 {
		return false
	}
	if small.words != s.words || large.words != s.words {
		r.widen(small, s.words)
		r.widen(large, s.words)
	}
	a, b := r.wide[small.wide:][:s.words], r.wide[large.wide:][:s.words]
	differ := 0
	for k := range a {
		differ += bits.OnesCount64(a[k] ^ b[k])
	}
	return float64(differ) > s.base+s.perSize*small.size
}

func (r *rows) widen(x *row, words int) {
	if x.words == words {
		return
	}
	x.wide, x.words = len(r.wide), words
	r.wide = append(r.wide, make([]uint64, words)...)
	bitmap := r.wide[x.wide:]
	for _, code := range x.codes {
		bitmap[code>>7&uint64(words-1)] ^= 1 << (code >> 1 & 63)
	}
}

package sets

import (
	"cmp"
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/sets/internal/bitmaps"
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
	bySize   []sized
	sorted   []sized
}

type sized struct {
	size float64
	id   int
}

func (r *rows) load(g *join.Group) {
	r.sortBySize(g)
	r.all = slices.Grow(r.all[:0], g.Len())[:g.Len()]
	r.outlines, r.wide, r.lightest = r.outlines[:0], r.wide[:0], 1
	for k, s := range r.sorted {
		x := &r.all[k]
		x.parse(g.At(s.id))
		x.id, x.words = s.id, 0
		var bitmap uint64
		for _, code := range x.codes {
			bitmap ^= 1 << (code >> 1 & 63)
		}
		r.outlines = append(r.outlines, outline{bitmap, x.size})
		if x.weights != nil {
			r.lightest = min(r.lightest, slices.Min(x.weights))
		}
	}
}

// sortBySize counts the common small sizes into place, which leaves little for the comparison sort.
func (r *rows) sortBySize(g *join.Group) {
	const counted = 63
	var starts [counted + 2]int
	r.bySize = r.bySize[:0]
	for id := range g.Len() {
		size := Size(g.At(id))
		r.bySize = append(r.bySize, sized{size, id})
		starts[int(min(size, counted))+1]++
	}
	for k := range counted {
		starts[k+1] += starts[k]
	}
	r.sorted = slices.Grow(r.sorted[:0], g.Len())[:g.Len()]
	for _, s := range r.bySize {
		next := &starts[int(min(s.size, counted))]
		r.sorted[*next] = s
		*next++
	}
	slices.SortFunc(r.sorted, func(a, b sized) int { return cmp.Compare(a.size, b.size) })
}

// A sieve is the bitmap filter of one set against smaller ones.
type sieve struct {
	bitmap        uint64
	base, perSize float64
}

func (r *rows) sieve(large int) sieve {
	x := r.outlines[large]
	return sieve{x.bitmap, r.spread(0, x.size) / r.lightest, (1 - 2*r.perSmall) / r.lightest}
}

// rejects is written so that it lets a pair pass if the weights are extreme enough to give a NaN.
func (s sieve) rejects(small outline) bool {
	return float64(bits.OnesCount64(s.bitmap^small.bitmap)) > s.base+s.perSize*small.size
}

// limit returns the most bits in which a match can differ, if its size is in the given range.
func (s sieve) limit(from, to float64) int {
	if most := s.base + max(s.perSize*from, s.perSize*to); most < 64 {
		return int(most)
	}
	return 64
}

// rejectsWide tries bitmaps that are wide enough for long sets, whose 64-bit ones are full of noise.
func (r *rows) rejectsWide(small, large *row) bool {
	const shortSet, tokensPerWord = 32, 32
	if len(large.codes) <= shortSet {
		return false
	}
	// The width goes by size, which rises as a group is worked through, so few bitmaps have to be made again.
	words := 1 << bits.Len(uint(min(large.size, float64(4*len(large.codes)))/tokensPerWord))
	a, b := r.wideBitmap(small, words), r.wideBitmap(large, words)
	differ := 0
	for k := range a {
		differ += bits.OnesCount64(a[k] ^ b[k])
	}
	return float64(differ)*r.lightest > r.spread(small.size, large.size)
}

func (r *rows) wideBitmap(x *row, words int) []uint64 {
	if x.words != words {
		x.wide, x.words = len(r.wide), words
		r.wide = append(r.wide, make([]uint64, words)...)
		bitmap := r.wide[x.wide:]
		for _, code := range x.codes {
			bitmap[code>>7&uint64(words-1)] ^= 1 << (code >> 1 & 63)
		}
	}
	return r.wide[x.wide:][:words]
}

package join

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"

	"example.com/simjoin/internal/scratch"
)

// A Pair is two records, known by their places, and their score.
type Pair struct{ Left, Right, Score uint64 }

// A Sorter orders pairs by (Left, Right), keeping its scratch space between calls.
type Sorter struct {
	spare       []Pair
	keys, moved []uint64
}

// Sort returns the sorted pairs. It takes over the memory of its argument, and gives up that of its result.
func (s *Sorter) Sort(pairs []Pair) []Pair {
	if len(pairs) < fewPairs {
		slices.SortFunc(pairs, byPlaces)
		return pairs
	}
	s.spare = scratch.Resize(s.spare, len(pairs))
	least, most, varying := pairs[0], pairs[0], Pair{}
	for _, p := range pairs {
		least.Left, most.Left = min(least.Left, p.Left), max(most.Left, p.Left)
		least.Right, most.Right = min(least.Right, p.Right), max(most.Right, p.Right)
	}
	leftBits, rightBits := bits.Len64(most.Left-least.Left), bits.Len64(most.Right-least.Right)
	if leftBits+rightBits+bits.Len(uint(len(pairs))) < 64 && len(pairs) < math.MaxInt32 {
		s.sortNarrow(pairs, least, leftBits, rightBits)
		pairs, s.spare = s.spare, pairs
		return pairs
	}
	// A radix sort on only those bits that vary: places have long constant runs.
	for _, p := range pairs {
		varying.Left |= p.Left ^ least.Left
		varying.Right |= p.Right ^ least.Right
	}
	for _, field := range []struct{ varying, isLeft uint64 }{{varying.Right, 0}, {varying.Left, ^uint64(0)}} {
		for rest := field.varying; rest != 0; {
			shift := bits.TrailingZeros64(rest)
			sortDigit(s.spare, pairs, field.isLeft, uint(shift))
			pairs, s.spare = s.spare, pairs
			rest &^= (digits - 1) << shift
		}
	}
	return pairs
}

// sortNarrow sorts into s.spare the pairs whose distances from the least fit in one word with their index,
// and moves only those words.
func (s *Sorter) sortNarrow(pairs []Pair, least Pair, leftBits, rightBits int) {
	const widest = 12
	indexBits := bits.Len(uint(len(pairs)))
	keys, moved := scratch.Resize(s.keys, len(pairs)), scratch.Resize(s.moved, len(pairs))
	for i, p := range pairs {
		keys[i] = ((p.Left-least.Left)<<(rightBits&63)|(p.Right-least.Right))<<(indexBits&63) | uint64(i)
	}
	passes := (leftBits + rightBits + widest - 1) / widest
	width := (leftBits + rightBits + passes - 1) / max(passes, 1)
	var next [1 << widest]uint32
	for pass := range passes {
		shift, mask := (indexBits+pass*width)&63, (uint64(1)<<width-1)%uint64(len(next))
		clear(next[:mask+1])
		for _, key := range keys {
			next[key>>shift&mask]++
		}
		var start uint32
		for d, count := range next[:mask+1] {
			next[d], start = start, start+count
		}
		for _, key := range keys {
			at := &next[key>>shift&mask]
			moved[*at] = key
			*at++
		}
		keys, moved = moved, keys
	}
	for i, key := range keys {
		s.spare[i] = pairs[key&(1<<(indexBits&63)-1)]
	}
	s.keys, s.moved = keys, moved
}

func byPlaces(a, b Pair) int {
	if a.Left != b.Left {
		return cmp.Compare(a.Left, b.Left)
	}
	return cmp.Compare(a.Right, b.Right)
}

const (
	digitBits = 10
	digits    = 1 << digitBits
	fewPairs  = 256 // are sorted faster by comparing them
)

func sortDigit(dst, src []Pair, isLeft uint64, shift uint) {
	digit := func(p *Pair) uint64 { return (p.Left&isLeft | p.Right&^isLeft) >> (shift & 63) % digits }
	var next [digits]int
	for i := range src {
		next[digit(&src[i])]++
	}
	start := 0
	for d, count := range next {
		next[d], start = start, start+count
	}
	for i := range src {
		d := digit(&src[i])
		dst[next[d]] = src[i]
		next[d]++
	}
}

// An Order ranks the partners of one record.
type Order func(a, b Pair) int

// Nearer ranks partners by their scores without the detail bits of a [Layout], and then the earlier first.
func Nearer(detailBits int) Order {
	return func(a, b Pair) int {
		return cmp.Or(cmp.Compare(a.Score>>detailBits, b.Score>>detailBits), cmp.Compare(a.Right, b.Right))
	}
}

// KeepBest keeps the k nearest partners of each Left, in place. Pairs with the same Left must be adjacent.
func KeepBest(pairs []Pair, k int, nearer Order) []Pair {
	kept := pairs[:0]
	for partners := range byLeft(pairs) {
		if len(partners) > k {
			slices.SortFunc(partners, nearer)
		}
		kept = append(kept, partners[:min(len(partners), k)]...)
	}
	return kept
}

// byLeft yields each run of pairs that have the same Left.
func byLeft(pairs []Pair) iter.Seq[[]Pair] {
	return func(yield func([]Pair) bool) {
		for rest := pairs; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Left == rest[0].Left {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

package join

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"example.com/simjoin/internal/scratch"
)

// A Pair is two records, known by their places, and their score.
type Pair struct{ Left, Right, Score uint64 }

// A Sorter orders pairs by (Left, Right), keeping its scratch space between calls.
type Sorter struct{ spare []Pair }

// Sort returns the sorted pairs. It takes over the memory of its argument, and gives up that of its result.
func (s *Sorter) Sort(pairs []Pair) []Pair {
	if len(pairs) < fewPairs {
		slices.SortFunc(pairs, byPlaces)
		return pairs
	}
	// A radix sort on only those bits that vary: places have long constant runs.
	var varying Pair
	for _, p := range pairs {
		varying.Left |= p.Left ^ pairs[0].Left
		varying.Right |= p.Right ^ pairs[0].Right
	}
	s.spare = scratch.Resize(s.spare, len(pairs))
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

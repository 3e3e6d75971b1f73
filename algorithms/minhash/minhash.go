// Package minhash sketches sets so that two sketches agree in each bin with probability equal to the sets' Jaccard
// similarity, and cuts sketches into bands that similar sets are likely to share.
//
// The sketch is the fast similarity sketch of Dahlgaard, Knudsen and Thorup (FOCS 2017). Its first round is
// one-permutation hashing: each element falls in one bin, and a bin keeps its least. While a bin is empty, the elements
// are thrown again with a new hash, and a later round never displaces an earlier one. Unlike densification, which copies
// bins, that leaves the bins of a small set as informative as those of a large one. For n elements and m bins the
// expected cost is O(n + m log m).
package minhash

import (
	"math"
	"math/bits"

	"example.com/simjoin/algorithms/text"
)

// A Sketcher makes sketches of one size. It holds scratch space, so each goroutine needs its own.
type Sketcher struct {
	bins     []uint64
	distinct []uint64
	sorter   text.Sorter
}

// NewSketcher returns a sketcher with the given number of bins, which must be positive.
func NewSketcher(bins int) *Sketcher { return &Sketcher{bins: make([]uint64, bins)} }

const (
	emptyBin  = math.MaxUint64
	valueBits = 40 // the bits above them hold the round
)

// Sketch returns the least value of each bin, valid until the next call. The elements must be well-mixed hashes, as
// shingles are; their order and repeats do not matter. The sketch of an empty set is nil.
func (s *Sketcher) Sketch(elements []uint64) []uint64 {
	if len(elements) == 0 {
		return nil
	}
	bins := s.bins
	for i := range bins {
		bins[i] = emptyBin
	}
	// Throws fill all bins after about m ln m tries. Many more than that mean that the elements repeat.
	patience := 32 * len(bins)
	for round, filled := uint64(0), 0; filled < len(bins); round++ {
		if patience < 0 {
			s.distinct = append(s.distinct[:0], elements...)
			elements, patience = s.sorter.Set(s.distinct), math.MaxInt
		}
		throw(bins, elements, round)
		patience -= len(elements)
		for filled < len(bins) && bins[filled] != emptyBin {
			filled++
		}
	}
	return bins
}

func throw(bins, elements []uint64, round uint64) {
	// The elements are hashes already, so one multiplication, by a new odd number each round, makes the rounds independent.
	salt, size := text.Mix(round+1)|1, uint64(len(bins))
	round <<= valueBits
	for _, element := range elements {
		bin, value := bits.Mul64((element^salt)*salt, size)
		bins[bin] = min(bins[bin], round|value>>(64-valueBits))
	}
}

// Similarity estimates the Jaccard similarity of two sets from sketches of one size, without bias.
// Its standard error is at most sqrt(J(1-J)/bins).
func Similarity(a, b []uint64) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 0
	}
	return float64(Agreements(a, b)) / float64(len(a))
}

// Agreements counts the positions at which two sketches, or two lists of bands, are equal.
func Agreements(a, b []uint64) (n int) {
	for i, value := range a {
		if value == b[i] {
			n++
		}
	}
	return n
}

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
	salts    []uint64 // by round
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
	// Spare rounds change nothing, so a small set takes several at a time.
	for round, filled, throws := 0, 0, 4*len(bins); filled < len(bins); throws = len(bins) {
		if patience < 0 {
			s.distinct = append(s.distinct[:0], elements...)
			elements, patience = s.sorter.Set(s.distinct), math.MaxInt
		}
		rounds := max(throws/len(elements), 1)
		s.throw(elements, round, round+rounds)
		round, patience = round+rounds, patience-rounds*len(elements)
		for filled < len(bins) && bins[filled] != emptyBin {
			filled++
		}
	}
	return bins
}

// throw plays some rounds, with the longer loop inside.
func (s *Sketcher) throw(elements []uint64, from, to int) {
	for len(s.salts) < to {
		s.salts = append(s.salts, text.Mix(uint64(len(s.salts)+1))|1)
	}
	bins, salts := s.bins, s.salts[from:to]
	if len(elements) >= len(salts) {
		for i, salt := range salts {
			round := uint64(from+i) << valueBits
			for _, element := range elements {
				land(bins, element, salt, round)
			}
		}
		return
	}
	for _, element := range elements {
		for i, salt := range salts {
			land(bins, element, salt, uint64(from+i)<<valueBits)
		}
	}
}

// land throws one element. It is a hash already, so one multiplication, by a new odd salt each round, makes the rounds independent.
func land(bins []uint64, element, salt, round uint64) {
	bin, value := bits.Mul64((element^salt)*salt, uint64(len(bins)))
	bins[bin] = min(bins[bin], round|value>>(64-valueBits))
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

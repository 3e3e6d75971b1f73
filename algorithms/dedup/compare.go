package dedup

import (
	"bytes"
	"slices"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/text"
)

// An Overlap is an exact Jaccard similarity: the shingles that two documents share, out of those that either has.
type Overlap struct{ Shared, Union int }

// Similarity returns the overlap as a number from 0 to 1. Blank documents have similarity 0.
func (o Overlap) Similarity() float64 { return float64(o.Shared) / float64(max(o.Union, 1)) }

// Reaches reports whether the similarity is at least the threshold.
func (o Overlap) Reaches(threshold ratio.Ratio) bool {
	return o.Shared > 0 && threshold.Reached(o.Shared, o.Union)
}

// Compare returns the exact similarity of two documents.
func (s *Sketcher) Compare(a, b []byte) Overlap {
	first := slices.Clone(s.set(a))
	return s.confirm(overlap(first, s.set(b), 0), a, b)
}

// confirm recounts an overlap of hashes on the texts themselves, where not even a collision of hashes is allowed.
func (s *Sketcher) confirm(hashed Overlap, a, b []byte) Overlap {
	switch {
	case bytes.Equal(a, b):
		return hashed
	case s.plan.Method == Exact:
		return Overlap{Union: hashed.Union}
	case s.plan.Tokens.Unit == text.Items && s.plan.Method == Weighted:
		return bagOverlap(bytes.Fields(a), bytes.Fields(b))
	case s.plan.Tokens.Unit == text.Items:
		first, second := bytes.Fields(a), bytes.Fields(b)
		union := countDistinct(slices.Concat(first, second))
		return Overlap{countDistinct(first) + countDistinct(second) - union, union}
	default:
		return hashed
	}
}

func countDistinct(items [][]byte) int {
	slices.SortFunc(items, bytes.Compare)
	return len(slices.CompactFunc(items, bytes.Equal))
}

// neededOverlap returns the least number of shingles that sets of two sizes must share to reach the threshold.
func neededOverlap(threshold ratio.Ratio, a, b int) int {
	return ratio.Ratio{Num: threshold.Num, Den: threshold.Num + threshold.Den}.Ceil(a + b)
}

// overlap merges two sorted sets. It returns the zero Overlap as soon as they cannot share as many as needed.
func overlap(a, b []uint64, needed int) Overlap {
	spareA, spareB := len(a)-needed, len(b)-needed
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		if a[i] == b[j] {
			i, j, shared = i+1, j+1, shared+1
			continue
		}
		step := 0
		if a[i] < b[j] {
			step = 1
		}
		if i, j = i+step, j+1-step; i-shared > spareA || j-shared > spareB {
			return Overlap{}
		}
	}
	if shared < needed {
		return Overlap{}
	}
	return Overlap{shared, len(a) + len(b) - shared}
}

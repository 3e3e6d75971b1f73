package dedup

import (
	"bytes"
	"math"
	"math/bits"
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
	case s.plan.Tokens.Unit == text.Items:
		return s.items.overlap(s.shingler, [2][]byte{a, b}, s.plan.Method == Weighted)
	default:
		return hashed
	}
}

// An itemTable counts the items of two texts, and tells apart even those whose hashes collide.
type itemTable struct {
	spans []text.Span
	slots []int32 // 0, or 1 more than an index of items
	items []countedItem
}

type countedItem struct {
	item   []byte
	hash   uint64
	counts [2]int
}

// overlap counts an item as often as it occurs if the texts are bags, and else once.
func (t *itemTable) overlap(shingler *text.Shingler, texts [2][]byte, bags bool) (o Overlap) {
	first := shingler.AppendSpans(t.spans[:0], texts[0])
	t.spans, t.items = shingler.AppendSpans(first, texts[1]), t.items[:0]
	t.slots = append(t.slots[:0], make([]int32, 2<<bits.Len(uint(len(t.spans))))...)
	for side, spans := range [2][]text.Span{first, t.spans[len(first):]} {
		for _, span := range spans {
			t.find(texts[side][span.Start:span.End], span.Hash).counts[side]++
		}
	}
	most := 1
	if bags {
		most = math.MaxInt
	}
	for _, c := range t.items {
		o.Shared, o.Union = o.Shared+min(c.counts[0], c.counts[1], most), o.Union+min(max(c.counts[0], c.counts[1]), most)
	}
	return o
}

func (t *itemTable) find(item []byte, hash uint64) *countedItem {
	for at := hash; ; at++ {
		slot := &t.slots[at&uint64(len(t.slots)-1)]
		if *slot == 0 {
			t.items = append(t.items, countedItem{item: item, hash: hash})
			*slot = int32(len(t.items))
		}
		if found := &t.items[*slot-1]; found.hash == hash && bytes.Equal(found.item, item) {
			return found
		}
	}
}

// neededOverlap returns the least number of shingles that sets of two sizes must share to reach the threshold.
func neededOverlap(threshold ratio.Ratio, a, b int) int {
	return ratio.Ratio{Num: threshold.Num, Den: threshold.Num + threshold.Den}.Ceil(a + b)
}

// overlap merges two sorted sets. It returns the zero Overlap as soon as they cannot share as many as needed.
func overlap(a, b []uint64, needed int) Overlap {
	if len(a) >= needed && slices.Equal(a, b) {
		return Overlap{len(a), len(a)}
	}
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

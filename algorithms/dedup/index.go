package dedup

import (
	"iter"
	"math"
	"math/bits"

	"example.com/simjoin/algorithms/ratio"
)

// An index lists documents under tokens. A token has a list for each shape, so that a filter on shapes passes over whole
// lists. Documents are numbered in the order of their adding, and every list is in that order.
type index struct {
	// documents is the number of the document that add lists.
	documents int

	first   tokenTable
	others  map[shapedToken]int32
	headers []header
	// entries holds each list in one piece, with room up to the next power of two.
	entries []int32
}

// A shape is the size of a set and the position of a token in it.
type shape struct{ size, position int32 }

type shapedToken struct {
	token uint64
	shape
}

type header struct {
	shape
	start           int
	length, sibling int32 // the sibling is the token's next list, or 0
}

func (x *index) add(token uint64, s shape) {
	at := x.listFor(token, s)
	h := &x.headers[at]
	if full := h.length&(h.length-1) == 0; full {
		old := x.list(h)
		h.start, x.entries = len(x.entries), extend(x.entries, max(2*len(old), 1))
		copy(x.entries[h.start:], old)
	}
	x.entries[h.start+int(h.length)] = int32(x.documents)
	h.length++
}

// list returns the documents that have one token in one shape.
func (x *index) list(h *header) []int32 { return x.entries[h.start:][:h.length] }

func (x *index) listFor(token uint64, s shape) int32 {
	if x.others == nil {
		x.others, x.headers = map[shapedToken]int32{}, make([]header, 1)
	}
	slot := x.first.insert(token)
	first, fresh := slot.list, int32(len(x.headers))
	switch {
	case first == 0:
		slot.list, x.headers = fresh, push(x.headers, header{shape: s})
		return fresh
	case x.headers[first].shape == s:
		return first
	}
	if other, ok := x.others[shapedToken{token, s}]; ok {
		return other
	}
	x.headers = push(x.headers, header{shape: s, sibling: x.headers[first].sibling})
	x.others[shapedToken{token, s}], x.headers[first].sibling = fresh, fresh
	return fresh
}

// extend adds n elements, and doubles to make room. Growing by quarters, as append does, took a quarter of a large walk's time.
func extend[T any](s []T, n int) []T {
	if len(s)+n > cap(s) {
		s = append(make([]T, 0, 2*len(s)+n), s...)
	}
	return s[:len(s)+n]
}

func push[T any](s []T, last T) []T { return append(extend(s, 1)[:len(s)], last) }

func (x *index) lookUp(token uint64) iter.Seq[*header] {
	return func(yield func(*header) bool) {
		for at := x.first.get(token); at != 0 && yield(&x.headers[at]); at = x.headers[at].sibling {
		}
	}
}

// A prefixIndex finds every set that can reach the threshold with another. With shingles in one order, rarest first,
// similar sets share one of their first few, and its positions bound their overlap (Xiao et al., "Efficient Similarity
// Joins for Near Duplicate Detection", WWW 2008). A template's shingles are common, and so fall outside the prefixes.
type prefixIndex struct {
	index
	threshold ratio.Ratio
	counts    []uint16 // how often shingles occur in a sample, by their low bits
	ordered   []uint64
	rarities  []uint8
	lists     [][]int32
	// last is the latest prefix, and owner its document, which is often the next to be added.
	last  []uint64
	owner *Document
}

func newPrefixIndex(plan Plan, documents []Document) prefixIndex {
	const sampleBytes, mostSampled = 2 << 20, math.MaxUint16
	textBytes := 0
	for i := range documents {
		textBytes += len(documents[i].Text)
	}
	// However long the documents are, a template shows only in a sample of several.
	const fewestSampled = 64
	step := max(min(textBytes/sampleBytes, len(documents)/fewestSampled), len(documents)/mostSampled) + 1
	counts := make([]uint16, 1<<bits.Len(uint(min(textBytes/step, 8*sampleBytes)/2)))
	sketcher := plan.NewSketcher()
	for i := 0; i < len(documents); i += step {
		for _, shingle := range sketcher.set(documents[i].Text) {
			if count := &counts[shingle&uint64(len(counts)-1)]; *count < math.MaxUint16 {
				*count++
			}
		}
	}
	return prefixIndex{threshold: plan.Threshold, counts: counts}
}

// prefix returns the first shingles of a sorted set, ordered by the magnitude of their counts and then by value.
func (x *prefixIndex) prefix(d *sketched) []uint64 {
	if x.owner == d.Document {
		return x.last
	}
	var starts [17]int
	set := d.set
	// Two loops, so that the cache misses of the first overlap.
	x.rarities = x.rarities[:0]
	for _, shingle := range set {
		x.rarities = append(x.rarities, uint8(bits.Len16(x.counts[shingle&uint64(len(x.counts)-1)]/2)))
	}
	for _, rarity := range x.rarities {
		starts[rarity+1]++
	}
	for i := range len(starts) - 1 {
		starts[i+1] += starts[i]
	}
	x.ordered = append(x.ordered[:0], set...)
	for i, rarity := range x.rarities {
		x.ordered[starts[rarity]] = set[i]
		starts[rarity]++
	}
	x.owner, x.last = d.Document, x.ordered[:min(len(set), len(set)-x.threshold.Ceil(len(set))+1)] // a blank reference has no shingles
	x.first.prefetch(x.last)
	return x.last
}

func (x *prefixIndex) addSet(d *sketched) {
	for position, shingle := range x.prefix(d) {
		x.add(shingle, shape{int32(len(d.set)), int32(position)})
	}
	x.documents++
}

// candidates returns lists that hold every set that can match, unless finding and reading them would exceed the budget.
func (x *prefixIndex) candidates(d *sketched, budget int) (lists [][]int32, ok bool) {
	set := d.set
	x.lists = x.lists[:0]
	for position, shingle := range x.prefix(d) {
		for l := range x.lookUp(shingle) {
			budget--
			if neededOverlap(x.threshold, len(set), int(l.size)) <= min(len(set)-position, int(l.size-l.position)) {
				x.lists, budget = append(x.lists, x.list(l)), budget-int(l.length)
			}
			if budget < 0 {
				return nil, false
			}
		}
	}
	return x.lists, true
}

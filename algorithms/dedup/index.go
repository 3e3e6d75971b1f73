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

	first   map[uint64]int32 // a token's first list
	others  map[shapedToken]int32
	headers []header
	entries []entry
}

// A shape is the size of a set and the position of a token in it.
type shape struct{ size, position int32 }

type shapedToken struct {
	token uint64
	shape
}

type header struct {
	shape
	head, tail, length int32
	sibling            int32 // the token's next list, or 0
}

type entry struct{ document, next int32 }

func (x *index) add(token uint64, s shape) {
	at := x.listFor(token, s)
	h, added := &x.headers[at], int32(len(x.entries))
	x.entries = push(x.entries, entry{document: int32(x.documents)})
	if h.length == 0 {
		h.head = added
	} else {
		x.entries[h.tail].next = added
	}
	h.tail, h.length = added, h.length+1
}

func (x *index) listFor(token uint64, s shape) int32 {
	if x.first == nil {
		x.first, x.others, x.headers = map[uint64]int32{}, map[shapedToken]int32{}, make([]header, 1)
	}
	first, fresh := x.first[token], int32(len(x.headers))
	switch {
	case first == 0:
		x.first[token], x.headers = fresh, push(x.headers, header{shape: s})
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

// push is append, except that it doubles. Growing by quarters, as append does, took a quarter of a large walk's time.
func push[T any](s []T, last T) []T {
	if len(s) == cap(s) {
		s = append(make([]T, 0, 2*len(s)+1), s...)
	}
	return append(s, last)
}

// A list is the documents that have one token in one shape. It is valid until the next add.
type list struct {
	*header
	entries *[]entry
}

func (x *index) lookUp(token uint64) iter.Seq[list] {
	return func(yield func(list) bool) {
		for at := x.first[token]; at != 0 && yield(list{&x.headers[at], &x.entries}); at = x.headers[at].sibling {
		}
	}
}

func (l list) all(yield func(document int32) bool) {
	at := l.head
	for range l.length {
		e := (*l.entries)[at]
		if !yield(e.document) {
			return
		}
		at = e.next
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
	lists     []list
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
func (x *prefixIndex) prefix(set []uint64) []uint64 {
	var starts [17]int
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
	return x.ordered[:min(len(set), len(set)-x.threshold.Ceil(len(set))+1)] // a blank reference has no shingles
}

func (x *prefixIndex) addSet(set []uint64) {
	for position, shingle := range x.prefix(set) {
		x.add(shingle, shape{int32(len(set)), int32(position)})
	}
	x.documents++
}

// candidates returns lists that hold every set that can match, unless finding and reading them would exceed the budget.
func (x *prefixIndex) candidates(set []uint64, budget int) (lists []list, ok bool) {
	x.lists = x.lists[:0]
	for position, shingle := range x.prefix(set) {
		for l := range x.lookUp(shingle) {
			budget--
			if neededOverlap(x.threshold, len(set), int(l.size)) <= min(len(set)-position, int(l.size-l.position)) {
				x.lists, budget = append(x.lists, l), budget-int(l.length)
			}
			if budget < 0 {
				return nil, false
			}
		}
	}
	return x.lists, true
}

package passages

import (
	"slices"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/keyset"
	"example.com/simjoin/internal/scratch"
)

// Winnowing is from Schleimer, Wilkerson and Aiken, "Winnowing: local algorithms for document fingerprinting". Each
// window is represented by the least hash among its k-grams. Neighbouring windows mostly agree on it, so a text has about
// 2/(w+1) anchors a word, where w is the number of k-grams in a window.
//
// That alone is not enough here. A stock phrase may be the least k-gram of thousands of different windows: to pair them
// all takes quadratic time, and to drop it loses runs. So a first pass finds such common k-grams, and each window that
// would choose one is represented by the hash of all its words.

// An Anchor stands for some consecutive windows, or for one short run.
type Anchor struct {
	Key uint64
	// Span is the words of those windows, and At the first of the words that Key is a hash of.
	Span
	At uint32
}

// Common is a set of k-grams that are too frequent to be anchors. The zero value is empty.
type Common struct{ set keyset.Set }

// NewCommon takes the keys that [Holders.Common] found.
func NewCommon(keys []uint64) *Common {
	c := &Common{}
	c.set.Reset(4 * len(keys)) // nearly every search is a miss, which is quick in a sparse table
	for _, key := range keys {
		c.set.Add(key)
	}
	return c
}

// A Winnower picks anchors. Each goroutine needs its own.
type Winnower struct {
	rule                Rule
	common              *Common
	gram, window, short gramHash

	prefixes, least []uint64
	firsts          []uint32
	anchors         []Anchor
}

// NewWinnower returns a winnower for a valid rule.
func NewWinnower(rule Rule, common *Common) *Winnower {
	return &Winnower{rule: rule, common: common, gram: newGramHash(rule.gramWords()), window: newGramHash(rule.MinWords), short: newGramHash(shortRun)}
}

const base = 0x9e3779b97f4a7c15

// A gramHash gives the polynomial hash of any so many words, from the hashes of the text's prefixes.
type gramHash struct {
	words uint32
	power uint64
}

func newGramHash(words int) gramHash {
	h := gramHash{uint32(words), 1}
	for range words {
		h.power *= base
	}
	return h
}

func (h gramHash) at(prefixes []uint64, i uint32) uint64 {
	return prefixes[i+h.words] - prefixes[i]*h.power
}

// whole returns the anchor of exactly the words from i. Its key differs from that of a k-gram with the same words.
func (h gramHash) whole(prefixes []uint64, i uint32) Anchor {
	return Anchor{text.Mix(^h.at(prefixes, i)), Span{i, i + h.words}, i}
}

// Anchors returns those of the windows of some words in order, and then those of their short runs if the rule is sensitive.
// They are valid until the next call.
func (w *Winnower) Anchors(words []uint64) []Anchor {
	w.anchors = slices.Grow(w.anchors[:0], int(1.1*w.rule.AnchorsPerWord()*float64(len(words))))
	w.prefixes = scratch.Resize(w.prefixes, len(words)+1)
	prefixes, sum := w.prefixes, uint64(0)
	for i, word := range words {
		prefixes[i], sum = sum, sum*base+word
	}
	prefixes[len(words)] = sum
	if len(words) >= w.rule.MinWords {
		w.winnow()
	}
	if w.rule.seeksShortRuns() {
		for i := range len(words) - shortRun + 1 {
			w.anchors = append(w.anchors, w.short.whole(prefixes, uint32(i)))
		}
	}
	return w.anchors
}

func (w *Winnower) winnow() {
	least := w.slideMinimum()
	w.firsts = scratch.Resize(w.firsts, len(least)+1)
	firsts, count, previous := w.firsts, 0, ^least[0]
	for i, choice := range least {
		firsts[count] = uint32(i)
		if choice != previous {
			count++
		}
		previous = choice
	}
	firsts[count] = uint32(len(least))

	for i, first := range firsts[:count] {
		at, end := uint32(least[first]), firsts[i+1]
		if key := text.Mix(w.gram.at(w.prefixes, at)); w.common.set.Find(key) < 0 {
			w.anchors = append(w.anchors, Anchor{key, Span{first, end - 1 + w.window.words}, at})
			continue
		}
		for ; first < end; first++ {
			w.anchors = append(w.anchors, w.window.whole(w.prefixes, first))
		}
	}
}

// slideMinimum returns, for each window, the high half of its least k-gram above that k-gram's position. It doubles the
// width of the minimum at each pass, which unlike a queue has no branch to mispredict.
func (w *Winnower) slideMinimum() []uint64 {
	ends, power := w.prefixes[w.gram.words:], w.gram.power
	w.least = scratch.Resize(w.least, len(ends))
	least, starts := w.least[:len(ends)], w.prefixes[:len(ends)]
	for i, end := range ends {
		least[i] = (end-starts[i]*power)>>32<<32 | uint64(i)
	}
	for width, goal := 1, int(w.window.words-w.gram.words)+1; width < goal; {
		step := min(width, goal-width)
		ahead := least[step:]
		least, width = least[:len(ahead)], width+step
		for i, other := range ahead {
			least[i] = min(least[i], other)
		}
	}
	return least
}

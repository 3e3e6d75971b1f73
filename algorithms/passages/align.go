package passages

import (
	"cmp"
	"math/bits"
	"slices"

	"example.com/simjoin/internal/keyset"
	"example.com/simjoin/internal/scratch"
)

// An Aligner finds the passages that excerpts share with the sources of one shard. Each goroutine needs its own.
type Aligner struct {
	directory *Directory
	// across says that the sources are another collection. Otherwise only those before a document count.
	across   bool
	winnower *Winnower

	// The words of all sources are laid end to end.
	sources []source
	words   []uint64
	chars   []Span
	index   groups[hit]

	query Document
	// clock counts the words of earlier queries, so that what they left in diagonals needs no clearing.
	clock uint64
	// diagonals has the last run on each diagonal, modulo a size at which two that are both in use cannot meet.
	diagonals []diagonal
	met       []uint32 // the sources that have runs or repeats
	coverage
	chainer
	pair Pair
}

type source struct {
	Name
	Span // among the aligner's words
	// What it shares with the query.
	runs    []run
	repeats []repeat
	crowded []uint32 // where the query has crowded windows, in order
}

// A hit is an anchor of a source. Repeats counts the source's hits with the same key, from this one on.
type hit struct {
	source, at, repeats uint32
	crowded             bool
}

type diagonal struct{ start, end uint64 }

// An excerpt is a part of the query's words, whose positions in the whole text are greater by shift.
type excerpt struct {
	Span
	shift uint32
}

// A run starts at query in the whole text of the query, at local in its excerpts, and at source in the aligner's words.
type run struct{ query, local, source, words uint32 }

// NewAligner returns an aligner with no sources. Across says that they will be references, and not earlier documents.
func NewAligner(d *Directory, across bool) *Aligner {
	return &Aligner{directory: d, across: across, winnower: NewWinnower(d.Rule, d.Common), chainer: chainer{rule: d.Rule}}
}

// Load replaces the sources with some encoded documents, which it reorders and refers to.
func (a *Aligner) Load(documents [][]byte) {
	slices.SortFunc(documents, func(x, y []byte) int { return cmp.Compare(NameOf(x).Place, NameOf(y).Place) })
	a.sources, a.words, a.chars = scratch.Resize(a.sources, len(documents)), a.words[:0], a.chars[:0]
	d := &a.query
	for i, row := range documents {
		d.Decode(row)
		start := uint32(len(a.words))
		a.words, a.chars = append(a.words, d.Words...), append(a.chars, d.chars...)
		a.sources[i].Name, a.sources[i].Span = d.Name, Span{start, uint32(len(a.words))}
		for _, anchor := range a.winnower.Anchors(d.Words) {
			if crowd := a.directory.crowd(anchor); crowd == nil || !crowd.Short && crowd.Earliest == d.Place {
				a.index.put(anchor.Key, hit{uint32(i), start + anchor.At, 1, crowd != nil})
			}
		}
	}
	a.index.build()
	for n := range a.index.Keys {
		for hits, i := a.index.group(n), len(a.index.group(n))-2; i >= 0; i-- {
			if hits[i].source == hits[i+1].source {
				hits[i].repeats += hits[i+1].repeats
			}
		}
	}
	a.diagonals = scratch.Resize(a.diagonals, 1<<bits.Len(uint(len(a.words))))
}

// Align takes the excerpts of one document, and passes on each source that shares passages with it.
// A pair is valid only during the call.
func (a *Aligner) Align(row []byte, found func(*Pair)) {
	a.query.Decode(row)
	eligible := len(a.sources)
	if !a.across {
		eligible, _ = slices.BinarySearchFunc(a.sources, a.query.Place, func(s source, place uint64) int { return cmp.Compare(s.Place, place) })
	}
	var e excerpt
	for _, whole := range a.query.excerpts {
		e = excerpt{Span{e.End, e.End + uint32(whole.Len())}, whole.Start - e.End}
		a.search(e, uint32(eligible))
	}
	a.clock += uint64(e.End)

	for _, i := range a.met {
		s := &a.sources[i]
		a.coverRepeats(s)
		if a.describe(s, a.chain(s.runs)); len(a.pair.Passages) > 0 {
			found(&a.pair)
		}
		s.runs, s.repeats, s.crowded = s.runs[:0], s.repeats[:0], s.crowded[:0]
	}
	a.met = a.met[:0]
}

// search finds the runs of an excerpt in the first so many sources.
func (a *Aligner) search(e excerpt, eligible uint32) {
	anchors := a.winnower.Anchors(a.query.Words[e.Start:e.End])
	for _, anchor := range anchors[:min(len(anchors), keyset.Ahead)] {
		a.index.Prefetch(anchor.Key)
	}
	for i, anchor := range anchors {
		if i+keyset.Ahead < len(anchors) {
			a.index.Prefetch(anchors[i+keyset.Ahead].Key)
		}
		n := a.index.Find(anchor.Key)
		if n < 0 {
			continue
		}
		anchor.Start, anchor.End, anchor.At = anchor.Start+e.Start, anchor.End+e.Start, anchor.At+e.Start
		now := a.clock + uint64(anchor.At)
		for hits := a.index.group(n); len(hits) > 0 && hits[0].source < eligible; {
			h := hits[0]
			if h.crowded {
				s := a.meet(h.source)
				s.crowded = append(s.crowded, anchor.At)
			}
			if h.repeats > MaxRepeats {
				s := a.meet(h.source)
				s.repeats, hits = append(s.repeats, repeat{anchor, e, hits[:h.repeats]}), hits[h.repeats:]
				continue
			}
			hits = hits[1:]
			last := &a.diagonals[(h.at-anchor.At)&uint32(len(a.diagonals)-1)]
			if now < last.end && now >= last.start {
				continue
			}
			if r, ok := a.extend(anchor, e, h); ok {
				s := a.meet(h.source)
				s.runs, *last = append(s.runs, r), diagonal{a.clock + uint64(r.local), a.clock + uint64(r.local+r.words)}
			}
		}
	}
}

func (a *Aligner) meet(i uint32) *source {
	s := &a.sources[i]
	if len(s.runs)+len(s.repeats)+len(s.crowded) == 0 {
		a.met = append(a.met, i)
	}
	return s
}

// extend returns the run through an anchor and a hit, if it holds one of the anchor's windows.
func (a *Aligner) extend(anchor Anchor, e excerpt, h hit) (run, bool) {
	query, within := a.query.Words, a.sources[h.source].Span
	before, after := a.words[within.Start:h.at], a.words[h.at:within.End]
	back, on := commonSuffix(query[anchor.Start:anchor.At], before), commonPrefix(query[anchor.At:anchor.End], after)
	if int(back+on) < min(anchor.Len(), a.rule.MinWords) {
		return run{}, false
	}
	back, on = commonSuffix(query[e.Start:anchor.At], before), commonPrefix(query[anchor.At:e.End], after)
	return run{anchor.At - back + e.shift, anchor.At - back, h.at - back, back + on}, true
}

func commonPrefix(x, y []uint64) uint32 {
	n := 0
	for n < len(x) && n < len(y) && x[n] == y[n] {
		n++
	}
	return uint32(n)
}

func commonSuffix(x, y []uint64) uint32 {
	i, j := len(x)-1, len(y)-1
	for i >= 0 && j >= 0 && x[i] == y[j] {
		i, j = i-1, j-1
	}
	return uint32(len(x) - 1 - i)
}

// describe turns chains into a.pair.
func (a *Aligner) describe(s *source, chains []chain) {
	p := &a.pair
	p.Left, p.Right, p.Passages = a.query.Name, s.Name, p.Passages[:0]
	if !a.across {
		p.Left, p.Right = p.Right, p.Left
	}
	for _, c := range chains {
		next, _ := slices.BinarySearch(s.crowded, c.local.Start)
		passage := Passage{
			Left: charsOf(a.query.chars, c.local), Right: charsOf(a.chars, c.source),
			Matched: c.matchedWords(), Words: uint32(max(c.query.Len(), c.source.Len())),
			Crowded: next < len(s.crowded) && int(s.crowded[next])+a.rule.MinWords <= int(c.local.End),
		}
		if !a.across {
			passage.Left, passage.Right = passage.Right, passage.Left
		}
		p.Passages = append(p.Passages, passage)
	}
}

func charsOf(chars []Span, words Span) Span {
	return Span{chars[words.Start].Start, chars[words.End-1].End}
}

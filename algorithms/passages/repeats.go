package passages

import (
	"cmp"
	"slices"

	"example.com/simjoin/internal/scratch"
)

// A repeat is an anchor of the query that one source holds more than [MaxRepeats] times. Since common k-grams are no
// anchors, it is exactly one window or short run.
type repeat struct {
	anchor  Anchor
	excerpt excerpt
	hits    []hit
}

// A coverage knows how far the runs of one pair of documents reach, from each word on. Between pairs, it is all zeros.
type coverage struct {
	queryReach, sourceReach []uint32
	// done has the first hit of each repeat whose hits are all covered.
	done map[*hit]bool
}

// coverRepeats adds runs until each occurrence of a repeat, in either document, lies in one. To pair each with each would
// take quadratic time on, say, two long rows of zeros.
func (a *Aligner) coverRepeats(s *source) {
	if len(s.repeats) == 0 {
		return
	}
	a.queryReach, a.sourceReach, a.done = scratch.Resize(a.queryReach, len(a.query.Words)), scratch.Resize(a.sourceReach, s.Len()), map[*hit]bool{}
	defer a.uncover(s)
	for _, r := range s.runs {
		a.cover(s, r)
	}
	// Windows and short runs were met in an order that depends on how the excerpts were cut, and the result must not.
	slices.SortFunc(s.repeats, func(x, y repeat) int {
		return cmp.Or(cmp.Compare(x.anchor.Start, y.anchor.Start), cmp.Compare(y.anchor.End, x.anchor.End))
	})
	for _, repeat := range s.repeats {
		pair := func(h hit) {
			if r, ok := a.extend(repeat.anchor, repeat.excerpt, h); ok {
				s.runs = append(s.runs, r)
				a.cover(s, r)
			}
		}
		if first := &repeat.hits[0]; !a.done[first] {
			a.done[first] = true
			for _, h := range repeat.hits {
				if at := h.at - s.Start; a.sourceReach[at] < at+uint32(repeat.anchor.Len()) {
					pair(h)
				}
			}
		}
		if a.queryReach[repeat.anchor.At] < repeat.anchor.End {
			pair(repeat.hits[0])
		}
	}
}

func (c *coverage) cover(s *source, r run) {
	raise(c.queryReach, r.local, r.local+r.words)
	raise(c.sourceReach, r.source-s.Start, r.source-s.Start+r.words)
}

// uncover clears only what was set, since a long document may meet many short ones.
func (c *coverage) uncover(s *source) {
	for _, r := range s.runs {
		clear(c.queryReach[r.local:][:r.words])
		clear(c.sourceReach[r.source-s.Start:][:r.words])
	}
}

// raise stops at the first word that already reaches as far, since the run that covers it covers the rest too.
func raise(reach []uint32, start, end uint32) {
	for i := start; i < end && reach[i] < end; i++ {
		reach[i] = end
	}
}

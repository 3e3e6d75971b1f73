package passages

import (
	"cmp"
	"slices"
)

// nearGap is the most words between two runs of one passage, in either document: about a clause.
const nearGap = 12

// A sensitive rule chains runs of shortRun words or more across sensitiveGap words, and reports a chain with no long run
// if it matches chainWords. They were tuned on the odd-numbered pairs of the PAN 2013 training corpus, where runs of four
// stop at an F1 just under 0.80 on random edits, and runs of three reach 0.84 with no more false alarms.
const shortRun, sensitiveGap, chainWords = 3, 40, 16

// A chain is runs that lie close together. Its spans are in the terms of a [run].
type chain struct {
	query, local, source Span
	// matched counts the words of the query that are in some run, and longest those of the longest run.
	matched, longest uint32
}

func chainOf(r run) chain {
	span := func(start uint32) Span { return Span{start, start + r.words} }
	return chain{span(r.query), span(r.local), span(r.source), r.words, r.words}
}

func (c *chain) matchedWords() uint32 { return min(c.matched, uint32(c.source.Len())) }

func (c *chain) contains(inner *chain) bool {
	return c.query.contains(inner.query) && c.source.contains(inner.source)
}

// stutters reports whether next is the same words of one document, a little further on in the other. Twelve zeros would
// otherwise make a passage with each position in a long row of them.
func (c *chain) stutters(next *chain) bool {
	return c.query.contains(next.query) && c.source.overlaps(next.source) || c.source.contains(next.source) && c.query.overlaps(next.query)
}

// gap is the number of words between two spans, or 0 if they overlap.
func gap(a, b Span) uint32 { return max(a.Start, b.Start, min(a.End, b.End)) - min(a.End, b.End) }

// A chainer joins the runs of one pair of documents.
type chainer struct {
	rule   Rule
	chains []chain
	open   []int // the chains that a later run could still join
}

// chain returns the passages that some runs make, which are valid until the next call. It reorders the runs.
func (c *chainer) chain(runs []run) []chain {
	slices.SortFunc(runs, func(a, b run) int {
		return cmp.Or(cmp.Compare(a.query, b.query), cmp.Compare(b.words, a.words), cmp.Compare(a.source, b.source))
	})
	reach := uint32(nearGap)
	if c.rule.Sensitive {
		reach = sensitiveGap
	}
	c.chains, c.open = c.chains[:0], c.open[:0]
	for _, r := range slices.Compact(runs) {
		c.open = slices.DeleteFunc(c.open, func(i int) bool { return c.chains[i].query.End+reach < r.query })
		c.add(chainOf(r), reach)
	}
	c.chains = slices.DeleteFunc(c.chains, func(ch chain) bool {
		return int(ch.longest) < c.rule.MinWords && int(ch.matchedWords()) < max(chainWords, c.rule.MinWords)
	})
	return c.dropNested()
}

// add joins one run to the nearest chain that it may join, or starts a chain with it.
func (c *chainer) add(next chain, reach uint32) {
	var nearest *chain
	for _, i := range c.open {
		ch := &c.chains[i]
		if ch.contains(&next) {
			ch.longest = max(ch.longest, next.longest)
			return
		}
		// Rewording moves phrases about, but long runs that have changed places are separate passages.
		follows := next.query.End > ch.query.End && next.source.End > ch.source.End && next.source.Start > ch.source.Start
		if distance := max(gap(ch.query, next.query), gap(ch.source, next.source)); distance <= reach && (follows || ch.stutters(&next) || int(next.longest) < c.rule.MinWords) {
			if nearest == nil || distance < reach {
				nearest, reach = ch, distance
			}
		}
	}
	if nearest == nil {
		c.chains = c.start(c.chains, next)
		return
	}
	*nearest = chain{
		nearest.query.hull(next.query), nearest.local.hull(next.local), nearest.source.hull(next.source),
		nearest.matched + max(next.query.End, nearest.query.End) - max(next.query.Start, nearest.query.End), max(nearest.longest, next.longest),
	}
}

// start appends a chain and opens it. A phrase that a source repeats very often would open as many chains, each to be
// tried with every run, so past a bound the one that ends first is closed. No run is lost by that.
func (c *chainer) start(chains []chain, next chain) []chain {
	const mostOpen = 64
	if len(c.open) == mostOpen {
		first := slices.MinFunc(c.open, func(a, b int) int { return cmp.Compare(chains[a].query.End, chains[b].query.End) })
		c.open = slices.DeleteFunc(c.open, func(i int) bool { return i == first })
	}
	c.open = append(c.open, len(chains))
	return append(chains, next)
}

// dropNested removes the chains that lie inside an earlier one in both documents.
func (c *chainer) dropNested() []chain {
	kept := c.chains[:0]
	c.open = c.open[:0]
	for _, ch := range c.chains {
		c.open = slices.DeleteFunc(c.open, func(i int) bool { return kept[i].query.End <= ch.query.Start })
		if !slices.ContainsFunc(c.open, func(i int) bool { return kept[i].contains(&ch) }) {
			kept = c.start(kept, ch)
		}
	}
	return kept
}

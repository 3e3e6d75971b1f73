package josie

import (
	"math"
	"slices"
)

// A Match is a set, and how many values it shares with the query.
type Match struct{ Set, Overlap int }

// A Goal says which sets are wanted.
type Goal struct {
	// Top keeps only that many, of the largest overlaps. Ties go to the lower number. Default: all.
	Top int
	// Least is the smallest overlap of interest. Default: 1.
	Least int
	// Rivals are the overlaps of at most Top matches found elsewhere. They take up places, but lose every tie.
	Rivals []int
	// The sets from SkipFrom up to SkipTo are left out.
	SkipFrom, SkipTo int
}

// search is the state of one search.
type search struct {
	next       int     // the first term that has not been read
	tallies    []tally // by set; all zero between searches
	candidates []candidate
	met        []uint32 // scratch for the sets that a batch of lists adds
	settled    []uint32
	results    best
	promising  best
	projected  best
	work       Work
}

// Work counts what a search has read.
type Work struct{ Postings, Sets int }

// Work returns what the last search read.
func (s *Searcher) Work() Work { return s.work }

// A tally is a set's matches so far, above the 16 bits that say how many of its values follow the last of them.
type tally uint64

// settled marks a set that needs no counting. Adding to it does no harm, since the set is not a candidate.
const settled tally = 1 << 63

func (t tally) matches() uint32 { return uint32(t >> 16) }

func (t tally) left() uint32 {
	if uint16(t) == manyLeft {
		return math.MaxInt32
	}
	return uint32(uint16(t))
}

// bound is the position filter: the largest overlap that is possible while so many of the query's values remain.
func (t tally) bound(remaining uint32) uint32 { return t.matches() + min(t.left(), remaining) }

type candidate struct {
	set uint32
	// since is how many of the query's values remained before the batch of lists in which the set was met.
	since uint32
}

// Search returns the sets that meet the goal, best first.
func (s *Searcher) Search(goal Goal) []Match {
	s.begin(goal)
	for s.next < s.end() && (s.inPrefix(s.next) || len(s.candidates) > 0) {
		s.readLists(s.batchEnd())
		if s.next < s.end() {
			s.weigh()
		}
	}
	return s.finish()
}

// ReadAll gives the answer of Search by reading all of the query's posting lists. It is the baseline of benchmarks.
func (s *Searcher) ReadAll(goal Goal) []Match {
	s.begin(goal)
	tallies, met, n := s.tallies, s.met, 0
	for _, t := range s.terms[:s.end()] {
		for _, set := range s.index.postings.Slice(int(t.from), int(t.to)) {
			old := tallies[set]
			tallies[set], met[n] = old+tally(t.weight)<<16, set
			n += oneIf(old == 0)
		}
	}
	for _, set := range met[:n] {
		s.collect(set)
	}
	s.work.Postings = int(s.terms[0].postings)
	return s.finish()
}

func (s *Searcher) begin(goal Goal) {
	s.tallies, s.met = zeroes(s.tallies, s.index.sets()), zeroes(s.met, s.index.sets()+1)
	s.next, s.work = 0, Work{}
	s.results.reset(goal.Top, scoreOf(uint32(max(goal.Least, 1)), noSet)-1)
	for _, overlap := range goal.Rivals {
		s.results.offer(scoreOf(uint32(overlap), noSet))
	}
	for set := goal.SkipFrom; set < goal.SkipTo; set++ {
		s.settle(uint32(set))
	}
}

func (s *Searcher) settle(set uint32) { s.tallies[set], s.settled = settled, append(s.settled, set) }

// collect takes the tally of a set for its overlap.
func (s *Searcher) collect(set uint32) {
	s.results.offer(scoreOf(s.tallies[set].matches(), set))
	s.tallies[set] = 0
}

func (s *Searcher) finish() []Match {
	for _, c := range s.candidates {
		s.collect(c.set)
	}
	for _, set := range s.settled {
		s.tallies[set] = 0
	}
	s.candidates, s.settled = s.candidates[:0], s.settled[:0]
	slices.Sort(s.results.scores)
	matches := make([]Match, 0, len(s.results.scores))
	for _, score := range slices.Backward(s.results.scores) {
		if score.set() != noSet {
			matches = append(matches, Match{int(score.set()), int(score.overlap())})
		}
	}
	return matches
}

// inPrefix is the prefix filter: it reports whether a set that is first met in a term's list could still be wanted.
func (s *Searcher) inPrefix(term int) bool { return scoreOf(s.terms[term].values, 0) > s.results.bar }

// readLists reads the terms up to end.
func (s *Searcher) readLists(end int) {
	since, met := s.terms[s.next].values, 0
	for ; s.next < end; s.next++ {
		t := &s.terms[s.next]
		sets, left := s.index.postings.Slice(int(t.from), int(t.to)), s.index.left.Slice(int(t.from), int(t.to))
		// A set that is turned away, or dropped, fails this test in every later list too.
		needed := uint32(manyLeft + 1)
		if least := s.results.least(); s.inPrefix(s.next) {
			needed = min(least-min(least, t.weight), manyLeft)
		}
		met += count(s.tallies, s.met[met:], sets, left, t.weight, needed)
		s.work.Postings += len(sets)
	}
	for _, set := range s.met[:met] {
		s.candidates = append(s.candidates, candidate{set, since})
	}
}

// count adds a list to the tallies. A set that has none gets one if it has the needed number of values left, and is
// then written to met. Count returns how many were. It has no branches, since these could not be predicted.
func count(tallies []tally, met, sets []uint32, left []uint16, weight, needed uint32) (n int) {
	left = left[:len(sets)]
	for i, set := range sets {
		old := tallies[set]
		known, fit := oneIf(old != 0), oneIf(uint32(left[i]) >= needed)
		tallies[set] = (old&^manyLeft + tally(weight)<<16 + tally(left[i])) & -tally(known|fit)
		met[n] = set
		n += fit &^ known
	}
	return n
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// readSet finds the exact overlap of a candidate, unless the position filter has ruled it out.
func (s *Searcher) readSet(set uint32) {
	if t := s.tallies[set]; t < settled && scoreOf(t.bound(s.terms[s.next].values), set) > s.results.bar {
		lists := s.index.listsOf(set)
		lists = lists[len(lists)-min(len(lists), int(t.left())):]
		s.results.offer(scoreOf(t.matches()+s.overlapFrom(s.next, lists), set))
		s.work.Sets++
		s.settle(set)
	}
}

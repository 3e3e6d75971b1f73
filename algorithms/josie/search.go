package josie

import (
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
	tallies
	next    int      // the first term that has not been read
	read    []uint32 // the candidates that have been read since the last sifting
	results best
	// promising and projected are the best estimates, and the results that they would make.
	promising, projected best
	work                 Work
}

// Work counts what a search has read.
type Work struct{ Postings, Sets int }

// Work returns what the last search read.
func (s *Searcher) Work() Work { return s.work }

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
	s.work.Postings = int(s.terms[0].postings)
	counts := s.counts[:s.index.sets()]
	if s.work.Postings < len(counts)/4 {
		for _, t := range s.terms[:s.end()] {
			s.meet(s.list(t), 0, t.weight, 0)
		}
		return s.finish()
	}
	// With so many postings, it is quicker to look at every count afterwards than to note which are in use.
	clear(counts)
	for _, t := range s.terms[:s.end()] {
		for _, p := range s.list(t) {
			counts[p.set()] += t.weight
		}
	}
	clear(counts[goal.SkipFrom:goal.SkipTo])
	for set, count := range slices.Backward(counts) {
		s.results.offer(scoreOf(count, uint32(set)))
	}
	return s.finish()
}

func (s *Searcher) list(t term) []posting { return s.index.postings.Slice(int(t.from), int(t.to)) }

func (s *Searcher) begin(goal Goal) {
	s.reset(s.index.sets(), s.terms[0].values)
	s.next, s.candidates, s.read, s.work = 0, s.candidates[:0], s.read[:0], Work{}
	s.results.reset(goal.Top, scoreOf(uint32(max(goal.Least, 1)), noSet)-1)
	for _, overlap := range goal.Rivals {
		s.results.offer(scoreOf(uint32(overlap), noSet))
	}
	for set := goal.SkipFrom; set < goal.SkipTo; set++ {
		s.exclude(set)
	}
}

// finish takes the counts of any candidates for their overlaps, since all lists have then been read.
func (s *Searcher) finish() []Match {
	for _, set := range s.candidates {
		s.results.offer(scoreOf(s.matches(set), set))
	}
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

// readLists reads the terms up to end. It starts on a few lists at once, so that their cache misses overlap.
func (s *Searcher) readLists(end int) {
	const group = 32
	var lists [group][]posting
	least := s.results.least()
	// A list is read only as far as its sets are large enough. The counts of the rest fall short, but they cannot win.
	first := s.index.firstOfSize(least)
	if int(first) == s.index.sets() {
		s.next, s.candidates = s.end(), s.candidates[:0]
		return
	}
	for terms := range slices.Chunk(s.terms[s.next:end], group) {
		for i, t := range terms {
			lists[i] = s.list(t)
		}
		for _, list := range lists[:len(terms)] {
			touch(list[0])
			touch(list[min(len(list)-1, 16)])
		}
		for i, t := range terms {
			if s.inPrefix(s.next) {
				s.work.Postings += s.meet(lists[i], posting(first<<8), t.weight, codeOf(least-min(least, t.weight)))
			} else {
				s.work.Postings += s.add(lists[i], posting(first<<8), t.weight)
			}
			s.next++
		}
	}
}

// readSet finds the exact overlap of a candidate, unless the position filter has ruled it out. The set is then left with
// a bound of 0 for the next sifting.
func (s *Searcher) readSet(set uint32) {
	if scoreOf(s.bound(set, s.terms[s.next].values), set) > s.results.bar {
		lists := s.index.listsOf(set)
		lists = lists[len(lists)-min(len(lists), int(s.left(set))):]
		s.results.offer(scoreOf(s.matches(set)+s.overlapFrom(s.next, lists), set))
		s.work.Sets++
		s.counts[set], s.lefts[set], s.read = s.base, 0, append(s.read, set)
	}
}

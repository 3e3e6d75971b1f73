package josie

import (
	"slices"
	"sync/atomic"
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
	// Floor, unless nil, is shared with the searches of other indexes that run meanwhile, for the same Top places.
	// A match below it may be left out.
	Floor *Floor
	// The sets from SkipFrom up to SkipTo are left out.
	SkipFrom, SkipTo int
}

func (g *Goal) skips(set int) bool { return set >= g.SkipFrom && set < g.SkipTo }

// A Floor is an overlap that the best matches of several searches are known to reach. The zero value is ready.
type Floor struct{ overlap atomic.Uint32 }

// exchange offers an overlap, and returns the highest that has been offered.
func (f *Floor) exchange(overlap uint32) uint32 {
	for f != nil {
		if known := f.overlap.Load(); known >= overlap || f.overlap.CompareAndSwap(known, overlap) {
			return max(known, overlap)
		}
	}
	return overlap
}

// search is the state of one search.
type search struct {
	tallies
	next    int      // the first term that has not been read
	fetched int      // the first term that has not been prefetched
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
	if s.terms[0].postings < fewPostings {
		return s.ReadAll(goal)
	}
	return s.filter(goal)
}

func (s *Searcher) filter(goal Goal) []Match {
	s.begin(goal)
	s.results.raise(goal.Floor.exchange(s.glance(goal)))
	for s.next < s.end() && (s.inPrefix(s.next) || len(s.candidates) > 0) {
		s.readLists(s.batchEnd())
		if s.next < s.end() {
			s.results.raise(goal.Floor.exchange(0))
			s.weigh()
			goal.Floor.exchange(s.results.bar.overlap())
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

// Verify is Search among the given sets, which it reads whole.
func (s *Searcher) Verify(sets []int, goal Goal) []Match {
	s.begin(goal)
	for _, set := range sets {
		if !goal.skips(set) {
			s.results.offer(scoreOf(s.overlapFrom(0, s.index.listsOf(uint32(set), MaxValues)), uint32(set)))
			s.work.Sets++
		}
	}
	return s.finish()
}

func (s *Searcher) list(t term) []posting { return s.index.postings.Slice(int(t.from), int(t.to)) }

func (s *Searcher) begin(goal Goal) {
	s.reset(s.index.sets(), s.terms[0].values)
	s.next, s.fetched, s.candidates, s.read, s.work = 0, 0, s.candidates[:0], s.read[:0], Work{}
	s.results.reset(goal.Top, 0)
	s.results.raise(uint32(goal.Least))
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

// glance returns an overlap that Top sets are sure to reach, from the commonest values of the largest sets. Until there
// is some bar, every small set of every list would become a candidate.
func (s *Searcher) glance(goal Goal) uint32 {
	depth := glanceDepth * s.end()
	if goal.Top == 0 || len(goal.Rivals) == goal.Top || float32(goal.Top)*(setCost+float32(depth)*entryCost) > s.listsCost(0, s.end())/glanceShare {
		return 0
	}
	least, wanted := s.terms[0].values, goal.Top
	for set := s.index.sets() - 1; set >= 0 && least > 0; set-- {
		if goal.skips(set) {
			continue
		}
		lists := s.index.listsOf(uint32(set), depth)
		if least, wanted = min(least, s.overlapFrom(0, lists)), wanted-1; wanted == 0 {
			return least
		}
	}
	return 0
}

// inPrefix is the prefix filter: it reports whether a set that is first met in a term's list could still be wanted.
func (s *Searcher) inPrefix(term int) bool { return scoreOf(s.terms[term].values, 0) > s.results.bar }

// readLists reads the terms up to end.
func (s *Searcher) readLists(end int) {
	const ahead, mostAhead = 12, 512 // how many lists are on their way from memory, and how many postings of each
	least := s.results.least()
	// A list is read only as far as its sets are large enough. The counts of the rest fall short, but they cannot win.
	first := s.index.firstOfSize(least)
	if int(first) == s.index.sets() {
		s.next, s.candidates = s.end(), s.candidates[:0]
		return
	}
	for read := 16; s.next < end; s.next++ {
		for ; s.fetched < min(s.next+ahead, s.end()); s.fetched++ {
			t := s.terms[s.fetched]
			s.index.postings.Prefetch(int(t.from), min(int(t.to), int(t.from)+min(read+read/4+16, mostAhead)))
		}
		if t := s.terms[s.next]; s.inPrefix(s.next) {
			read = s.meet(s.list(t), posting(first<<8), t.weight, codeOf(least-min(least, t.weight)))
		} else {
			read = s.add(s.list(t), posting(first<<8), t.weight)
		}
		s.work.Postings += read
	}
}

// readSet finds the exact overlap of a candidate, unless the position filter has ruled it out. The set is then left with
// a bound of 0 for the next sifting.
func (s *Searcher) readSet(set uint32) {
	if scoreOf(s.bound(set, s.terms[s.next].values), set) > s.results.bar {
		lists := s.index.listsOf(set, int(s.left(set)))
		s.results.offer(scoreOf(s.matches(set)+s.overlapFrom(s.next, lists), set))
		s.work.Sets++
		s.counts[set], s.lefts[set], s.read = s.base, 0, append(s.read, set)
	}
}

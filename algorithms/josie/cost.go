package josie

import (
	"slices"
	"sort"
)

// The cost model affects the speed and never the answer. Its unit is the time to read one posting. The costs of lists
// and sets are from BenchmarkCosts, for an index that is in memory but not in the cache; the last two are estimates.
const (
	listCost           = 35       // to start on a list
	setCost, entryCost = 220, 0.4 // to read a set: once, and for each of its lists that is scanned
	probeCost          = 40       // to look for one list in a set, in place of scanning
	weighCost          = 5        // to weigh one candidate
)

// fewPostings are all read: on the FiveThirtyEight lake, the filters lose up to 40% on queries with fewer.
const fewPostings = 1 << 16

// These were the fastest of those tried on the generated lake of the benchmarks.
const (
	// optimism allows for the later lists being longer, so that a set's matches come faster than they have so far.
	optimism = 4
	// eagerness is how many times the cost of the next batch may be spent on sets in order to raise the bar.
	eagerness = 3
	// A glance reads glanceDepth of a set's lists for each term, if that costs at most one glanceShare-th of reading all lists.
	glanceDepth, glanceShare = 3, 16
)

// listsCost is the cost of reading the terms from one up to another.
func (s *Searcher) listsCost(from, to int) float32 {
	return float32(to-from)*listCost + float32(s.terms[from].postings-s.terms[to].postings)
}

// readCost is the cost of reading the rest of a set.
func (s *Searcher) readCost(set uint32) float32 {
	return setCost + min(float32(s.left(set))*entryCost, float32(s.end()-s.next)*probeCost)
}

// batchEnd chooses the lists to read before the candidates are next weighed: enough of them that weighing stays a small
// part of the work, and all of them if there is little to gain.
func (s *Searcher) batchEnd() int {
	const share = 3
	pause := float32(len(s.candidates)*weighCost + max(s.results.limit, 1)*setCost/2)
	budget := max(share*pause, s.listsCost(0, s.next)/2)
	if s.listsCost(s.next, s.end()) < 2*budget {
		return s.end()
	}
	return s.next + 1 + sort.Search(s.end()-s.next-1, func(n int) bool { return s.listsCost(s.next, s.next+n+2) > budget })
}

// prefixEnd returns the first unread term that would be outside the prefix if the bar were as given.
func (s *Searcher) prefixEnd(bar score) int {
	return s.next + sort.Search(s.end()-s.next, func(n int) bool { return scoreOf(s.terms[s.next+n].values, 0) <= bar })
}

// rate estimates the share of the query's values that a candidate has, from the share that it has had so far.
func (s *Searcher) rate(set uint32) float32 {
	return float32(s.matches(set)) / float32(s.terms[0].values-s.terms[s.next].values)
}

// weigh drops the candidates that cannot win, and reads those that are worth more than the next batch of lists.
func (s *Searcher) weigh() {
	if s.results.limit > 0 {
		s.raiseBar()
	}
	if len(s.read) > 0 || !s.inPrefix(s.next) {
		s.sift()
	}
	if !s.inPrefix(s.next) && s.setsBeatLists() {
		for _, set := range s.candidates {
			s.readSet(set)
		}
		s.sift()
	}
}

// sift drops the candidates that have been read or ruled out.
func (s *Searcher) sift() {
	t, bar, remaining, kept := s.tallies, s.results.bar, s.terms[s.next].values, 0
	for _, set := range s.candidates {
		s.candidates[kept] = set
		kept += oneIf(scoreOf(t.bound(set, remaining), set) > bar)
	}
	for _, set := range s.read {
		s.exclude(int(set))
	}
	s.candidates, s.read = s.candidates[:kept], s.read[:0]
}

// raiseBar reads the candidates with the best estimates, if the bar that these promise would save more than they cost:
// it would take lists out of the prefix, and rule out other candidates.
func (s *Searcher) raiseBar() {
	remaining := s.terms[s.next].values
	s.promising.reset(s.results.limit, s.results.bar)
	for _, set := range s.candidates {
		expected := s.matches(set) + uint32(s.rate(set)*float32(remaining)*optimism)
		if scoreOf(expected, set) > s.promising.bar {
			s.promising.offer(scoreOf(min(expected, s.bound(set, remaining)), set))
		}
	}
	s.projected.reset(s.results.limit, s.results.bar)
	s.projected.scores = append(s.projected.scores, s.results.scores...)
	var cost float32
	for _, estimate := range s.promising.scores {
		s.projected.offer(estimate)
		cost += s.readCost(estimate.set())
	}
	// Sets get cheaper to read as the lists go by, so they wait until the next batch is worth shortening.
	if min(s.gain(s.projected.bar, cost), eagerness*s.listsCost(s.next, s.batchEnd())) > cost {
		slices.Sort(s.promising.scores)
		for _, estimate := range slices.Backward(s.promising.scores) {
			s.readSet(estimate.set())
		}
	}
}

// gain estimates what a higher bar would save. It stops counting at enough.
func (s *Searcher) gain(bar score, enough float32) float32 {
	gain := s.listsCost(s.prefixEnd(bar), s.prefixEnd(s.results.bar))
	for i := 0; i < len(s.candidates) && gain <= enough && bar > s.results.bar; i++ {
		if set := s.candidates[i]; scoreOf(s.bound(set, s.terms[s.next].values), set) <= bar {
			gain += s.readCost(set)
		}
	}
	return min(gain, s.listsCost(s.next, s.end()))
}

// setsBeatLists decides, once no new candidate can appear, whether to read all that are left. The other ways are to
// read all the lists, or one more batch in the hope that it rules out enough candidates to pay for itself.
func (s *Searcher) setsBeatLists() bool {
	end := s.batchEnd()
	after := s.terms[end].values
	batch := float32(s.terms[s.next].values - after)
	all := s.listsCost(s.next, s.end())
	var now, later float32
	for _, set := range s.candidates {
		cost := s.readCost(set)
		if now += cost; now > all {
			return false
		}
		if scoreOf(s.bound(set, after)+uint32(s.rate(set)*batch), set) > s.results.bar {
			later += cost
		}
	}
	return now < s.listsCost(s.next, end)+later
}

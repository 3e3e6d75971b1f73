package josie

import (
	"slices"
	"sort"
)

// The cost model affects the speed and never the answer. Its constants are nanoseconds on an index that is mapped into
// memory, from BenchmarkCosts.
const (
	listCost, postingCost = 30, 1.2  // to read a list: once, and for each posting
	setCost, entryCost    = 150, 0.6 // to read a set: once, and for each of its lists that is scanned
	probeCost             = 40       // to look for one list in a set, in place of scanning
	weighCost             = 6        // to weigh one candidate
)

// listsCost is the cost of reading the terms from one up to another.
func (s *Searcher) listsCost(from, to int) float32 {
	return float32(to-from)*listCost + float32(s.terms[from].postings-s.terms[to].postings)*postingCost
}

// readCost is the cost of reading the rest of a set.
func (s *Searcher) readCost(t tally) float32 {
	return setCost + float32(min(uint32(float32(uint16(t))*entryCost), uint32(s.end()-s.next)*probeCost))
}

// batchEnd chooses the lists to read before the candidates are next weighed: enough of them that weighing stays a small
// part of the work, and all of them if there is little to gain. It stops short of a list that is much the longest.
func (s *Searcher) batchEnd() int {
	const share = 4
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
func (s *Searcher) rate(c candidate, t tally) float32 {
	return float32(t.matches()) / float32(c.since-s.terms[s.next].values)
}

// weigh drops the candidates that cannot win, and reads those that are worth more than the next batch of lists.
func (s *Searcher) weigh() {
	if s.results.limit > 0 {
		s.raiseBar()
	}
	if !s.inPrefix(s.next) && s.setsBeatLists() {
		for _, c := range s.candidates {
			s.readSet(c.set)
		}
		s.sift()
	}
}

// sift drops the candidates that are settled or ruled out.
func (s *Searcher) sift() {
	remaining, n := s.terms[s.next].values, 0
	for _, c := range s.candidates {
		t := s.tallies[c.set]
		open, able := oneIf(t < settled), oneIf(scoreOf(t.bound(remaining), c.set) > s.results.bar)
		s.tallies[c.set], s.candidates[n] = t&-tally(able|(1-open)), c
		n += open & able
	}
	s.candidates = s.candidates[:n]
}

// raiseBar reads the candidates with the best estimates, if the bar that these promise would save more than they cost:
// it would take lists out of the prefix, and rule out other candidates.
func (s *Searcher) raiseBar() {
	remaining := s.terms[s.next].values
	s.promising.reset(s.results.limit, s.results.bar)
	for _, c := range s.candidates {
		t := s.tallies[c.set]
		expected := t.matches() + uint32(s.rate(c, t)*float32(remaining))
		s.promising.offer(scoreOf(min(expected, t.bound(remaining)), c.set))
	}
	s.projected.reset(s.results.limit, s.results.bar)
	s.projected.scores = append(s.projected.scores, s.results.scores...)
	var cost float32
	for _, estimate := range s.promising.scores {
		s.projected.offer(estimate)
		cost += s.readCost(s.tallies[estimate.set()])
	}
	if s.gain(s.projected.bar, cost) > cost {
		slices.Sort(s.promising.scores)
		for _, estimate := range slices.Backward(s.promising.scores) {
			s.readSet(estimate.set())
		}
	}
	s.sift()
}

// gain estimates what a higher bar would save. It stops counting at enough.
func (s *Searcher) gain(bar score, enough float32) float32 {
	gain := s.listsCost(s.prefixEnd(bar), s.prefixEnd(s.results.bar))
	for i := 0; i < len(s.candidates) && gain <= enough && bar > s.results.bar; i++ {
		set := s.candidates[i].set
		if t := s.tallies[set]; scoreOf(t.bound(s.terms[s.next].values), set) <= bar {
			gain += s.readCost(t)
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
	var now, later float32
	for _, c := range s.candidates {
		t := s.tallies[c.set]
		cost := s.readCost(t)
		now += cost
		if scoreOf(t.bound(after)+uint32(s.rate(c, t)*batch), c.set) > s.results.bar {
			later += cost
		}
	}
	return now < min(s.listsCost(s.next, end)+later, s.listsCost(s.next, s.end()))
}

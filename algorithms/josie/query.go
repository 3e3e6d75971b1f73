package josie

import (
	"math/bits"
	"slices"
	"sort"

	"example.com/simjoin/internal/scratch"
)

// A Searcher answers one query at a time. It holds scratch space, so each goroutine needs its own. The zero value is
// ready; one that has panicked must be dropped.
type Searcher struct {
	index   *Index
	listOf  []uint32 // by value of the query
	terms   []term   // rarest first, and then one that marks the end
	sorting [2][]uint32
	// weights has the weight of each list from terms[weighted:], and is otherwise zero.
	weights  []uint32
	weighted int

	search
}

// A term is a posting list of the query.
type term struct {
	list     uint32
	weight   uint32 // how many of the query's values have this list
	from, to uint32 // in the postings
	// What is left, counting this term.
	values   uint32
	postings uint32
}

// Load sets the index, and the query: values without repeats.
func (s *Searcher) Load(x *Index, values []uint64) {
	for _, t := range s.terms[s.weighted:max(s.end(), 0)] {
		s.weights[t.list] = 0
	}
	s.index, s.listOf, s.terms = x, x.lookUp(s.listOf[:0], values), s.terms[:0]
	for _, list := range s.sortedLists() {
		if last := len(s.terms) - 1; last >= 0 && s.terms[last].list == list {
			s.terms[last].weight++
		} else {
			s.terms = append(s.terms, term{list: list, weight: 1})
		}
	}
	s.terms = append(s.terms, term{list: absent})
	s.weighted = s.end()
	runs := x.runs.All()
	for i := s.end() - 1; i >= 0; i-- {
		t, next := &s.terms[i], &s.terms[i+1]
		if runs[len(runs)-1].firstList > t.list {
			runs = runs[:runsUpTo(runs, t.list)]
		}
		r := runs[len(runs)-1]
		t.from = r.firstPosting + (t.list-r.firstList)*r.length
		t.to, t.values, t.postings = t.from+r.length, next.values+t.weight, next.postings+r.length
	}
}

// runsUpTo returns how many runs begin at or before a list. That is most often nearly all of them.
func runsUpTo(runs []run, list uint32) int {
	n := len(runs)
	for _, step := range [...]int{256, 16, 1} {
		for n > step && runs[n-step].firstList > list {
			n -= step
		}
	}
	return n
}

func (s *Searcher) end() int { return len(s.terms) - 1 }

// sortedLists returns the lists of the values that have one. It sorts by radix unless they are few.
func (s *Searcher) sortedLists() []uint32 {
	const few, digitBits = 48, 8
	lists := slices.DeleteFunc(append(s.sorting[0][:0], s.listOf...), func(list uint32) bool { return list == absent })
	spare := scratch.Resize(s.sorting[1], len(lists))
	s.sorting = [2][]uint32{lists, spare}
	if len(lists) <= few {
		slices.Sort(lists)
		return lists
	}
	for shift := 0; shift < bits.Len(uint(s.index.lists())); shift += digitBits {
		var next [1 << digitBits]uint32
		for _, list := range lists {
			next[uint8(list>>shift)]++
		}
		accumulate(next[:])
		for _, list := range lists {
			spare[next[uint8(list>>shift)]] = list
			next[uint8(list>>shift)]++
		}
		lists, spare = spare, lists
	}
	return lists
}

// Shared returns the first n of the query's values that a set has, as indexes into the query.
func (s *Searcher) Shared(set, n int) (shared []int) {
	for i := 0; i < len(s.listOf) && len(shared) < n; i++ {
		if _, found := slices.BinarySearch(s.index.listsOf(uint32(set), MaxValues), s.listOf[i]); found {
			shared = append(shared, i)
		}
	}
	return shared
}

// overlapFrom adds up the weights of the terms, from first on, that are among the lists.
func (s *Searcher) overlapFrom(first int, lists []uint32) (overlap uint32) {
	if lists = lists[lowerBound(lists, s.terms[first].list):]; len(lists) == 0 {
		return 0
	}
	first += sort.Search(s.end()-first, func(i int) bool { return s.terms[first+i].list >= lists[0] })
	terms := s.terms[first:s.end()]
	if float32(len(terms))*probeCost < float32(len(lists))*entryCost {
		for _, t := range terms {
			if lists = lists[lowerBound(lists, t.list):]; len(lists) > 0 && lists[0] == t.list {
				overlap += t.weight
			}
		}
		return overlap
	}
	s.weights = zeroes(s.weights, s.index.lists())
	for ; s.weighted > first; s.weighted-- {
		t := s.terms[s.weighted-1]
		s.weights[t.list] = t.weight
	}
	weights := s.weights
	for ; len(lists) >= 4; lists = lists[4:] {
		overlap += weights[lists[0]] + weights[lists[1]] + weights[lists[2]] + weights[lists[3]]
	}
	for _, list := range lists {
		overlap += weights[list]
	}
	return overlap
}

// lowerBound returns how many of the sorted numbers are below n.
func lowerBound(sorted []uint32, n uint32) int {
	at, _ := slices.BinarySearch(sorted, n)
	return at
}

// zeroes returns scratch space of at least n items, all of which are zero if those of old were.
func zeroes[T any](old []T, n int) []T {
	if len(old) < n {
		return make([]T, n)
	}
	return old
}

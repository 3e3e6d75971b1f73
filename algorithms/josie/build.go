package josie

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"

	"example.com/simjoin/internal/paged"
)

// Build indexes sets that are within [MaxSets] and [MaxValues], on every core. No set may repeat a value. The index does
// not depend on the order of a set's values. It fails only if ctx ends.
func Build(ctx context.Context, sets [][]uint64) (*Index, error) {
	buckets, owners := invert(ctx, sets)
	m := newMerger(len(sets), buckets, owners)
	for i := 0; i < len(buckets) && ctx.Err() == nil; i++ {
		m.add(buckets[i].owners)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	x := &Index{}
	rank, order := x.orderLists(m)
	var laying sync.WaitGroup
	laying.Go(func() { x.laySets(m, order) })
	x.layPostings(sets, m, order)
	x.layDictionary(buckets, m.listOf, rank)
	laying.Wait()
	return x, nil
}

// A merger keeps one copy of each posting list.
type merger struct {
	listOf          []uint32 // by value
	members, starts []uint32
	weights         []uint32 // how many values share each list
	// Both hold a list's number plus 1. A slot of byContent has half of the list's hash above that.
	ofOneSet  []uint32
	byContent []uint64
}

// newMerger keeps the lists where the buckets' owners are, since they take no more room.
func newMerger(sets int, buckets []bucket, owners []uint32) *merger {
	values, shared := 0, 0
	for _, b := range buckets {
		values, shared = values+len(b.values), shared+b.shared
	}
	lists := min(sets, values) + shared
	return &merger{
		listOf: make([]uint32, 0, values), members: owners[:0], starts: make([]uint32, 1, lists+1), weights: make([]uint32, 0, lists),
		ofOneSet: make([]uint32, sets), byContent: make([]uint64, 1<<bits.Len(uint(shared+shared/2))),
	}
}

func (m *merger) list(n uint32) []uint32 { return m.members[m.starts[n]:m.starts[n+1]] }

// add takes the owners of a bucket.
func (m *merger) add(owners []uint32) {
	start := 0
	for i, owner := range owners {
		if owner >= lastOwner {
			owners[i] -= lastOwner
			list := m.intern(owners[start : i+1])
			m.weights[list]++
			m.listOf, start = append(m.listOf, list), i+1
		}
	}
}

func (m *merger) intern(sets []uint32) uint32 {
	fresh := uint32(len(m.weights))
	if len(sets) == 1 {
		if known := m.ofOneSet[sets[0]]; known > 0 {
			return known - 1
		}
		m.ofOneSet[sets[0]] = fresh + 1
	} else {
		var hash uint64
		for _, set := range sets {
			hash = (hash + uint64(set) + 1) * 0x9e3779b97f4a7c15
		}
		mask := uint64(len(m.byContent) - 1)
		at := hash >> 32 & mask
		for ; m.byContent[at] > 0; at = (at + 1) & mask {
			if slot := m.byContent[at]; slot>>32 == hash>>32 && slices.Equal(m.list(uint32(slot)-1), sets) {
				return uint32(slot) - 1
			}
		}
		m.byContent[at] = hash>>32<<32 | uint64(fresh+1)
	}
	m.members = append(m.members, sets...)
	m.starts, m.weights = append(m.starts, uint32(len(m.members))), append(m.weights, 0)
	return fresh
}

// orderLists numbers the lists by length. It returns the number of each, and the list that has each number.
func (x *Index) orderLists(m *merger) (rank, order []uint32) {
	rank, order = make([]uint32, len(m.weights)), make([]uint32, len(m.weights))
	ofLength := make([]uint32, len(m.ofOneSet)+1)
	for n := range rank {
		ofLength[len(m.list(uint32(n)))]++
	}
	var runs []run
	var next run
	for length, count := range ofLength {
		if ofLength[length] = next.firstList; count > 0 {
			runs = append(runs, run{next.firstList, next.firstPosting, uint32(length)})
			next = run{next.firstList + count, next.firstPosting + count*uint32(length), 0}
		}
	}
	x.runs = paged.Of(append(runs, next))
	for n := range rank {
		free := &ofLength[len(m.list(uint32(n)))]
		rank[n], order[*free] = *free, uint32(n)
		*free++
	}
	return rank, order
}

func (x *Index) laySets(m *merger, order []uint32) {
	starts := make([]uint32, len(m.ofOneSet)+1)
	for _, set := range m.members {
		starts[set]++
	}
	accumulate(starts)
	lists, next := make([]uint32, len(m.members)), slices.Clone(starts)
	for list, n := range order {
		for _, set := range m.list(n) {
			lists[next[set]] = uint32(list)
			next[set]++
		}
	}
	x.setStarts, x.setLists = paged.Of(starts), paged.Of(lists)
}

func (x *Index) layPostings(sets [][]uint64, m *merger, order []uint32) {
	left := make([]uint32, len(sets))
	var records []record
	for set, values := range sets {
		if left[set] = uint32(len(values)); len(records) == 0 || left[set] > records[len(records)-1].size {
			records = append(records, record{uint32(set), left[set]})
		}
	}
	postings := make([]posting, 0, len(m.members))
	for _, n := range order {
		weight := m.weights[n]
		for _, set := range slices.Backward(m.list(n)) {
			left[set] -= weight
			postings = append(postings, posting(set<<8)|posting(codeOf(left[set])))
		}
	}
	x.postings, x.records = paged.Of(postings), paged.Of(records)
}

func (x *Index) layDictionary(buckets []bucket, listOf, rank []uint32) {
	const run = 1 << 14 // stored indexes round down for each run of values
	homes := 1 + len(listOf)/run*(run*4/3) + len(listOf)%run*4/3
	gap := entry{math.MaxUint32, math.MaxUint32, absent}
	dictionary := make([]entry, 0, homes+homes/64+2*margin)
	fillTo := func(end int) {
		for len(dictionary) < end {
			dictionary = append(dictionary, gap)
		}
	}
	for _, b := range buckets {
		for i, value := range b.values {
			fillTo(home(value, homes))
			dictionary = append(dictionary, entry{uint32(value), uint32(value >> 32), rank[listOf[i]]})
		}
		listOf = listOf[len(b.values):]
	}
	fillTo(homes + margin)
	x.dictionary = paged.Of(append(dictionary, entry{list: uint32(homes)}))
}

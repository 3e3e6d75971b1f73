package josie

import (
	"math"
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/paged"
	"example.com/simjoin/internal/scratch"
)

// Build indexes sets that are within [MaxSets] and [MaxValues]. No set may repeat a value. The index does not
// depend on the order of a set's values.
func Build(sets [][]uint64) *Index {
	values, owners, starts := scatter(sets)
	// A bucket's lists take no more room than the bucket did, so they can overwrite it.
	m := merger{members: owners[:0], starts: []uint32{0}, ofOneSet: make([]uint32, len(sets)), byContent: map[uint64]uint32{}}
	var g grouper
	for bucket := range len(starts) - 1 {
		from, to := starts[bucket], starts[bucket+1]
		g.group(values[from:to], owners[from:to], m.add)
	}
	x := &Index{}
	rank, order := x.orderLists(&m)
	x.layPostings(sets, &m, order)
	x.layDictionary(m.dictionary, rank)
	return x
}

// scatter sorts each value and its set into buckets that fit the cache, by the value's top bits.
func scatter(sets [][]uint64) (values []uint64, owners, starts []uint32) {
	const bucketValues, mostBits = 1 << 14, 11
	total := 0
	for _, set := range sets {
		total += len(set)
	}
	width := min(bits.Len(uint(total/bucketValues)), mostBits)
	starts = make([]uint32, 1<<width+1)
	for _, set := range sets {
		for _, value := range set {
			starts[value>>(64-width)]++
		}
	}
	accumulate(starts)
	values, owners = make([]uint64, total), make([]uint32, total)
	next := slices.Clone(starts)
	for owner, set := range sets {
		for _, value := range set {
			at := &next[value>>(64-width)]
			values[*at], owners[*at] = value, uint32(owner)
			*at++
		}
	}
	return values, owners, starts
}

// A grouper turns a bucket into posting lists.
type grouper struct {
	table    []slot
	slots    []uint32 // of each posting
	distinct []uint64
	grouped  []uint32
	sorter   text.Sorter
}

type slot struct {
	value      uint64
	count, end uint32
}

// group yields each value in order, with its sets in order. It has read all its input before it first yields.
func (g *grouper) group(values []uint64, owners []uint32, yield func(value uint64, sets []uint32)) {
	g.table = append(g.table[:0], make([]slot, 1<<bits.Len(uint(len(values)+len(values)/4)))...)
	g.slots, g.distinct = g.slots[:0], g.distinct[:0]
	for _, value := range values {
		at := g.find(value)
		if g.table[at].count == 0 {
			g.table[at].value, g.distinct = value, append(g.distinct, value)
		}
		g.table[at].count++
		g.slots = append(g.slots, at)
	}
	// The bucket's values agree in their top bits, and the sorter wants them spread.
	shared := 0
	if len(g.distinct) > 1 {
		shared = bits.LeadingZeros64(slices.Min(g.distinct) ^ slices.Max(g.distinct))
	}
	for i, value := range g.distinct {
		g.distinct[i] = bits.RotateLeft64(value, shared)
	}
	var total uint32
	for i, rotated := range g.sorter.Set(g.distinct) {
		at := g.find(bits.RotateLeft64(rotated, -shared))
		g.distinct[i], g.table[at].end, total = uint64(at), total, total+g.table[at].count
	}
	g.grouped = scratch.Resize(g.grouped, len(values))
	for i, at := range g.slots {
		g.grouped[g.table[at].end] = owners[i]
		g.table[at].end++
	}
	for _, at := range g.distinct {
		s := g.table[at]
		yield(s.value, g.grouped[s.end-s.count:s.end])
	}
}

// find returns the slot that has the value, or else an empty one for it.
func (g *grouper) find(value uint64) uint32 {
	mask := uint32(len(g.table) - 1)
	at := uint32(value) & mask
	for g.table[at].value != value && g.table[at].count != 0 {
		at = (at + 1) & mask
	}
	return at
}

// A merger keeps one copy of each posting list.
type merger struct {
	dictionary      [][]entry // in pieces, to spare the copying of a growing slice
	members, starts []uint32
	weights         []uint32 // how many values share each list
	// Both hold a list's number plus 1.
	ofOneSet  []uint32
	byContent map[uint64]uint32
}

func (m *merger) list(n uint32) []uint32 { return m.members[m.starts[n]:m.starts[n+1]] }

func (m *merger) add(value uint64, sets []uint32) {
	const pieceEntries = 1 << 14
	list := m.intern(sets)
	m.weights[list]++
	if n := len(m.dictionary); n == 0 || len(m.dictionary[n-1]) == pieceEntries {
		m.dictionary = append(m.dictionary, make([]entry, 0, pieceEntries))
	}
	last := &m.dictionary[len(m.dictionary)-1]
	*last = append(*last, entry{uint32(value), uint32(value >> 32), list})
}

func (m *merger) intern(sets []uint32) uint32 {
	fresh := uint32(len(m.weights))
	if len(sets) == 1 {
		if known := m.ofOneSet[sets[0]]; known > 0 {
			return known - 1
		}
		m.ofOneSet[sets[0]] = fresh + 1
	} else {
		var key uint64
		for _, set := range sets {
			key = (key + uint64(set) + 1) * 0x9e3779b97f4a7c15
		}
		for ; m.byContent[key] > 0; key++ {
			if known := m.byContent[key] - 1; slices.Equal(m.list(known), sets) {
				return known
			}
		}
		m.byContent[key] = fresh + 1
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

// layPostings stores the lists and the sets.
func (x *Index) layPostings(sets [][]uint64, m *merger, order []uint32) {
	starts := make([]uint32, len(sets)+1)
	for _, set := range m.members {
		starts[set]++
	}
	accumulate(starts)
	cursors := make([]struct{ next, left uint32 }, len(sets))
	var records []record
	for set, values := range sets {
		cursors[set].next, cursors[set].left = starts[set], uint32(len(values))
		if len(records) == 0 || uint32(len(values)) > records[len(records)-1].size {
			records = append(records, record{uint32(set), uint32(len(values))})
		}
	}
	lists, postings := make([]uint32, len(m.members)), make([]posting, 0, len(m.members))
	for list, n := range order {
		weight := m.weights[n]
		for _, set := range slices.Backward(m.list(n)) {
			c := &cursors[set]
			lists[c.next] = uint32(list)
			c.next, c.left = c.next+1, c.left-weight
			postings = append(postings, posting(set<<8)|posting(codeOf(c.left)))
		}
	}
	x.postings, x.setStarts, x.setLists, x.records = paged.Of(postings), paged.Of(starts), paged.Of(lists), paged.Of(records)
}

func (x *Index) layDictionary(pieces [][]entry, rank []uint32) {
	homes := 1
	for _, piece := range pieces {
		homes += len(piece) * 4 / 3
	}
	gap := entry{math.MaxUint32, math.MaxUint32, absent}
	dictionary := make([]entry, 0, homes+homes/64+2*margin)
	fillTo := func(end int) {
		for len(dictionary) < end {
			dictionary = append(dictionary, gap)
		}
	}
	for _, piece := range pieces {
		for _, e := range piece {
			fillTo(home(e.value(), homes))
			dictionary = append(dictionary, entry{e.low, e.high, rank[e.list]})
		}
	}
	fillTo(homes + margin)
	x.dictionary = paged.Of(append(dictionary, entry{list: uint32(homes)}))
}

package josie

import (
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/paged"
)

// Build indexes the sets, whose sizes must add up to at most [MaxValues]. No set may repeat a value. The index does not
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
	rank := x.layLists(&m)
	x.laySets(sets, m.weights, rank)
	x.layDictionary(slices.Concat(m.dictionary...), rank)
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
	g.grouped = slices.Grow(g.grouped[:0], len(values))[:len(values)]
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

// layLists stores the lists in order of length, and returns the number that each has in that order.
func (x *Index) layLists(m *merger) (rank []uint32) {
	rank = make([]uint32, len(m.weights))
	nextOfLength := make([]uint32, len(m.ofOneSet)+1)
	for n := range rank {
		nextOfLength[len(m.list(uint32(n)))]++
	}
	accumulate(nextOfLength)
	starts := make([]uint32, len(rank)+1)
	for n := range rank {
		length := len(m.list(uint32(n)))
		rank[n] = nextOfLength[length]
		starts[rank[n]] = uint32(length)
		nextOfLength[length]++
	}
	accumulate(starts)
	postings := make([]uint32, len(m.members))
	for n, list := range rank {
		copy(postings[starts[list]:], m.list(uint32(n)))
	}
	x.listStarts, x.postings = paged.Of(starts), paged.Of(postings)
	return rank
}

// laySets stores the lists of each set, and the position of each posting in its set.
func (x *Index) laySets(sets [][]uint64, weights, rank []uint32) {
	listStarts, postings := x.listStarts.All(), x.postings.All()
	starts := make([]uint32, len(sets)+1)
	for _, set := range postings {
		starts[set]++
	}
	accumulate(starts)
	cursors := make([]struct{ next, left uint32 }, len(sets))
	for set := range cursors {
		cursors[set].next, cursors[set].left = starts[set], uint32(len(sets[set]))
	}
	ranked := make([]uint32, len(rank))
	for n, list := range rank {
		ranked[list] = weights[n]
	}
	lists, left := make([]uint32, len(postings)), make([]uint16, len(postings))
	for list, weight := range ranked {
		for at := listStarts[list]; at < listStarts[list+1]; at++ {
			c := &cursors[postings[at]]
			lists[c.next] = uint32(list)
			c.next, c.left = c.next+1, c.left-weight
			left[at] = uint16(min(c.left, manyLeft))
		}
	}
	x.setStarts, x.setLists, x.left = paged.Of(starts), paged.Of(lists), paged.Of(left)
}

func (x *Index) layDictionary(dictionary []entry, rank []uint32) {
	const bucketEntries = 4 // at most, on average: about a cache line
	width := bits.Len(uint(len(dictionary) / bucketEntries))
	buckets := make([]uint32, 1<<width+1)
	for i, e := range dictionary {
		dictionary[i].list = rank[e.list]
		buckets[e.value()>>(64-width)]++
	}
	accumulate(buckets)
	x.buckets, x.dictionary = paged.Of(buckets), paged.Of(dictionary)
}

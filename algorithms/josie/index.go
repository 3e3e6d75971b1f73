// Package josie finds the sets that share most values with a query, exactly. It follows JOSIE (Zhu, Deng, Nargesian and
// Miller, SIGMOD 2019) as Zhu's talk outlines it.
//
// The simple way reads the posting list of each of the query's values and counts. Nearly all of that work goes to a few
// common values. So the lists are read rarest first, and once the k-th best overlap is known to be K:
//
//   - a set that is not in any list so far cannot win when fewer than K values remain (the prefix filter);
//   - nor can one whose matches so far, plus its own values still to come, are fewer than K (the position filter).
//
// K is learnt by reading promising sets themselves, and a cost model chooses between that and reading on.
//
// Values that are in exactly the same sets share one list. A set is stored as the numbers of its lists, and a query
// becomes lists with weights, so all the values that only one set has cost as much as one.
package josie

import (
	"math"
	"math/bits"
	"slices"

	"example.com/simjoin/internal/paged"
)

// MaxValues bounds the sum of the sizes of an index's sets.
const MaxValues = math.MaxInt32

// manyLeft stands for that many values or more.
const manyLeft = math.MaxUint16

// An Index holds sets of well-mixed 64-bit hashes, numbered from 0. Reading it may panic as a [paged.Array] does.
type Index struct {
	// The dictionary is sorted by value. Buckets has the first entry for each setting of the values' top bits.
	buckets    paged.Array[uint32]
	dictionary paged.Array[entry]
	// Lists are numbered from the shortest. A posting is a set, and how many of that set's values are in later lists.
	listStarts paged.Array[uint32]
	postings   paged.Array[uint32]
	left       paged.Array[uint16]
	// Each set is its lists, in order.
	setStarts paged.Array[uint32]
	setLists  paged.Array[uint32]
}

type entry struct{ low, high, list uint32 }

func (e entry) value() uint64 { return uint64(e.high)<<32 | uint64(e.low) }

// Fields names the arrays of the index, for storing it.
func (x *Index) Fields() paged.Fields {
	return paged.Fields{
		"buckets": &x.buckets, "dictionary": &x.dictionary,
		"list_starts": &x.listStarts, "list_sets": &x.postings, "list_left": &x.left,
		"set_starts": &x.setStarts, "set_lists": &x.setLists,
	}
}

func (x *Index) sets() int  { return x.setStarts.Len() - 1 }
func (x *Index) lists() int { return x.listStarts.Len() - 1 }

// listsOf returns the lists that a set is in.
func (x *Index) listsOf(set uint32) []uint32 {
	ends := x.setStarts.Slice(int(set), int(set)+2)
	return x.setLists.Slice(int(ends[0]), int(ends[1]))
}

// absent is the list of a value that no set has.
const absent = math.MaxUint32

// lookUp appends the list of each value. It works in passes over a few values, so that their cache misses overlap.
func (x *Index) lookUp(lists []uint32, values []uint64) []uint32 {
	const group = 64
	var starts, ends, firsts [group]uint32
	var found [group][]entry
	shift := 64 - bits.TrailingZeros(uint(x.buckets.Len()-1))
	for values := range slices.Chunk(values, group) {
		for i, value := range values {
			bucket := x.buckets.Slice(int(value>>shift), int(value>>shift)+2)
			starts[i], ends[i] = bucket[0], bucket[1]
		}
		for i := range values {
			found[i] = x.dictionary.Slice(int(starts[i]), int(ends[i]))
		}
		for i, entries := range found[:len(values)] {
			if len(entries) > 0 {
				firsts[i] = entries[0].list | entries[len(entries)-1].list // only to bring them into the cache
			}
		}
		for i, value := range values {
			list := firsts[i] | absent
			for _, e := range found[i] {
				if e.value() == value {
					list = e.list
				}
			}
			lists = append(lists, list)
		}
	}
	return lists
}

// Values returns a function that gives back the values of a set, in no particular order. It reads the whole dictionary.
func (x *Index) Values() func(set int) []uint64 {
	dictionary := x.dictionary.All()
	starts := make([]uint32, x.lists()+1)
	for _, e := range dictionary {
		starts[e.list]++
	}
	accumulate(starts)
	byList, next := make([]uint64, len(dictionary)), slices.Clone(starts)
	for _, e := range dictionary {
		byList[next[e.list]] = e.value()
		next[e.list]++
	}
	var values []uint64
	return func(set int) []uint64 {
		values = values[:0]
		for _, list := range x.listsOf(uint32(set)) {
			values = append(values, byList[starts[list]:starts[list+1]]...)
		}
		return slices.Clone(values)
	}
}

// accumulate replaces each count with the sum of those before it.
func accumulate(counts []uint32) {
	var total uint32
	for i, count := range counts {
		counts[i], total = total, total+count
	}
}

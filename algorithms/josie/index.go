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
	"sort"

	"example.com/simjoin/internal/paged"
)

// Bounds on the number of an index's sets, and on the sum of their sizes.
const (
	MaxSets   = 1 << 24
	MaxValues = math.MaxInt32
)

// An Index holds sets of well-mixed 64-bit hashes, numbered from 0. It is fastest if their sizes tend to rise with their
// numbers. Reading it may panic as a [paged.Array] does.
type Index struct {
	// The dictionary is sorted by value, apart from gaps, which put each entry at or soon after its home.
	dictionary paged.Array[entry]
	// Lists are numbered from the shortest, so a few runs say where all of them are. A list has its last set first.
	runs     paged.Array[run]
	postings paged.Array[posting]
	// Each set is its lists, in order.
	setStarts paged.Array[uint32]
	setLists  paged.Array[uint32]
	// records has each set that is larger than all before it.
	records paged.Array[record]
}

// A run is the lists of one length. The last run is empty.
type run struct{ firstList, firstPosting, length uint32 }

type record struct{ set, size uint32 }

// A posting is a set, above a byte that bounds how many of its values are in later lists.
type posting uint32

func (p posting) set() uint32 { return uint32(p >> 8) }

// leftOf gives the bound that each byte stands for: exact below 32, and otherwise at most a sixteenth too high.
var leftOf = func() (bounds [256]uint32) {
	for code := range uint32(len(bounds)) {
		if bounds[code] = code; code >= 32 {
			bounds[code] = (16 + code%16) << (code/16 - 1)
		}
	}
	bounds[len(bounds)-1] = MaxValues
	return bounds
}()

// codeOf returns the least byte whose bound is at least left.
func codeOf(left uint32) uint8 {
	shift := uint32(max(bits.Len32(left), 5) - 5)
	return uint8(min(16*shift+(left+1<<shift-1)>>shift, 255))
}

// An entry gives the list of a value. A gap has the greatest value and the list absent. The last entry of a dictionary
// has the number of homes in place of a list.
type entry struct{ low, high, list uint32 }

func (e entry) value() uint64 { return uint64(e.high)<<32 | uint64(e.low) }

// Fields names the arrays of the index, for storing it.
func (x *Index) Fields() paged.Fields {
	return paged.Fields{
		"dictionary": &x.dictionary, "list_runs": &x.runs, "postings": &x.postings,
		"set_starts": &x.setStarts, "set_lists": &x.setLists, "set_records": &x.records,
	}
}

func (x *Index) sets() int { return x.setStarts.Len() - 1 }

// lists sizes scratch space, so it does not believe that there are more lists than postings.
func (x *Index) lists() int { return min(int(x.runs.At(x.runs.Len()-1).firstList), x.postings.Len()) }

// firstOfSize returns the first set that has at least so many values.
func (x *Index) firstOfSize(size uint32) uint32 {
	records := x.records.All()
	if at := sort.Search(len(records), func(i int) bool { return records[i].size >= size }); at < len(records) {
		return records[at].set
	}
	return uint32(x.sets())
}

// listsOf returns the lists that a set is in, or if they are more than most, the last and so the longest of them.
func (x *Index) listsOf(set uint32, most int) []uint32 {
	ends := x.setStarts.Slice(int(set), int(set)+2)
	return x.setLists.Slice(max(int(ends[0]), int(ends[1])-most), int(ends[1]))
}

// absent is the list of a value that no set has.
const absent = math.MaxUint32

// A look-up reads window entries at once. The dictionary has margin entries after the last home.
const window, margin = 4, 6

// home returns where a value belongs in a dictionary with so many homes.
func home(value uint64, homes int) int {
	at, _ := bits.Mul64(value, uint64(homes))
	return int(at)
}

// lookUp appends the list of each value.
func (x *Index) lookUp(lists []uint32, values []uint64) []uint32 {
	const ahead = 24 // how many values' cache misses overlap
	homes := int(x.dictionary.At(x.dictionary.Len() - 1).list)
	for i := -ahead; i < len(values); i++ {
		if i+ahead < len(values) {
			at := home(values[i+ahead], homes)
			x.dictionary.Prefetch(at, at+window)
		}
		if i < 0 {
			continue
		}
		value, at := values[i], home(values[i], homes)
		entries, list := (*[window]entry)(x.dictionary.Slice(at, at+window)), uint32(absent)
		for i := range entries {
			list &= entries[i].list | uint32(-oneIf(entries[i].value() != value))
		}
		if oneIf(entries[window-1].value() <= value)&oneIf(list == absent) != 0 {
			list = x.lookFurther(value, at+window)
		}
		lists = append(lists, list)
	}
	return lists
}

func (x *Index) lookFurther(value uint64, at int) uint32 {
	for ; at < x.dictionary.Len()-1; at++ {
		if e := x.dictionary.At(at); e.value() > value {
			break
		} else if e.value() == value && e.list != absent {
			return e.list
		}
	}
	return absent
}

// Values returns a function that gives back the values of a set, in no particular order. It reads the whole dictionary.
func (x *Index) Values() func(set int) []uint64 {
	dictionary := slices.DeleteFunc(slices.Clone(x.dictionary.Slice(0, x.dictionary.Len()-1)), func(e entry) bool { return e.list == absent })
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
	values := make([]uint64, len(byList))
	return func(set int) []uint64 {
		size := 0 // the bounds of values stop a set that repeats a list
		for _, list := range x.listsOf(uint32(set), MaxValues) {
			size += copy(values[size:size+int(starts[list+1]-starts[list])], byList[starts[list]:])
		}
		return slices.Clone(values[:size])
	}
}

// accumulate replaces each count with the sum of those before it.
func accumulate(counts []uint32) {
	var total uint32
	for i, count := range counts {
		counts[i], total = total, total+count
	}
}

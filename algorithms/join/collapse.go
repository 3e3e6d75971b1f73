package join

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"example.com/simjoin/internal/scratch"
)

// classes is a group in which each row stands for one or more records with equal values, so that a million copies of a
// value cost a reducer no more than two do.
//
// Where the pairs within a value's class are wanted, the class has two rows: one for its first record and, next to it,
// one for the rest. The scheme then decides, as for any pair, whether this cell owns them. Schemes need not know.
type classes struct {
	Group
	places []uint64
	// starts has the index in places of each row's first record, and then the end. It is empty if nothing was collapsed.
	starts []uint32
	// rest says which rows stand for the rest of a class.
	rest []bool

	own     Values
	members []uint64
	table   []uint32
	classOf []uint32
	firsts  []uint32 // by class: its first row in the original group
	next    []uint32 // by class: its size, and later where its next member goes
}

var hashSeed = maphash.MakeSeed()

// collapsed reports whether any row may stand for several records.
func (c *classes) collapsed() bool { return len(c.starts) > 0 }

// membersOf returns the places of the records that a row stands for, in increasing order.
func (c *classes) membersOf(row uint32) []uint64 {
	if !c.collapsed() {
		return c.places[row : row+1]
	}
	return c.places[c.starts[row]:c.starts[row+1]]
}

// twins reports whether rows i < j are the two rows of one class, so that their match stands for all its pairs.
func (c *classes) twins(i, j uint32) bool { return c.collapsed() && j == i+1 && c.rest[j] }

// reset makes c stand for g, whose rows have the given places. It collapses equal values if they are common.
func (c *classes) reset(g *Group, places []uint64) {
	c.Group, c.places, c.starts = *g, places, c.starts[:0]
	if !c.repeatsAreCommon(g, 0, g.Left) && !c.repeatsAreCommon(g, g.Left, g.Len()) {
		return
	}
	c.own.Reset(g.Width)
	c.members, c.rest = scratch.Resize(c.members, len(places)), c.rest[:0]
	c.collapse(g, places, 0, g.Left)
	c.Left = c.own.Len()
	c.collapse(g, places, g.Left, g.Len())
	c.Values, c.places, c.starts = c.own, c.members, append(c.starts, uint32(len(places)))
}

// repeatsAreCommon looks for a few repeats among about 4√n scattered rows of one side. It seldom misses unless the pairs
// of equal rows are about as few as the rows, and then they are cheaper to compare than to collapse.
func (c *classes) repeatsAreCommon(g *Group, first, end int) bool {
	n := end - first
	if n < 3 {
		return false
	}
	probes := min(int(4*math.Sqrt(float64(n))), n)
	c.clearTable(probes)
	wanted := min(1+n/256, 3) // one would be found by chance in a quarter of the groups that have 2% repeats
	for k := range probes {
		from, to := k*n/probes, (k+1)*n/probes
		if row := first + from + CellOf(uint64(k), to-from); c.firstEqual(g, row) != row {
			if wanted--; wanted == 0 {
				return true
			}
		}
	}
	return false
}

func (c *classes) clearTable(entries int) {
	c.table = scratch.Resize(c.table, 2<<bits.Len(uint(entries)))
	clear(c.table)
}

// firstEqual returns the row in the table that has the value of row, adding row if there is none.
func (c *classes) firstEqual(g *Group, row int) int {
	value, mask := g.At(row), uint64(len(c.table)-1)
	for slot := maphash.Bytes(hashSeed, value); ; slot++ {
		entry := &c.table[slot&mask]
		if *entry == 0 {
			*entry = uint32(row + 1)
			return row
		}
		if bytes.Equal(g.At(int(*entry-1)), value) {
			return int(*entry - 1)
		}
	}
}

// collapse adds the classes of one side, which is rows from to to-1.
func (c *classes) collapse(g *Group, places []uint64, from, to int) {
	c.clearTable(to - from)
	c.classOf, c.firsts, c.next = scratch.Resize(c.classOf, g.Len()), c.firsts[:0], c.next[:0]
	for row := from; row < to; row++ {
		first := c.firstEqual(g, row)
		if first == row {
			c.classOf[row] = uint32(len(c.firsts))
			c.firsts, c.next = append(c.firsts, uint32(row)), append(c.next, 0)
		}
		c.classOf[row] = c.classOf[first]
		c.next[c.classOf[row]]++
	}

	start := uint32(from)
	for class, size := range c.next {
		value := g.At(int(c.firsts[class]))
		c.addRow(value, start, false)
		if g.Self && size > 1 {
			c.addRow(value, start+1, true)
		}
		c.next[class], start = start, start+size
	}
	for row := from; row < to; row++ {
		c.members[c.next[c.classOf[row]]] = places[row]
		c.next[c.classOf[row]]++
	}
	start = uint32(from)
	for _, end := range c.next {
		if end-start > 1 {
			slices.Sort(c.members[start:end])
		}
		start = end
	}
}

func (c *classes) addRow(value []byte, start uint32, rest bool) {
	c.own.Append(value)
	c.starts, c.rest = append(c.starts, start), append(c.rest, rest)
}

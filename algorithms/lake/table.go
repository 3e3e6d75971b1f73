// Package lake finds the columns of many tables that share values with a given column.
//
// A column is the set of its values, and a value is the 64-bit hash of a cell that has been trimmed and case-folded.
// The overlap of two columns is the number of values that they share. Containment is the overlap as a share of the
// query's values.
//
// Tables are sorted by name and cut into segments. Each [Segment] is a whole index of its own tables, so segments are
// built apart, and one whose tables have not changed is kept. A search carries its best matches from one to the next.
package lake

import (
	"slices"
	"strconv"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/scratch"
)

// A Table is what an index knows of a table.
type Table struct {
	Name string
	// Version is any text that changes when the table does.
	Version string
	// Problem describes the rows and cells that could not be read, if there are any.
	Problem       string
	Rows, BadRows int
	Columns       []Column
}

// A Column is what an index knows of a column.
type Column struct {
	Name string
	// Distinct counts its values, and Filled the cells that have one.
	Distinct, Filled, Undecodable int
	// Numeric says that every value is a number.
	Numeric bool
	// Counter says that the column only numbers the rows, from 0 or 1.
	Counter bool
	// Values are the distinct hashes. They are nil where only a description was asked for.
	Values []uint64
}

// Uniqueness is 1 if no value is repeated, as in a key, and near 0 if a few values fill the column.
func (c Column) Uniqueness() float64 { return float64(c.Distinct) / float64(max(c.Filled, 1)) }

// Values returns the sum of the sizes of the table's columns.
func (t Table) Values() (n int) {
	for _, c := range t.Columns {
		n += c.Distinct
	}
	return n
}

// Undecodable counts the cells that are not UTF-8.
func (t Table) Undecodable() (n int) {
	for _, c := range t.Columns {
		n += c.Undecodable
	}
	return n
}

// A Profiler turns the cells of a table into its columns. The zero value is ready, for one goroutine.
type Profiler struct {
	columns []profile
	hasher  Hasher
	sorter  text.Sorter
	digits  []byte
}

type profile struct {
	Column
	distinct int // how many of the values were left when repeats were last removed
	first    int // while it is a counter, its first number
}

// Begin starts a table with the given columns.
func (p *Profiler) Begin(names []string) {
	p.columns = scratch.Resize(p.columns, len(names))
	for i, name := range names {
		p.columns[i] = profile{Column: Column{Name: name, Numeric: true, Counter: true, Values: p.columns[i].Values[:0]}}
	}
}

// Add takes the next cell of a column, and returns what [Hasher.Hash] makes of it.
func (p *Profiler) Add(column int, cell []byte) (uint64, State) {
	c := &p.columns[column]
	hash, state := p.hasher.Hash(cell)
	if state != Filled {
		if c.Counter = false; state == Undecodable {
			c.Undecodable++
		}
		return hash, state
	}
	c.Numeric = c.Numeric && isNumber(p.hasher.folded)
	c.Counter = c.Counter && c.Numeric && p.continuesCount(c)
	c.Filled++
	c.Values = append(c.Values, hash)
	p.bound(c)
	return hash, state
}

// bound removes repeats once they may be half of the values.
func (p *Profiler) bound(c *profile) {
	const slack = 1 << 14
	if len(c.Values) > 2*c.distinct+slack {
		p.compact(c)
	}
}

func (p *Profiler) compact(c *profile) {
	c.Values = p.sorter.Set(c.Values)
	c.distinct = len(c.Values)
}

func (p *Profiler) continuesCount(c *profile) bool {
	if c.Filled == 0 {
		c.first, _ = strconv.Atoi(string(p.hasher.folded)) // anything else fails the comparison
	}
	p.digits = strconv.AppendInt(p.digits[:0], int64(c.first+c.Filled), 10)
	return string(p.digits) == string(p.hasher.folded)
}

// Append adds what another profiler has made of the next rows of the same table.
func (p *Profiler) Append(later *Profiler) {
	for i, next := range later.columns {
		c := &p.columns[i]
		if c.Filled == 0 {
			c.first = next.first
		}
		c.Counter = c.Counter && next.Counter && (next.Filled == 0 || next.first == c.first+c.Filled)
		c.Numeric, c.Filled, c.Undecodable = c.Numeric && next.Numeric, c.Filled+next.Filled, c.Undecodable+next.Undecodable
		c.Values = append(c.Values, next.Values...)
		p.bound(c)
	}
}

// Finish returns the columns, with their values.
func (p *Profiler) Finish() []Column {
	const shortestCount = 3
	columns := make([]Column, len(p.columns))
	for i := range columns {
		c := p.columns[i].Column
		c.Values = slices.Clone(p.sorter.Set(c.Values))
		c.Distinct, c.Numeric = len(c.Values), c.Numeric && c.Filled > 0
		c.Counter = c.Counter && c.Filled >= shortestCount && (p.columns[i].first == 0 || p.columns[i].first == 1)
		columns[i] = c
	}
	return columns
}

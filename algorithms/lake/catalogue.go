package lake

import (
	"cmp"
	"slices"
	"sort"

	"example.com/simjoin/internal/paged"
)

// A catalogue describes tables. They are in order of name. Their columns are numbered in the order that settles ties:
// by the table's number of rows, then its name, then position.
type catalogue struct {
	tables  paged.Array[tableRecord]
	columns paged.Array[columnRecord]
	text    paged.Array[byte]
}

type textRange struct{ from, to uint64 }

type tableRecord struct {
	name, version, problem textRange
	rows, badRows          uint64
	firstColumn, columns   uint32
}

type columnRecord struct {
	name                textRange
	filled, undecodable uint64
	table, distinct     uint32
	numeric, counter    uint32
}

func (c *catalogue) fields() paged.Fields {
	return paged.Fields{"tables": &c.tables, "columns": &c.columns, "text": &c.text}
}

// newCatalogue takes tables in order of name. It also returns the values of their columns, by number.
func newCatalogue(tables []Table) (catalogue, [][]uint64) {
	var text []byte
	store := func(s string) textRange {
		text = append(text, s...)
		return textRange{uint64(len(text) - len(s)), uint64(len(text))}
	}
	records, order, total := make([]tableRecord, len(tables)), make([]int, len(tables)), 0
	for i, t := range tables {
		records[i] = tableRecord{
			name: store(t.Name), version: store(t.Version), problem: store(t.Problem),
			rows: uint64(t.Rows), badRows: uint64(t.BadRows), columns: uint32(len(t.Columns)),
		}
		order[i], total = i, total+len(t.Columns)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(tables[a].Rows-tables[b].Rows, a-b) })
	columns, sets := make([]columnRecord, 0, total), make([][]uint64, 0, total)
	flags := map[bool]uint32{true: 1}
	for _, i := range order {
		records[i].firstColumn = uint32(len(columns))
		for _, c := range tables[i].Columns {
			sets = append(sets, c.Values)
			columns = append(columns, columnRecord{
				name: store(c.Name), filled: uint64(c.Filled), undecodable: uint64(c.Undecodable),
				table: uint32(i), distinct: uint32(c.Distinct), numeric: flags[c.Numeric], counter: flags[c.Counter],
			})
		}
	}
	return catalogue{paged.Of(records), paged.Of(columns), paged.Of(text)}, sets
}

func (c *catalogue) bytes(r textRange) []byte { return c.text.Slice(int(r.from), int(r.to)) }

// find returns the number of the table with a name.
func (c *catalogue) find(name string) (int, bool) {
	return sort.Find(c.tables.Len(), func(i int) int { return cmp.Compare(name, string(c.bytes(c.tables.At(i).name))) })
}

// table describes a table. If values is not nil, it gives the values of a column by its number.
func (c *catalogue) table(i int, values func(column int) []uint64) Table {
	r := c.tables.At(i)
	columns := c.columns.Slice(int(r.firstColumn), int(r.firstColumn)+int(r.columns))
	t := Table{
		Name: string(c.bytes(r.name)), Version: string(c.bytes(r.version)), Problem: string(c.bytes(r.problem)),
		Rows: int(r.rows), BadRows: int(r.badRows), Columns: make([]Column, len(columns)),
	}
	for position, record := range columns {
		t.Columns[position] = c.column(record)
		if values != nil {
			t.Columns[position].Values = values(int(r.firstColumn) + position)
		}
	}
	return t
}

func (c *catalogue) column(r columnRecord) Column {
	return Column{
		Name: string(c.bytes(r.name)), Distinct: int(r.distinct), Filled: int(r.filled), Undecodable: int(r.undecodable),
		Numeric: r.numeric != 0, Counter: r.counter != 0,
	}
}

// pick returns the tables with the given names, or fewer if some are not there.
func (c *catalogue) pick(names []string, values func(column int) []uint64) (tables []Table) {
	for _, name := range names {
		if i, found := c.find(name); found {
			tables = append(tables, c.table(i, values))
		}
	}
	return tables
}

package joinable

import (
	"context"
	"strings"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/internal/keyset"
	"example.com/simjoin/pipelines/records"
)

// A Key is a column of a table, or several whose cells are joined with a space. Its Values are in the order of the rows.
type Key struct {
	lake.Column
	values keyset.Set
	// spellings has the first cell that holds each value.
	spellings cells
}

// Spell returns the shared values of a match for the key.
func (k *Key) Spell(m lake.Match) []string {
	spellings := make([]string, len(m.Examples))
	for i, value := range m.Examples {
		spellings[i] = string(k.spellings.at(value))
	}
	return spellings
}

// cells are texts laid end to end.
type cells struct {
	text []byte
	ends []int
}

func (c *cells) at(i int) []byte {
	if i == 0 {
		return c.text[:c.ends[0]]
	}
	return c.text[c.ends[i-1]:c.ends[i]]
}

// Keys reads a key from each list of columns. It also describes what could not be read, if anything.
func (t *Table) Keys(ctx context.Context, columns ...[]int) (keys []Key, problem string, err error) {
	keys = make([]Key, len(columns))
	names := make([]string, len(columns))
	for k, parts := range columns {
		for _, c := range parts {
			names[k] = strings.TrimSpace(names[k] + " " + t.Columns()[c])
		}
	}
	var r keyReader
	err = r.read(ctx, t, names, func() {
		for k, parts := range columns {
			r.addKey(&keys[k], k, parts)
		}
	})
	table := r.finish(ctx, t)
	for k, column := range table.Columns {
		column.Values = keys[k].values.Keys
		keys[k].Column = column
	}
	return keys, table.Problem, err
}

type keyReader struct {
	reader
	cell   []byte
	filled []filledCell
}

type filledCell struct {
	row   int
	value uint64
}

// addKey takes a batch for the key with the given number. It hashes all rows first, so that the look-ups' cache misses overlap.
func (r *keyReader) addKey(key *Key, number int, columns []int) {
	r.filled = r.filled[:0]
	key.values.Grow(r.batch.Len())
	for row := range r.batch.Len() {
		r.cell = appendCells(r.cell[:0], &r.batch, row, columns)
		if value, state := r.profiler.Add(number, r.cell); state == lake.Filled {
			key.values.Prefetch(value)
			r.filled = append(r.filled, filledCell{row, value})
		}
	}
	for _, f := range r.filled {
		if s := &key.spellings; int(key.values.Add(f.value)) == len(s.ends) {
			s.text = appendCells(s.text, &r.batch, f.row, columns)
			s.ends = append(s.ends, len(s.text))
		}
	}
}

func appendCells(dst []byte, b *records.Batch, row int, columns []int) []byte {
	start := len(dst)
	for _, c := range columns {
		cell := b.Extra[c].At(row)
		if len(dst) > start && len(cell) > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, cell...)
	}
	return dst
}

package lake

import (
	"io"
	"slices"

	"example.com/simjoin/internal/paged"
)

// A batch holds tables that have been read and not yet indexed.
type batch struct {
	catalogue
	values paged.Array[uint64] // of each column in turn
}

func (b *batch) fields() paged.Fields {
	fields := b.catalogue.fields()
	fields["values"] = &b.values
	return fields
}

// WriteBatch stores tables of different names, with their values.
func WriteBatch(w io.Writer, tables []Table) (Layout, error) {
	c, sets := newCatalogue(byName(tables))
	b := batch{c, paged.Of(slices.Concat(sets...))}
	return paged.Write(w, b.fields())
}

// ReadBatch returns those of the named tables that a batch has. Their values stay in the source.
func ReadBatch(source Source, layout Layout, names ...string) (tables []Table, err error) {
	defer paged.Guard(source.Name, &err)()
	var b batch
	if err := paged.Open(source, layout, b.fields()); err != nil {
		return nil, err
	}
	starts := make([]int, b.columns.Len()+1)
	for i, c := range b.columns.All() {
		starts[i+1] = starts[i] + int(c.distinct)
	}
	return b.pick(names, func(column int) []uint64 { return b.values.Slice(starts[column], starts[column+1]) }), nil
}

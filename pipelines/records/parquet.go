package records

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/segmentio/asm/utf8"

	"example.com/simjoin/internal/scratch"
	"example.com/simjoin/pipelines/records/internal/parquetio"
	"example.com/simjoin/pipelines/storage"
)

var parquetKinds = [...]Kind{
	parquetio.Text: Text, parquetio.Integer: Integer, parquetio.Binary: Binary,
	parquetio.Number: Number, parquetio.List: List, parquetio.Map: Map,
}

// chunkRows bounds a chunk of short or null values.
const chunkRows = 16 << 10

// lastFooter spares the splits of a file of manyRowGroups from decoding its footer again, which can cost more than their rows.
var lastFooter atomic.Pointer[footer]

const manyRowGroups = 32

type footer struct {
	file  storage.File
	table *parquetio.File
}

func (f *File) openParquet(ctx context.Context) (*parquetio.File, io.Closer, error) {
	if f.compressed() {
		return nil, nil, fmt.Errorf("%s: a Parquet file cannot be read inside %s: unpack it", f.Name, f.codec())
	}
	stored, err := storage.OpenAt(ctx, f.File)
	if err != nil {
		return nil, nil, err
	}
	if last := lastFooter.Load(); last != nil && last.file == f.File {
		return last.table.From(stored), stored, nil
	}
	table, err := parquetio.Open(stored, f.Size)
	if err != nil {
		closeReader(stored)
		return nil, nil, f.wrap(err)
	}
	if len(table.RowGroups) >= manyRowGroups {
		lastFooter.Store(&footer{f.File, table})
	}
	return table, stored, nil
}

// settleParquet makes a split of each row group, or of several small ones.
func (s *Source) settleParquet(ctx context.Context, index int) (found finding, err error) {
	f := &s.Files[index]
	table, stored, err := f.openParquet(ctx)
	if err != nil {
		return found, err
	}
	defer closeReader(stored)
	for _, column := range table.Columns {
		f.Columns = append(f.Columns, column.Name)
	}
	if err := s.Options.chooseColumns(f); err != nil {
		return found, err
	}
	for _, column := range f.wanted() {
		if table.Columns[column].Kind != parquetio.Unreadable {
			continue
		}
		if !s.Options.AllColumns {
			return found, fmt.Errorf("%s: column %q is nested too deeply: it must hold plain values, or lists or maps of them", f.Name, f.Columns[column])
		}
		f.Extra[column] = -1
	}

	firstRow := int64(0)
	for i, group := range table.RowGroups {
		if n := len(found.splits); n == 0 || found.splits[n-1].Length+group.StoredBytes > s.Options.SplitBytes {
			found.splits = append(found.splits, Split{File: index, RowGroup: i, FirstRow: firstRow})
		}
		split := &found.splits[len(found.splits)-1]
		split.Length += group.StoredBytes
		split.Rows += group.Rows
		firstRow += group.Rows
	}
	found.splits = slices.DeleteFunc(found.splits, func(split Split) bool { return split.Rows == 0 })
	return found, nil
}

// readRowGroups decodes the wanted columns. Unlike text, they cannot be cut into chunks before they are decoded.
func (s *Source) readRowGroups(ctx context.Context, split Split, yield func(*Chunk) error) error {
	f := &s.Files[split.File]
	table, stored, err := f.openParquet(ctx)
	if err != nil {
		return err
	}
	defer closeReader(stored)
	groups := table.RowGroups
	for group, first := split.RowGroup, int64(0); first < split.Rows; group++ {
		end := first + groups[group].Rows
		if err := s.readRowGroup(ctx, split, table, group, first, end, yield); err != nil {
			return err
		}
		first = end
	}
	return nil
}

// readRowGroup yields the ordinals from first up to end.
func (s *Source) readRowGroup(ctx context.Context, split Split, table *parquetio.File, group int, first, end int64, yield func(*Chunk) error) error {
	f := &s.Files[split.File]
	wanted := f.wanted()
	readers := make([]*parquetio.Reader, len(wanted))
	for i, column := range wanted {
		readers[i] = table.NewReader(group, column, s.Options.MaxRecordBytes)
		defer closeReader(readers[i])
	}
	for first < end {
		if err := ctx.Err(); err != nil {
			return err
		}
		c := s.newChunk(f, first)
		c.locate = func(ordinal int64) string { return f.At(split.FirstRow + ordinal + 1) }
		c.cells = scratch.Resize(c.cells, len(f.Columns))
		for column := range c.cells {
			c.cells[column].reset()
			c.cells[column].bits = table.Columns[column].Bits
		}
		for size := 0; first < end && size < chunkBytes && c.Count < chunkRows; first, c.Count = first+1, c.Count+1 {
			rowBytes := 0
			for i, column := range wanted {
				cells := &c.cells[column]
				start := len(cells.data)
				var err error
				if cells.data, err = readers[i].Next(cells.data); errors.Is(err, parquetio.ErrTooLong) {
					err = s.Options.tooLong(f)
				}
				if err != nil {
					return fmt.Errorf("%s: %w", c.locate(first), err)
				}
				cells.finish(start, parquetKinds[table.Columns[column].Kind])
				rowBytes += len(cells.data) - start
			}
			if size += rowBytes; rowBytes > s.Options.MaxRecordBytes {
				return fmt.Errorf("%s: %w", c.locate(first), s.Options.tooLong(f))
			}
		}
		if err := yield(c); err != nil {
			return err
		}
	}
	return nil
}

// parseColumns adds the rows from first up to end.
func (c *Chunk) parseColumns(b *Batch, first, end int) error {
	f := c.file
	wanted := f.wanted()
	// Text that is valid as a whole could still be cut within a character, unless it is ASCII.
	ascii := end-first == c.Count && !slices.ContainsFunc(wanted, func(column int) bool { return !utf8.Validate(c.cells[column].data).IsASCII() })
	for i := first; i < end; i++ {
		ordinal, invalid := c.First+int64(i), -1
		for _, column := range wanted {
			value := cell{c.cells[column].At(i), c.cells[column].Kind(i)}
			if b.cells[column] = value; !ascii && value.kind != Binary && !utf8.Valid(value.text) {
				invalid = column
			}
		}
		if invalid < 0 {
			b.add(c, ordinal)
			continue
		}
		err := fmt.Errorf("the text in column %q is not UTF-8", f.Columns[invalid])
		if !c.source.Options.SkipBad {
			return fmt.Errorf("%s: %w", c.locate(ordinal), skippable(err))
		}
		b.Bad = append(b.Bad, BadRecord{Ordinal: ordinal, Reason: err.Error()})
	}
	bits := func(column int) int {
		if column < 0 {
			return 0
		}
		return c.cells[column].bits
	}
	if b.IDs.bits = bits(f.ID); len(f.Values) == 1 {
		b.Values.bits = bits(f.Values[0])
	}
	for i, column := range f.Extra {
		b.Extra[i].bits = bits(column)
	}
	return nil
}

package parquetio

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	"golang.org/x/sync/errgroup"

	"example.com/simjoin/pipelines/compression"
)

const (
	copyValues = 256
	// dictionaryBytes is where Arrow, too, gives up on a dictionary; without it, one would hold every text of a row group.
	dictionaryBytes = 1 << 20
	// overlapBytes bounds the stored size of the row groups that are copied at once, and so held in memory.
	overlapBytes = 256 << 20
)

// A groupCopy is a row group that is being encoded.
type groupCopy struct {
	writer *parquet.ConcurrentRowGroupWriter
	bytes  int64
	tasks  *errgroup.Group
}

// CopyKept writes the rows that keep accepts, by number from 1, with the file's schema, metadata, codecs and row groups.
// It works on several row groups and columns at once.
func (f *File) CopyKept(ctx context.Context, keep func(number int64) bool, w io.Writer) (err error) {
	defer reportDamage(&err)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	root := f.file.Root()
	writer := parquet.NewGenericWriter[any](w, parquet.NewSchema(root.Name(), portable{root}), parquet.DictionaryMaxBytes(dictionaryBytes))
	for _, entry := range f.file.Metadata().KeyValueMetadata {
		writer.SetKeyValueMetadata(entry.Key, entry.Value)
	}
	var running []groupCopy
	var idle []*parquet.ConcurrentRowGroupWriter
	var number, held int64
	for next := 0; next < len(f.RowGroups) || len(running) > 0; {
		if next == len(f.RowGroups) || len(running) > runtime.GOMAXPROCS(0) || len(running) > 0 && held+f.RowGroups[next].StoredBytes > overlapBytes {
			oldest := running[0]
			if err := oldest.tasks.Wait(); err != nil {
				return err
			}
			if _, err := oldest.writer.Commit(); err != nil {
				return err
			}
			running, idle, held = running[1:], append(idle, oldest.writer), held-oldest.bytes
			continue
		}
		var kept []bool
		for range f.RowGroups[next].Rows {
			number++
			kept = append(kept, keep(number))
		}
		if len(idle) == 0 {
			idle = append(idle, writer.BeginRowGroup())
		}
		running = append(running, f.startCopy(ctx, next, kept, idle[0]))
		idle, held, next = idle[1:], held+f.RowGroups[next].StoredBytes, next+1
	}
	return writer.Close()
}

func (f *File) startCopy(ctx context.Context, rowGroup int, kept []bool, writer *parquet.ConcurrentRowGroupWriter) groupCopy {
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(2 * runtime.GOMAXPROCS(0))
	for leaf, column := range writer.ColumnWriters() {
		tasks.Go(func() error { return f.copyColumn(ctx, rowGroup, leaf, &columnCopy{to: column, kept: kept}) })
	}
	return groupCopy{writer, f.RowGroups[rowGroup].StoredBytes, tasks}
}

func (f *File) copyColumn(ctx context.Context, rowGroup, leaf int, c *columnCopy) (err error) {
	defer reportDamage(&err)
	pages := f.pages(rowGroup, leaf)
	defer func() { err = cmp.Or(err, pages.Close()) }()
	for ctx.Err() == nil {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return c.finish()
		}
		if err == nil {
			err = c.add(page)
		}
		if err != nil {
			return err
		}
		parquet.Release(page)
	}
	return ctx.Err()
}

// A columnCopy passes on whole rows, as the writer needs, though a list may go on from one page to the next.
type columnCopy struct {
	to        *parquet.ColumnWriter
	kept      []bool
	rows      int             // begun so far
	pending   []parquet.Value // kept and not yet written
	lastRow   int             // where in pending the row that may be unfinished begins
	textBytes int             // written since the last flush
	read      [copyValues]parquet.Value
}

func (c *columnCopy) add(page parquet.Page) error {
	for values := page.Values(); ; {
		n, readErr := values.ReadValues(c.read[:])
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		carried := len(c.pending)
		for _, v := range c.read[:n] {
			if v.RepetitionLevel() == 0 {
				c.rows, c.lastRow = c.rows+1, len(c.pending)
			}
			if c.rows == 0 || c.rows > len(c.kept) {
				return errRowCount
			}
			if c.kept[c.rows-1] {
				c.pending = append(c.pending, v)
			}
		}
		for i := max(carried, c.lastRow); i < len(c.pending); i++ {
			c.pending[i] = c.pending[i].Clone() // it may outlive the page
		}
		if err := c.write(c.lastRow); err != nil || readErr != nil {
			return err
		}
	}
}

// write passes on the first n pending values.
func (c *columnCopy) write(n int) error {
	if n == 0 {
		return nil
	}
	_, err := c.to.WriteRowValues(c.pending[:n])
	for _, v := range c.pending[:n] {
		if v.Kind() == parquet.ByteArray {
			c.textBytes += len(v.ByteArray())
		}
	}
	// The writer looks at the size of its dictionary only when a page ends, and a page holds tens of thousands of indexes.
	if err == nil && c.textBytes >= dictionaryBytes {
		c.textBytes, err = 0, c.to.Flush()
	}
	c.pending, c.lastRow = append(c.pending[:0], c.pending[n:]...), 0
	return err
}

func (c *columnCopy) finish() error {
	if c.rows != len(c.kept) {
		return errRowCount
	}
	if err := c.write(len(c.pending)); err != nil {
		return err
	}
	return c.to.Flush()
}

// portable is a field of a file's schema that is written in an encoding that other programs read.
// Impala lists a dictionary encoding for every column, and Arrow cannot read booleans that have one.
type portable struct{ parquet.Field }

func (p portable) Encoding() encoding.Encoding {
	if p.Leaf() && p.Type().Kind() == parquet.Boolean {
		return &parquet.Plain
	}
	return p.Field.Encoding()
}

func (p portable) Compression() compress.Codec { return compression.Fastest(p.Field.Compression()) }

func (p portable) Fields() []parquet.Field {
	var fields []parquet.Field
	for _, field := range p.Field.Fields() {
		fields = append(fields, portable{field})
	}
	return fields
}

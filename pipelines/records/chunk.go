package records

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/records/internal/lines"
	"example.com/simjoin/pipelines/storage"
)

// chunkBytes is small enough that a chunk and its batch stay in a core's cache.
const chunkBytes = 256 << 10

// A Chunk is a run of whole records, not yet parsed.
type Chunk struct {
	First int64 // the ordinal of its first record
	Count int   // how many ordinals it holds

	source *Source
	file   *File
	data   []byte
	rows   []lines.Span // the records of CSV and JSON
	cells  []Column     // the decoded columns of Parquet, by column of the file
	line   int64        // lines between the start of the split and data
	// locate names a line of the split, or in Parquet a row, counted from 0.
	locate func(line int64) string
	// load, unless nil, reads data. It lets small documents be opened on every core.
	load func() error
}

var chunkPool = sync.Pool{New: func() any { return new(Chunk) }}

func (s *Source) newChunk(f *File, first int64) *Chunk {
	c, _ := chunkPool.Get().(*Chunk)
	*c = Chunk{First: first, source: s, file: f, data: c.data[:0], rows: c.rows[:0], cells: c.cells[:0]}
	return c
}

// Release recycles the chunk. Neither it nor a Batch parsed from it may be used afterwards.
func (c *Chunk) Release() {
	c.source, c.file, c.locate, c.load = nil, nil, nil, nil
	if cap(c.data) <= 16*chunkBytes {
		chunkPool.Put(c)
	}
}

// Chunks reads a split and passes its chunks to yield, in order. Yield owns each chunk and should release it.
// Chunks returns how many ordinals the split holds, or the first error, which may be yield's.
func (s *Source) Chunks(ctx context.Context, split int, yield func(*Chunk) error) (count int64, err error) {
	err = s.readSplit(ctx, s.Splits[split], func(c *Chunk) error {
		count += int64(c.Count)
		return yield(c)
	})
	return count, err
}

func (s *Source) readSplit(ctx context.Context, split Split, yield func(*Chunk) error) error {
	f := &s.Files[split.File]
	if f.Format == Parquet {
		return s.readRowGroups(ctx, split, yield)
	}
	if f.Format == Document {
		c := s.newChunk(f, 0)
		c.Count, c.load = 1, func() error {
			return s.readText(ctx, split, func(read *Chunk) error {
				*c, *read = *read, *c
				read.Release()
				return nil
			})
		}
		return yield(c)
	}
	yieldRecords := func(c *Chunk) error {
		if c.Count == 0 {
			c.Release()
			return nil
		}
		return yield(c)
	}
	if split.Offset > 0 || split.Length < f.Size {
		return s.readRange(ctx, split, yieldRecords)
	}
	return s.readText(ctx, split, yieldRecords)
}

// readText reads a whole file.
func (s *Source) readText(ctx context.Context, split Split, yield func(*Chunk) error) error {
	f := &s.Files[split.File]
	text, err := s.openText(ctx, f, f.Size)
	if err != nil {
		return err
	}
	defer text.close()
	if _, err := io.CopyN(io.Discard, text, f.Start); err != nil {
		return f.wrap(err)
	}
	return s.cut(ctx, split, text, yield)
}

// readRange reads the lines that begin in a part of a seekable file.
func (s *Source) readRange(ctx context.Context, split Split, yield func(*Chunk) error) error {
	f := &s.Files[split.File]
	from, midFile := split.Offset, split.Offset > f.Start
	if midFile {
		from--
	}
	stored, err := storage.OpenRange(ctx, f.File, from, -1)
	if err != nil {
		return err
	}
	defer closeReader(stored)
	text, err := lines.Range(stored, split.Length, midFile)
	if err != nil {
		return f.wrap(err)
	}
	return s.cut(ctx, split, text, yield)
}

// A framer sets c.Count, and c.rows if the format has them, for the whole records at the start of c.data.
// It returns how many bytes they take, which at the end of the input is all.
type framer func(c *Chunk, atEnd bool) (int, error)

// cut passes all of text to yield, in chunks that end between records. A chunk may hold none.
func (s *Source) cut(ctx context.Context, split Split, text io.Reader, yield func(*Chunk) error) error {
	f := &s.Files[split.File]
	frame := newFramer(f)
	locate := func(line int64) string { return s.locateLine(context.WithoutCancel(ctx), split, line) }
	c := s.newChunk(f, 0)
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.locate = locate
		atEnd, err := c.fill(text)
		if err != nil {
			return f.wrap(err)
		}
		size, err := frame(c, atEnd)
		if err != nil {
			return err
		}
		if err := c.checkRecordSizes(size); err != nil {
			return err
		}
		if atEnd {
			return yield(c)
		}
		if size == 0 {
			continue
		}
		next := s.newChunk(f, c.First+int64(c.Count))
		next.data, c.data = append(next.data, c.data[size:]...), c.data[:size]
		if next.line = next.First; !f.Format.byLines() {
			next.line = c.line + int64(lines.Count(c.data))
		}
		if err := yield(c); err != nil {
			return err
		}
		c = next
	}
}

// fill reads on, at least doubling c.data so that framing a long record again and again stays linear.
func (c *Chunk) fill(text io.Reader) (atEnd bool, err error) {
	size := int(min(chunkBytes, c.source.Options.SplitBytes))
	size = max(size, min(2*len(c.data), len(c.data)+c.source.Options.MaxRecordBytes/4+chunkBytes))
	c.data = slices.Grow(c.data, size-len(c.data))
	for len(c.data) < size && err == nil {
		var n int
		n, err = text.Read(c.data[len(c.data):size])
		c.data = c.data[:len(c.data)+n]
	}
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

// checkRecordSizes refuses a record over the limit, whether among the first framed bytes or unfinished after them.
func (c *Chunk) checkRecordSizes(framed int) error {
	limit := c.source.Options.MaxRecordBytes
	if len(c.data) <= limit {
		return nil
	}
	rows := c.rows
	if c.file.Format.byLines() {
		rows = make([]lines.Span, c.Count)
		lines.Split(c.data[:framed], rows)
	}
	for _, row := range rows {
		if len(row.Of(c.data)) > limit {
			return c.errorAt(int(row.Start), c.source.Options.tooLong(c.file))
		}
	}
	if len(c.data)-framed > limit+len("\r") {
		return c.errorAt(framed, c.source.Options.tooLong(c.file))
	}
	return nil
}

func (o *Options) tooLong(f *File) error {
	cause := ""
	if f.Format == CSV {
		cause = "look for a quote that never closes, or "
	}
	return fmt.Errorf("the record is longer than %d bytes: %sraise --max_record_bytes", o.MaxRecordBytes, cause)
}

// errorAt gives err the file and line of c.data[offset].
func (c *Chunk) errorAt(offset int, err error) error {
	return fmt.Errorf("%s: %w", c.locate(c.line+int64(lines.Count(c.data[:offset]))), err)
}

func (f *File) compressed() bool { return f.codec() != compression.None }

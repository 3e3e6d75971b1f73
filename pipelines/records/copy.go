package records

import (
	"bufio"
	"context"
	"io"

	"golang.org/x/text/transform"

	"example.com/simjoin/pipelines/records/internal/lines"
	"example.com/simjoin/pipelines/storage"
)

// CopyKept writes s.Files[file] to w without the records that keep refuses. It asks
// about each record number once, in order, also those of bad records and of blank lines in JSON Lines.
//
// Text keeps its other bytes (mark, title, header, empty rows, line ends), its encoding and its kind of
// compression. Parquet keeps its schema and values. A document is written whole, or nothing is.
func (s *Source) CopyKept(ctx context.Context, file int, keep func(number int64) bool, w io.Writer) error {
	f := &s.Files[file]
	switch {
	case f.Format == Document && !keep(1):
		return nil
	case f.Format == Document || len(f.Columns) == 0:
		return copyStored(ctx, f, w)
	case f.Format == Parquet:
		table, stored, err := f.openParquet(ctx)
		if err != nil {
			return err
		}
		defer closeReader(stored)
		if err := table.CopyKept(ctx, keep, w); err != nil {
			return f.wrap(err)
		}
		return nil
	default:
		return s.copyText(ctx, file, keep, w)
	}
}

func copyStored(ctx context.Context, f *File, w io.Writer) error {
	stored, err := storage.OpenRange(ctx, f.File, 0, -1)
	if err != nil {
		return err
	}
	defer closeReader(stored)
	// A file's own ReadFrom would allocate a full buffer, however little there is to copy.
	_, err = io.CopyBuffer(struct{ io.Writer }{w}, stored, make([]byte, min(f.Size+1, chunkBytes)))
	return err
}

func (s *Source) copyText(ctx context.Context, file int, keep func(number int64) bool, w io.Writer) (err error) {
	f := &s.Files[file]
	text, err := s.openText(ctx, f, f.Size)
	if err != nil {
		return err
	}
	defer text.close()

	// The encoder writes in small pieces. The layers close from the outside in.
	finish := func(step func() error) {
		if stepErr := step(); err == nil {
			err = stepErr
		}
	}
	buffered := bufio.NewWriterSize(w, chunkBytes/4)
	defer finish(buffered.Flush)
	out, err := newCompressor(buffered, f.codec())
	if err != nil {
		return err
	}
	defer finish(out.Close)
	if text.charset != nil {
		out = transform.NewWriter(out, text.charset.NewEncoder())
		defer finish(out.Close)
	}

	if _, err := io.CopyN(out, text, f.Start); err != nil {
		return f.wrap(err)
	}
	filter := recordFilter{keep: keep}
	return s.cut(ctx, Split{File: file}, text, func(c *Chunk) error {
		defer c.Release()
		_, err := out.Write(filter.apply(c))
		return err
	})
}

// A recordFilter removes records from the successive chunks of a file.
type recordFilter struct {
	keep    func(number int64) bool
	anyKept bool
	batch   Batch
}

// apply closes up c.data over the records that go, and returns what is left.
func (r *recordFilter) apply(c *Chunk) []byte {
	rows := c.rows
	if c.file.Format.byLines() {
		rows = c.splitLines(&r.batch)
	}
	data, written, read := c.data, 0, 0
	drop := func(from, to int) {
		written += copy(data[written:], data[read:from])
		read = to
	}
	previousEnd := 0
	for i, row := range rows {
		number := c.First + int64(i) + 1
		start, end, kept := int(row.Start), int(row.End), r.keep(number)
		switch {
		case c.file.Format != JSON:
			if !kept {
				drop(start, lines.Skip(data, end))
			}
		case kept && !r.anyKept && number > 1: // it becomes the first element, which no comma precedes
			drop(previousEnd, start)
		case !kept && number == 1: // what precedes it opens the array
			drop(start, end)
		case !kept:
			drop(previousEnd, end)
		}
		previousEnd, r.anyKept = end, r.anyKept || kept
	}
	if read == 0 {
		return data
	}
	drop(len(data), len(data))
	return data[:written]
}

package records

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/segmentio/asm/utf8"

	"example.com/simjoin/internal/scratch"
	"example.com/simjoin/pipelines/records/internal/lines"
)

// Parse fills b with the chunk's records, reusing its buffers. Different chunks may be parsed at the same time.
// A record that cannot be read is an error with its file and line, unless Options.SkipBad is set.
func (c *Chunk) Parse(b *Batch) error {
	if c.load != nil {
		if err := c.load(); err != nil {
			return err
		}
	}
	b.reset(c)
	switch c.file.Format {
	case Lines:
		return c.parseLines(b)
	case Document:
		return c.parseEach(b, c.rows, c.parseDocument)
	case CSV:
		return c.parseEach(b, c.rows, c.parseRow)
	case JSON:
		return c.parseEach(b, c.rows, newObjectParser(c.file).parse)
	case JSONLines:
		return c.parseEach(b, c.splitLines(b), newObjectParser(c.file).parse)
	default:
		return c.parseColumns(b, 0, c.Count)
	}
}

func newFramer(f *File) framer {
	switch f.Format {
	case CSV:
		return frameRows
	case JSON:
		return new(jsonFramer).frame
	case Document:
		return frameDocument
	default:
		return frameLines
	}
}

// errNoRecord is what a record parser says of a line that holds no record.
var errNoRecord = errors.New("no record")

// parseEach adds the record that parse leaves in b.cells for each of rows.
func (c *Chunk) parseEach(b *Batch, rows []lines.Span, parse func(b *Batch, record []byte) error) error {
	o := &c.source.Options
	valid := o.AllColumns && c.file.Format == CSV || utf8.Valid(c.data)
	for i, row := range rows {
		record, ordinal := row.Of(c.data), c.First+int64(i)
		var err error
		if !valid {
			err = o.checkText(record)
		}
		if err == nil {
			err = parse(b, record)
		}
		switch {
		case err == nil:
			b.add(c, ordinal)
		case errors.Is(err, errNoRecord):
		case !o.SkipBad:
			offset := int(row.Start) + firstInvalid(record)%max(len(record), 1) // the bad byte, or else the record's start
			return c.errorAt(offset, skippable(err))
		default:
			b.Bad = append(b.Bad, BadRecord{ordinal, b.Line(ordinal), err.Error()})
		}
	}
	return nil
}

func skippable(err error) error { return fmt.Errorf("%w (--skip_bad passes over such records)", err) }

func frameLines(c *Chunk, atEnd bool) (int, error) {
	size := len(c.data)
	if !atEnd {
		size = lines.Whole(c.data)
	}
	c.Count = lines.Count(c.data[:size])
	if size > 0 && !lines.IsEnd(c.data[size-1]) {
		c.Count++
	}
	return size, nil
}

func (c *Chunk) splitLines(b *Batch) []lines.Span {
	b.rows = scratch.Resize(b.rows, c.Count)
	lines.Split(c.data, b.rows)
	return b.rows
}

// parseLines copies nothing in the usual case, where the lines are valid and only their values are wanted.
func (c *Chunk) parseLines(b *Batch) error {
	if c.source.HasIDs || len(c.file.Extra) > 0 || len(c.file.Values) != 1 || !utf8.Valid(c.data) {
		return c.parseEach(b, c.splitLines(b), func(b *Batch, line []byte) error {
			b.cells[0].text = line
			return nil
		})
	}
	data, first, trimmed := c.data, c.First, !c.source.Options.Untrimmed
	spans := b.Values.borrow(data, c.Count)
	lines.Split(data, spans)
	ordinals := scratch.Resize(b.Ordinals, len(spans))
	for i, span := range spans {
		ordinals[i] = first + int64(i)
		if trimmed && mayBePadded(span.Of(data)) {
			spans[i] = trimSpan(data, span)
		}
	}
	b.Ordinals = ordinals
	return nil
}

// documentColumns are the columns of a file that is one record.
var documentColumns = []string{"text", "id"}

func frameDocument(c *Chunk, atEnd bool) (int, error) {
	if !atEnd {
		return 0, nil
	}
	c.Count, c.rows = 1, append(c.rows, lines.NewSpan(0, len(c.data)))
	return len(c.data), nil
}

func (c *Chunk) parseDocument(b *Batch, text []byte) error {
	if err := refuseContent("the file", text, &c.source.Options); err != nil {
		return err
	}
	b.cells[0].text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	b.cells[1].text = []byte(c.file.Rel)
	return nil
}

package records

import (
	"bytes"
	"unicode"

	"example.com/simjoin/internal/scratch"
	"example.com/simjoin/pipelines/records/internal/csvscan"
	"example.com/simjoin/pipelines/records/internal/lines"
)

// A Kind says how to read the bytes of a value.
type Kind uint8

// The kinds of value. All but Binary are valid UTF-8.
const (
	Text    Kind = iota // also any empty or missing value
	Integer             // a Parquet integer in decimal, of [Column.Bits] bits
	Binary              // raw bytes from Parquet; see also Options.AllColumns
	Number              // a JSON number as written, or a Parquet float or decimal
	List                // a JSON array, as JSON text
	Map                 // a JSON object, as JSON text
)

// A Column is a sequence of values in one buffer. The zero Column is empty.
type Column struct {
	data  []byte
	spans []lines.Span
	kinds []Kind // empty while every value is Text
	bits  int
	own   []byte // the column's buffer, put aside while data borrows a chunk's
}

// Len returns the number of values.
func (c *Column) Len() int { return len(c.spans) }

// At returns value i, which must not be changed. An empty or missing value has length zero.
func (c *Column) At(i int) []byte {
	s := c.spans[i]
	return c.data[s.Start:s.End:s.End]
}

// Kind returns the kind of value i. In JSON, kinds can differ from record to record.
func (c *Column) Kind(i int) Kind {
	if i < len(c.kinds) {
		return c.kinds[i]
	}
	return Text
}

// Bits returns the width of the column's [Integer] values: 8, 16, 32 or 64.
func (c *Column) Bits() int { return c.bits }

// Append adds a copy of value.
func (c *Column) Append(value []byte, kind Kind) {
	start := len(c.data)
	c.data = append(c.data, value...)
	c.finish(start, kind)
}

// finish makes a value of the bytes added since start.
func (c *Column) finish(start int, kind Kind) {
	if kind != Text && len(c.data) > start {
		for len(c.kinds) < len(c.spans) {
			c.kinds = append(c.kinds, Text)
		}
		c.kinds = append(c.kinds, kind)
	}
	c.spans = append(c.spans, lines.NewSpan(start, len(c.data)))
}

func (c *Column) reset() {
	if c.own != nil {
		c.data = c.own
	}
	*c = Column{data: c.data[:0], spans: c.spans[:0], kinds: c.kinds[:0]}
}

// borrow makes an empty column refer to data, with n spans for the caller to fill.
func (c *Column) borrow(data []byte, n int) []lines.Span {
	if c.own = c.data; c.own == nil {
		c.own = []byte{}
	}
	c.data, c.spans = data, scratch.Resize(c.spans, n)
	return c.spans
}

// A Batch holds the records of a chunk. It is valid until the chunk is released or the Batch is parsed into again.
// Ordinals, Values and each of Extra have one entry a record, and so has IDs if [Source.HasIDs].
type Batch struct {
	Ordinals    []int64 // increasing; bad records, and blank lines of JSON Lines, leave gaps
	Values, IDs Column
	Extra       []Column
	Bad         []BadRecord // only with Options.SkipBad

	chunk *Chunk
	// line is the line of the chunk's byte counted, so that asking for each line in turn takes one pass.
	line    int64
	counted uint32

	cells   []cell // the record being parsed, by column of the file
	rows    []lines.Span
	csv     csvscan.Cells
	scratch []byte
}

// ID returns the id of record i, which is empty if it has none.
func (b *Batch) ID(i int) []byte {
	if b.IDs.Len() == 0 {
		return nil
	}
	return b.IDs.Label(i)
}

// Len returns the number of records.
func (b *Batch) Len() int { return len(b.Ordinals) }

// Line returns the line on which the record with an ordinal begins, in CSV and JSON arrays. Elsewhere it is 0, and the
// record's number tells.
func (b *Batch) Line(ordinal int64) int64 {
	c := b.chunk
	if c.file.Format != CSV && c.file.Format != JSON {
		return 0
	}
	start := c.rows[ordinal-c.First].Start
	if b.line == 0 || start < b.counted {
		b.line, b.counted = c.file.StartLine+c.line+1, 0
	}
	b.line += int64(lines.Count(c.data[b.counted:start]))
	b.counted = start
	return b.line
}

// A BadRecord is a record that could not be read.
type BadRecord struct {
	Ordinal int64
	Line    int64 // as [Batch.Line] gives it
	Reason  string
}

// A cell is one value of a record.
type cell struct {
	text []byte
	kind Kind
}

func (b *Batch) reset(c *Chunk) {
	f := c.file
	b.chunk, b.line = c, 0
	b.Ordinals, b.Bad = b.Ordinals[:0], b.Bad[:0]
	b.Values.reset()
	b.IDs.reset()
	b.Extra = scratch.Resize(b.Extra, len(f.Extra))
	for i := range b.Extra {
		b.Extra[i].reset()
	}
	b.cells = scratch.Resize(b.cells, len(f.Columns))
	clear(b.cells)
}

// add makes a record of b.cells.
func (b *Batch) add(c *Chunk, ordinal int64) {
	f := c.file
	b.Ordinals = append(b.Ordinals, ordinal)
	start, kind := len(b.Values.data), Text
	for _, column := range f.Values {
		value := b.cell(column, !c.source.Options.Untrimmed)
		if value.kind == List && len(f.Values) > 1 {
			value.text = spacedItems(value.text)
		}
		if len(value.text) > 0 && len(b.Values.data) > start {
			b.Values.data = append(b.Values.data, ' ')
		}
		b.Values.data = append(b.Values.data, value.text...)
		if len(f.Values) == 1 || value.kind == Binary {
			kind = value.kind
		}
	}
	b.Values.finish(start, kind)
	if c.source.HasIDs {
		id := b.cell(f.ID, true)
		b.IDs.Append(id.text, id.kind)
	}
	for i, column := range f.Extra {
		extra := b.cell(column, true)
		b.Extra[i].Append(extra.text, extra.kind)
	}
}

// spacedItems makes a list fit to be joined with other columns. One that nests stays JSON text.
func spacedItems(list []byte) []byte {
	var items [][]byte
	if new(Elements).List(list, func(item []byte) error {
		items = append(items, item)
		return nil
	}) != nil {
		return list
	}
	return bytes.Join(items, []byte(" "))
}

func (b *Batch) cell(column int, trimmed bool) cell {
	if column < 0 {
		return cell{}
	}
	value := b.cells[column]
	if trimmed && value.kind == Text && mayBePadded(value.text) {
		value.text = trim(value.text)
	}
	return value
}

// mayBePadded is false for text that begins and ends in visible ASCII.
func mayBePadded(text []byte) bool {
	return len(text) > 0 && (int8(text[0]) <= ' ' || int8(text[len(text)-1]) <= ' ')
}

// isPadding includes the NUL of fixed-width exports, and the byte-order mark that concatenated files have in their midst.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\uFEFF' }

func trim(text []byte) []byte { return bytes.TrimFunc(text, isPadding) }

func trimSpan(data []byte, s lines.Span) lines.Span {
	text := bytes.TrimRightFunc(s.Of(data), isPadding)
	end := int(s.Start) + len(text)
	return lines.NewSpan(end-len(bytes.TrimLeftFunc(text, isPadding)), end)
}

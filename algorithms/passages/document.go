package passages

import (
	"encoding/binary"

	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/scratch"
)

// A Span is the words, or the characters, from Start up to but not including End.
type Span struct{ Start, End uint32 }

// Len returns the length of the span.
func (s Span) Len() int { return int(s.End - s.Start) }

func (s Span) contains(inner Span) bool { return s.Start <= inner.Start && inner.End <= s.End }

func (s Span) overlaps(other Span) bool { return s.Start < other.End && other.Start < s.End }

func (s Span) hull(other Span) Span { return Span{min(s.Start, other.Start), max(s.End, other.End)} }

// AppendMerged appends a span to others that start no later, and merges it with the last if they touch.
func AppendMerged(spans []Span, s Span) []Span {
	if last := len(spans) - 1; last >= 0 && s.Start <= spans[last].End {
		spans[last].End = max(spans[last].End, s.End)
		return spans
	}
	return append(spans, s)
}

// A Name identifies a document.
type Name struct {
	// Place is unique within a collection, and smaller in earlier documents.
	Place uint64
	ID    []byte
	// Length counts the characters of the whole text.
	Length uint32
}

// appendDetails encodes all but the place.
func (n Name) appendDetails(dst []byte) []byte {
	return blocks.AppendSized(binary.AppendUvarint(dst, uint64(n.Length)), n.ID)
}

// A cursor reads the fields of a row.
type cursor []byte

func (c *cursor) number() uint64 {
	n, size := binary.Uvarint(*c)
	*c = (*c)[size:]
	return n
}

func (c *cursor) span() Span {
	start := uint32(c.number())
	return Span{start, start + uint32(c.number())}
}

func appendSpan(dst []byte, s Span) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(s.Start)), uint64(s.Len()))
}

func (c *cursor) details(place uint64) Name {
	n := Name{Place: place, Length: uint32(c.number())}
	n.ID, *c = blocks.CutSized(*c)
	return n
}

// A Document is the words of a text, or of some excerpts from it.
type Document struct {
	Name
	Words []uint64
	// chars has the characters that each word came from.
	chars []Span
	// excerpts has the positions of Words in the whole text.
	excerpts []Span
	// skimmer, unless it is nil, has yet to fill in chars and Length.
	skimmer *Reader
}

// Append encodes the whole of a document that a [Reader] gave.
func (d *Document) Append(dst []byte) []byte { return d.appendExcerpts(dst, d.excerpts) }

// appendExcerpts encodes parts of a whole document: its name, the parts, their words in 8 bytes each, and then for each
// word the distance from the start of the one before, and its length.
func (d *Document) appendExcerpts(dst []byte, excerpts []Span) []byte {
	if d.skimmer != nil {
		d.skimmer.locate(excerpts)
	}
	dst = binary.AppendUvarint(d.appendDetails(binary.AppendUvarint(dst, d.Place)), uint64(len(excerpts)))
	for _, e := range excerpts {
		dst = appendSpan(dst, e)
	}
	for _, e := range excerpts {
		for _, word := range d.Words[e.Start:e.End] {
			dst = binary.LittleEndian.AppendUint64(dst, word)
		}
	}
	var last uint32
	for _, e := range excerpts {
		for _, c := range d.chars[e.Start:e.End] {
			if step, length := c.Start-last, c.End-c.Start; step|length < 0x80 {
				dst = append(dst, byte(step), byte(length))
			} else {
				dst = appendSpan(dst, Span{step, step + length})
			}
			last = c.Start
		}
	}
	return dst
}

// DecodeWords sets the name and the words of d, and returns the rest of the row. The ID points into the row.
func (d *Document) DecodeWords(row []byte) []byte {
	c, words := cursor(row), 0
	d.Name = c.details(c.number())
	d.excerpts = scratch.Resize(d.excerpts, int(c.number()))
	for i := range d.excerpts {
		d.excerpts[i] = c.span()
		words += d.excerpts[i].Len()
	}
	d.Words = scratch.Resize(d.Words, words)
	for i := range d.Words {
		d.Words[i] = binary.LittleEndian.Uint64(c[8*i:])
	}
	return c[8*words:]
}

// Decode reverses [Document.Append], or reads the excerpts that a [Cutter] made.
func (d *Document) Decode(row []byte) {
	row = d.DecodeWords(row)
	d.chars = scratch.Resize(d.chars, len(d.Words))
	var start uint32
	for i := range d.chars {
		step, length := uint32(row[0]), uint32(row[1])
		if step|length < 0x80 {
			row = row[2:]
		} else {
			c := cursor(row)
			step, length = uint32(c.number()), uint32(c.number())
			row = c
		}
		start += step
		d.chars[i] = Span{start, start + length}
	}
}

// NameOf returns the name of an encoded document.
func NameOf(row []byte) Name {
	c := cursor(row)
	return c.details(c.number())
}

package passages

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/scratch"
)

// A Reader turns UTF-8 texts into documents, each of which is valid until the next. Each goroutine needs its own.
type Reader struct {
	shingler *text.Shingler
	spans    []text.Span
	document Document
	chunks   []chunk
}

// A chunk is a part of a text that no word leaves. Where its words came from is worked out only if that is needed.
type chunk struct {
	text                 []byte
	firstWord, firstChar uint32
	located              bool
}

// NewReader returns a reader.
func NewReader() *Reader {
	return &Reader{shingler: text.NewShingler(text.Tokens{Unit: text.Words, K: 1})}
}

// Read returns the whole of a text as a document.
func (r *Reader) Read(place uint64, id, content []byte) *Document {
	d := r.begin(place, id, content)
	r.countChars()
	d.chars = slices.Grow(d.chars, cap(d.Words))
	for i := range r.chunks {
		first := len(d.Words)
		r.spans = r.shingler.AppendSpans(r.spans[:0], r.chunks[i].text)
		d.Words, d.chars = scratch.Extend(d.Words, len(r.spans)), scratch.Extend(d.chars, len(r.spans))
		for n, word := range r.spans {
			d.Words[first+n] = word.Hash
		}
		r.chunks[i].place(r.spans, d.chars[first:])
	}
	d.excerpts = append(d.excerpts[:0], Span{0, uint32(len(d.Words))})
	return d
}

// Skim is Read for a document of which little or nothing will be encoded. It is several times faster, and refers to the text.
func (r *Reader) Skim(place uint64, id, content []byte) *Document {
	d := r.begin(place, id, content)
	for i := range r.chunks {
		r.chunks[i].firstWord = uint32(len(d.Words))
		d.Words = r.shingler.AppendWords(d.Words, r.chunks[i].text)
	}
	d.excerpts, d.skimmer = append(d.excerpts[:0], Span{0, uint32(len(d.Words))}), r
	return d
}

// begin empties the document, and cuts the text into chunks, each before a space.
func (r *Reader) begin(place uint64, id, content []byte) *Document {
	const chunkBytes = 1000
	usualWords := len(content) / 6 // to grow by steps would copy a huge document several times
	for r.chunks = r.chunks[:0]; len(content) > 0; {
		end := len(content)
		if space := bytes.IndexByte(content[min(chunkBytes, end):], ' '); space >= 0 {
			end = chunkBytes + space
		}
		r.chunks, content = append(r.chunks, chunk{text: content[:end]}), content[end:]
	}
	d := &r.document
	d.Name, d.Words, d.chars, d.skimmer = Name{Place: place, ID: id}, slices.Grow(d.Words[:0], usualWords), d.chars[:0], nil
	return d
}

func (r *Reader) countChars() {
	for i := range r.chunks {
		c := &r.chunks[i]
		c.firstChar = r.document.Length
		r.document.Length += uint32(len(c.text) - continuations(c.text))
	}
}

// locate finds the characters of some words of a skimmed document.
func (r *Reader) locate(words []Span) {
	d := &r.document
	if d.Length == 0 {
		r.countChars()
		d.chars = scratch.Resize(d.chars, len(d.Words))
	}
	for _, w := range words {
		i := max(sort.Search(len(r.chunks), func(i int) bool { return r.chunks[i].firstWord > w.Start })-1, 0)
		for ; i < len(r.chunks) && r.chunks[i].firstWord < w.End; i++ {
			if c := &r.chunks[i]; !c.located {
				r.spans, c.located = r.shingler.AppendSpans(r.spans[:0], c.text), true
				c.place(r.spans, d.chars[c.firstWord:])
			}
		}
	}
}

// place turns the bytes of the chunk's words into characters of the whole text.
func (c *chunk) place(words []text.Span, chars []Span) {
	ascii, at, start := continuations(c.text) == 0, 0, c.firstChar
	count := func(from, to int) uint32 {
		if ascii {
			return uint32(to - from)
		}
		return uint32(to - from - continuations(c.text[from:to]))
	}
	for i, word := range words {
		at, start = word.Start, start+count(at, word.Start)
		chars[i] = Span{start, start + count(at, word.End)}
	}
}

// continuations counts the bytes that do not start a character. It is several times faster than utf8.RuneCount.
func continuations(text []byte) (n int) {
	for ; len(text) >= 8; text = text[8:] {
		x := binary.LittleEndian.Uint64(text)
		n += bits.OnesCount64(x &^ (x << 1) & 0x8080808080808080)
	}
	for _, b := range text {
		n += int(b &^ (b << 1) >> 7)
	}
	return n
}

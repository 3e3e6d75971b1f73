// Package lines finds line ends. A line ends at LF, CRLF or a lone CR, in any mixture.
package lines

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A Span is the half-open range of bytes that a line, row or value occupies in a buffer.
type Span struct{ Start, End uint32 }

// NewSpan returns the span from start to end. Buffers stay far below 4 GiB.
func NewSpan(start, end int) Span { return Span{uint32(start), uint32(end)} }

// Of returns the bytes of data that s covers.
func (s Span) Of(data []byte) []byte { return data[s.Start:s.End] }

// Count returns the number of line ends in data.
func Count(data []byte) int {
	n := bytes.Count(data, []byte{'\n'})
	for {
		i := bytes.IndexByte(data, '\r')
		if i < 0 {
			return n
		}
		if data = data[i+1:]; len(data) == 0 || data[0] != '\n' {
			n++
		}
	}
}

// Whole returns the length of the whole lines at the start of data, which more input follows.
// A final CR is held back, since its LF may be next.
func Whole(data []byte) int {
	data = bytes.TrimSuffix(data, []byte{'\r'})
	if bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(data, '\r') < 0 {
		return 0 // the forward search is vectorised, and the backward one is not
	}
	end := len(data)
	for !IsEnd(data[end-1]) {
		end--
	}
	return end
}

// IsEnd reports whether b is CR or LF.
func IsEnd(b byte) bool { return b == '\n' || b == '\r' }

// Skip returns the position after the line end at data[i], or len(data) if i is there already.
func Skip(data []byte, i int) int {
	if i+1 < len(data) && data[i] == '\r' && data[i+1] == '\n' {
		return i + 2
	}
	return min(i+1, len(data))
}

// A Finder finds the successive occurrences of a byte in one buffer. It remembers its last answer,
// so asking often about a rare byte costs one pass in all.
type Finder struct {
	target byte
	found  int
}

// NewFinder returns a Finder of target.
func NewFinder(target byte) Finder { return Finder{target, -1} }

// Next returns the first occurrence at or after from, or len(data). From must not decrease between calls.
func (f *Finder) Next(data []byte, from int) int {
	if f.found < from {
		f.search(data, from)
	}
	return f.found
}

func (f *Finder) search(data []byte, from int) {
	f.found = len(data)
	if i := bytes.IndexByte(data[from:], f.target); i >= 0 {
		f.found = from + i
	}
}

// Ends finds the successive line ends of one buffer.
type Ends struct{ lf, cr Finder }

// NewEnds returns an Ends for a new buffer.
func NewEnds() Ends { return Ends{NewFinder('\n'), NewFinder('\r')} }

// Next returns where the first line end at or after from begins, or len(data). From must not decrease between calls.
func (e *Ends) Next(data []byte, from int) int {
	return min(e.lf.Next(data, from), e.cr.Next(data, from))
}

// First returns the first line of data, without its end.
func First(data []byte) []byte {
	ends := NewEnds()
	return data[:ends.Next(data, 0)]
}

// Split fills spans with the lines of data, without their ends. Data must hold exactly len(spans) lines.
func Split(data []byte, spans []Span) {
	if len(spans) == 0 || splitEqual(data, spans) {
		return
	}
	start := 0
	if bytes.IndexByte(data, '\r') < 0 {
		if len(data) < shortLineBytes*len(spans) {
			spans, start = splitShort(data, spans)
		}
		for ; len(spans) > 1; spans = spans[1:] {
			end := start + bytes.IndexByte(data[start:], '\n')
			spans[0] = NewSpan(start, end)
			start = end + 1
		}
	}
	ends := NewEnds()
	for i := range spans {
		end := ends.Next(data, start)
		spans[i] = NewSpan(start, end)
		start = Skip(data, end)
	}
}

// splitEqual handles lines of one length, such as hashes, without searching: if each expected place
// holds a line end then, the number of lines being known, no other place does.
func splitEqual(data []byte, spans []Span) bool {
	width := len(data) / len(spans)
	if width < 2 || width*len(spans) != len(data) {
		return false
	}
	end := width
	for i := range spans {
		if data[end-1] != '\n' {
			return false
		}
		spans[i] = NewSpan(end-width, end-1)
		if data[end-2] == '\r' {
			spans[i].End--
		}
		end += width
	}
	return true
}

// shortLineBytes is the mean length below which splitShort beats a search for each line.
const shortLineBytes = 32

// splitShort finds all LFs of 64 bytes at once. It returns the spans that it left, and where the first of them begins.
func splitShort(data []byte, spans []Span) (rest []Span, start int) {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	const gather = 0x0002040810204081 // multiplies the top bit of each byte into the top byte
	n := 0
	for base := 0; base+64 <= len(data); base += 64 {
		block, mask := (*[64]byte)(data[base:]), uint64(0)
		for i := 0; i < 64; i += 8 {
			word := binary.LittleEndian.Uint64(block[i:]) ^ ones*'\n'
			zeros := ^(word&low7 + low7 | word | low7)
			mask = mask>>8 | zeros*gather&(0xff<<56)
		}
		for ; mask != 0; mask &= mask - 1 {
			end := base + bits.TrailingZeros64(mask)
			spans[n] = NewSpan(start, end)
			n, start = n+1, end+1
		}
	}
	return spans[n:], start
}

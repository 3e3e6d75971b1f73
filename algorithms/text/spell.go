package text

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// A speller writes out the words of a text, normalised and folded, with zero bytes between them. What follows is then the
// same for every script. An ASCII character is always spelt as one byte.
//
// Text is normalised a segment at a time: a character, and those after it that may combine with it. Most segments are one
// character, whose spelling is in a table.
type speller struct {
	spelt []byte
	folder
	// segments has the spellings of recent segments that the table lacks.
	segments map[string][]byte
}

const (
	eachByte  = 0x0101010101010101
	highBits  = 0x80 * eachByte
	lowerCase = 0x20 * eachByte // digits have this bit already
)

func (s *speller) spell(text []byte) {
	spelt := s.spelt[:0]
	// The last segment began at start in text, and at spelling in spelt.
	for at, start, spelling := 0, 0, 0; at < len(text); {
		var size int
		r := rune(text[at])
		switch {
		case r < utf8.RuneSelf:
			if at+8 > len(text) {
				spelt, size = appendASCII(spelt, text[at:])
			} else if x := binary.LittleEndian.Uint64(text[at:]); x&highBits == 0 {
				spelt, size = appendASCII(spelt, text[at:])
			} else {
				size = bits.TrailingZeros64(x&highBits) / 8
				spelt = binary.LittleEndian.AppendUint64(spelt, spellEight(x))[:len(spelt)+size]
			}
			at += size
			start, spelling = at-1, len(spelt)-1
			continue
		// Decoding the usual sizes in line is twice as fast as a call.
		case r >= 0xc2 && r < 0xe0 && at+1 < len(text) && text[at+1]&0xc0 == 0x80:
			r, size = r&0x1f<<6|rune(text[at+1]&0x3f), 2
		case r >= 0xe1 && r < 0xf0 && at+2 < len(text) && text[at+1]&0xc0 == 0x80 && text[at+2]&0xc0 == 0x80:
			r, size = r&0x0f<<12|rune(text[at+1]&0x3f)<<6|rune(text[at+2]&0x3f), 3
		default:
			r, size = utf8.DecodeRune(text[at:])
		}
		c := lookUp(r)
		if c&combining == 0 {
			start, spelling = at, len(spelt)
		}
		if c&(combining|lengthy) == 0 {
			spelt, at = c.appendTo(spelt), at+size
		} else {
			at = segmentEnd(text, at+size)
			spelt = s.appendSegment(spelt[:spelling], text[start:at])
		}
	}
	s.spelt = spelt
}

// segmentEnd returns the first offset, from the given one on, at which a segment starts.
func segmentEnd(text []byte, at int) int {
	for at < len(text) {
		r, size := utf8.DecodeRune(text[at:])
		if lookUp(r)&combining == 0 {
			break
		}
		at += size
	}
	return at
}

func (s *speller) appendSegment(spelt, segment []byte) []byte {
	const mostKept, longestKept = 1 << 14, 32
	spelling, known := s.segments[string(segment)]
	if !known {
		if s.segments == nil || len(s.segments) == mostKept {
			s.segments = map[string][]byte{}
		}
		if spelling = appendSpelling(nil, s.fold(segment)); len(segment) <= longestKept {
			s.segments[string(segment)] = spelling
		}
	}
	return append(spelt, spelling...)
}

// appendASCII spells a text, which is not empty, up to its first byte beyond ASCII. It returns how many bytes that is.
func appendASCII(spelt, text []byte) (_ []byte, size int) {
	spelt = slices.Grow(spelt, len(text)+blockBytes)
	size = spellASCII(spelt[len(spelt):cap(spelt)], text)
	return spelt[:len(spelt)+size], size
}

func spellASCIIPortable(spelt, text []byte) (size int) {
	for ; size+8 <= len(text); size += 8 {
		x := binary.LittleEndian.Uint64(text[size:])
		if binary.LittleEndian.PutUint64(spelt[size:], spellEight(x)); x&highBits != 0 {
			return size + bits.TrailingZeros64(x&highBits)/8
		}
	}
	for ; size < len(text) && text[size] < utf8.RuneSelf; size++ {
		spelt[size] = byte(spellEight(uint64(text[size])))
	}
	return size
}

// spellEight spells those of eight bytes that are ASCII.
func spellEight(x uint64) uint64 {
	x &^= highBits
	return (x | lowerCase) & ((within(x, '0', '9') | within(x|lowerCase, 'a', 'z')) & highBits >> 7 * 0xff)
}

// within sets the high bit of each ASCII byte that lies from first to last.
func within(ascii, first, last uint64) uint64 {
	return (ascii + (0x80-first)*eachByte) &^ (ascii + (0x7f-last)*eachByte)
}

package text

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"example.com/simjoin/internal/scratch"
)

// A Span is a word or an item, and the bytes of the original text that it came from.
// Words that came from one character, such as the 1 and the 2 of ½, have the same bytes.
type Span struct {
	Start, End int
	Hash       uint64
}

// AppendSpans appends the items of text to dst if those are the shingler's tokens, and else its words.
// It is a few times slower than [Shingler.AppendWords], which gives the same hashes.
func (s *Shingler) AppendSpans(dst []Span, text []byte) []Span {
	if s.tokens.Unit == Items {
		return s.appendItems(dst, text)
	}
	s.spellPieces(text)
	s.hashes = s.appendWords(s.hashes[:0])
	dst = slices.Grow(dst, len(s.hashes))
	pieces := s.pieces
	// origin returns the bytes of text that a spelt byte came from. The offsets must not fall.
	origin := func(at int) (start, end int) {
		for pieces[1].spelt <= at {
			pieces = pieces[1:]
		}
		if p := pieces[0]; p.ascii {
			return p.start + at - p.spelt, p.start + at - p.spelt + 1
		}
		return pieces[0].start, pieces[1].start
	}
	for i, hash := range s.hashes {
		start, _ := origin(int(s.edges[2*i]))
		_, end := origin(int(s.edges[2*i+1]) - 1)
		dst = append(dst, Span{start, end, hash})
	}
	return dst
}

// appendItems splits as [bytes.Fields] does.
func (s *Shingler) appendItems(dst []Span, text []byte) []Span {
	s.spelt = scratch.Resize(s.spelt, len(text))
	marks, seen := s.spelt[:len(text)], byte(0)
	for i, b := range text {
		marks[i], seen = itemMarks[b], seen|b
	}
	for at := 0; at < len(text) && seen >= utf8.RuneSelf; at++ {
		// Only these bytes start white space beyond ASCII.
		if b := text[at]; b == 0xc2 || b-0xe1 <= 2 {
			if r, size := utf8.DecodeRune(text[at:]); unicode.IsSpace(r) {
				clear(marks[at : at+size])
			}
		}
	}
	for edges := s.findWords(); len(edges) > 0; edges = edges[2:] {
		dst = append(dst, Span{int(edges[0]), int(edges[1]), HashItem(text[edges[0]:edges[1]])})
	}
	return dst
}

// itemMarks spells ASCII white space as zero, and every other byte as a letter.
var itemMarks = func() (marks [256]byte) {
	for b := range marks {
		if b >= utf8.RuneSelf || !unicode.IsSpace(rune(b)) {
			marks[b] = 'x'
		}
	}
	return marks
}()

// A piece is one segment or a stretch of ASCII. It begins at start in the text, and at spelt in the spelling.
type piece struct {
	start, spelt int
	ascii        bool
}

// spellPieces is spell, but also lists the pieces, and an empty one after them.
func (s *Shingler) spellPieces(text []byte) {
	s.spelt, s.pieces = s.spelt[:0], s.pieces[:0]
	for at := 0; at < len(text); {
		p, size := piece{start: at, spelt: len(s.spelt)}, 0
		if text[at] < utf8.RuneSelf {
			if s.spelt, size = appendASCII(s.spelt, text[at:]); segmentEnd(text, at+size) > at+size {
				s.spelt, size = s.spelt[:len(s.spelt)-1], size-1 // the last starts a longer segment
			}
		}
		if p.ascii = size > 0; p.ascii {
			at += size
		} else {
			_, size = utf8.DecodeRune(text[at:])
			at = segmentEnd(text, at+size)
			s.spelt = s.appendSegment(s.spelt, text[p.start:at])
		}
		s.pieces = append(s.pieces, p)
	}
	s.pieces = append(s.pieces, piece{start: len(text), spelt: len(s.spelt)})
}

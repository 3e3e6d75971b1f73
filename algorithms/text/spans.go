package text

import (
	"bytes"

	"golang.org/x/text/unicode/norm"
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
		end := 0
		for item := range bytes.FieldsSeq(text) {
			start := end + bytes.Index(text[end:], item)
			end = start + len(item)
			dst = append(dst, Span{start, end, HashItem(item)})
		}
		return dst
	}
	var hash [1]uint64
	for edges := s.runs(text); len(edges) > 0; edges = edges[2:] {
		if hashPlainWords(hash[:], s.padded, edges[:2]) == 1 {
			dst = append(dst, Span{int(edges[0]), int(edges[1]), hash[0]})
		} else {
			dst = s.appendFoldedSpans(dst, text[:edges[1]], int(max(edges[0], 1)-1))
		}
	}
	return dst
}

// appendFoldedSpans folds text from an offset one normalisation segment at a time, to know where each byte came from.
func (s *Shingler) appendFoldedSpans(dst []Span, text []byte, from int) []Span {
	s.pieced, s.origins = s.pieced[:0], s.origins[:0]
	for from < len(text) {
		to := from + norm.NFKC.NextBoundary(text[from:], true)
		s.pieced = append(s.pieced, s.fold(text[from:to])...)
		for len(s.origins) < len(s.pieced) {
			s.origins = append(s.origins, [2]int{from, to})
		}
		from = to
	}
	for word := range splitWords(s.pieced) {
		at := cap(s.pieced) - cap(word)
		dst = append(dst, Span{s.origins[at][0], s.origins[at+len(word)-1][1], hashWord(word)})
	}
	return dst
}

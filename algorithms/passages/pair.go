package passages

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// A Pair is two documents and the passages that they share. Left is the earlier one within a collection, and otherwise
// the one that is not a reference.
type Pair struct {
	Left, Right Name
	Passages    []Passage
}

// A Passage is a stretch of each of two documents. It begins and ends with a word that both have.
type Passage struct {
	// Left and Right count the code points of the original texts.
	Left, Right Span
	// Matched counts the words that lie in shared runs, and Words those of the longer side.
	Matched, Words uint32
	// Crowded says that it holds a window which counts only against this, the earliest of its many holders.
	Crowded bool
}

// Score is the share of the passage that was matched. It is 1 for a verbatim copy.
func (p Passage) Score() float64 { return float64(p.Matched) / float64(p.Words) }

// Append encodes a pair, having sorted its passages by where they are on the left, and then on the right.
func (p *Pair) Append(dst []byte) []byte {
	slices.SortFunc(p.Passages, func(a, b Passage) int {
		return cmp.Or(cmp.Compare(a.Left.Start, b.Left.Start), cmp.Compare(a.Right.Start, b.Right.Start),
			cmp.Compare(a.Left.End, b.Left.End), cmp.Compare(a.Right.End, b.Right.End))
	})
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, p.Left.Place), p.Right.Place)
	for _, n := range [...]Name{p.Left, p.Right} {
		dst = n.appendDetails(dst)
	}
	for _, s := range p.Passages {
		dst = appendSpan(appendSpan(appendSpan(dst, s.Left), s.Right), Span{s.Matched, s.Words})
		if dst = append(dst, 0); s.Crowded {
			dst[len(dst)-1] = 1
		}
	}
	return dst
}

// PlacesOf returns the places of an encoded pair.
func PlacesOf(row []byte) (left, right uint64) {
	c := cursor(row)
	return c.number(), c.number()
}

// Decode reverses Append. The IDs point into the row.
func (p *Pair) Decode(row []byte) {
	c := cursor(row)
	left, right := c.number(), c.number()
	p.Left, p.Right, p.Passages = c.details(left), c.details(right), p.Passages[:0]
	for len(c) > 0 {
		left, right, words := c.span(), c.span(), c.span()
		p.Passages = append(p.Passages, Passage{left, right, words.Start, words.End, c.number() == 1})
	}
}

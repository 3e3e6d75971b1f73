package passages

import (
	"cmp"
	"slices"

	"example.com/simjoin/algorithms/passages"
)

// What a pane shows, in characters. They keep a page small enough for a browser, whatever the documents.
const (
	// A longer text loses the middle of what lies between its passages, and a longer passage loses its own middle.
	wholeChars   = 6000
	contextChars = 240
	paneChars    = 40_000
	panePassages = 200
)

// A pane is one of two texts that stand side by side.
type pane struct {
	Label          string
	Copied, Length int64
	Pieces         []piece
	// Unshown counts the passages that there was no room for.
	Unshown int64

	spans []passages.Span
	shown int
}

// A piece is a stretch of a pane's text: Head, then some characters left out, then Tail.
type piece struct {
	Head, Tail string
	Omitted    int64
	// Passage is its number from 1, or 0 for what lies between passages.
	Passage int
}

// Colour tells neighbouring passages apart.
func (p piece) Colour() int { return p.Passage % 4 }

// fill cuts a text into pieces at the pane's spans. Where passages overlap, the later one begins at the end of the other.
func (p *pane) fill(content []byte) {
	text := []rune(string(content))
	order := make([]int, len(p.spans))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.spans[a].Start, p.spans[b].Start) })
	at, context := 0, wholeChars
	if len(text) > wholeChars {
		context = contextChars
	}
	for n, i := range order {
		if p.shown > paneChars || n == panePassages {
			p.Unshown = int64(len(order) - n)
			return
		}
		start, end := max(at, int(p.spans[i].Start)), max(at, int(p.spans[i].End))
		p.add(text[at:start], context, 0)
		p.add(text[start:end], wholeChars/2, i+1)
		at = end
	}
	p.add(text[at:], context, 0)
}

// add appends a piece, and leaves out all but so many characters at each of its ends.
func (p *pane) add(text []rune, ends, passage int) {
	next := piece{Passage: passage}
	if omitted := len(text) - 2*ends; omitted > contextChars {
		next.Head, next.Omitted, next.Tail = string(text[:ends]), int64(omitted), string(text[ends+omitted:])
	} else {
		next.Head = string(text)
	}
	p.Pieces, p.shown = append(p.Pieces, next), p.shown+len(text)-int(next.Omitted)
}

package passages

import (
	"cmp"
	"slices"
	"unicode"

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

	all   []passages.Passage
	side  int
	shown int
}

// A piece is a stretch of a pane's text: Head, then some characters left out, then Tail.
type piece struct {
	Head, Tail string
	Omitted    int64
	// Passage is its number from 1, or 0 for what lies between passages.
	Passage int
	// Alike is the score of a passage that is not verbatim, in percent.
	Alike uint32
}

// Colour tells neighbouring passages apart.
func (p piece) Colour() int { return p.Passage % 4 }

// fill cuts a text into pieces at the pane's side of the passages. Where passages overlap, the later one begins at the end of the other.
func (p *pane) fill(content []byte) {
	text, spans := []rune(string(content)), appendSide(nil, p.all, p.side)
	order := make([]int, len(spans))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(spans[a].Start, spans[b].Start) })
	at, context := 0, wholeChars
	if len(text) > wholeChars {
		context = contextChars
	}
	for n, i := range order {
		if p.shown > paneChars || n == panePassages {
			p.Unshown = int64(len(order) - n)
			return
		}
		start, end := max(at, int(spans[i].Start)), max(at, int(spans[i].End))
		p.add(text[at:start], context, piece{})
		p.add(text[start:end], wholeChars/2, p.mark(i))
		at = end
	}
	p.add(text[at:], context, piece{})
}

// mark returns the piece of a passage, without its text.
func (p *pane) mark(i int) piece {
	if passage := p.all[i]; passage.Matched < passage.Words {
		return piece{Passage: i + 1, Alike: max(uint32(100*passage.Score()), 1)}
	}
	return piece{Passage: i + 1}
}

// add appends a piece, and leaves out all but about so many characters at each of its ends.
func (p *pane) add(text []rune, ends int, next piece) {
	if len(text)-2*ends > contextChars {
		from, to := nextSpace(text, ends), nextSpace(text, len(text)-ends)
		next.Head, next.Omitted, next.Tail = string(text[:from]), int64(to-from), string(text[to:])
	} else {
		next.Head = string(text)
	}
	p.Pieces, p.shown = append(p.Pieces, next), p.shown+len(text)-int(next.Omitted)
}

// nextSpace moves a cut to the end of the word, if that is near.
func nextSpace(text []rune, at int) int {
	const near = 30
	return at + max(slices.IndexFunc(text[at:at+near], unicode.IsSpace), 0)
}

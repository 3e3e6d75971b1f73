package text

import (
	"iter"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A class says what part a normalised character plays in words.
type class uint8

const (
	separator class = iota
	joining         // joins its neighbours in a word
	alone           // is a word by itself
)

// A character is what the tokenizer needs to know of a code point.
type character struct {
	// folded is the one character that it becomes whatever precedes it, or -1 if there is none such.
	folded rune
	class  class
}

const pageSize = 128

// pages caches characters. A page is filled on first use, since a text draws on few of them.
var pages [(unicode.MaxRune + 1) / pageSize]atomic.Pointer[[pageSize]character]

func lookUp(r rune) character {
	page := pages[uint32(r)/pageSize].Load()
	if page == nil {
		page = fillPage(r)
	}
	return page[uint32(r)%pageSize]
}

func fillPage(member rune) *[pageSize]character {
	page := new([pageSize]character)
	var f folder
	for i := range page {
		r := member/pageSize*pageSize + rune(i)
		page[i] = character{folded: -1, class: classify(r)}
		raw := []byte(string(r))
		folded := f.foldFully(raw)
		// RuneError stands for any byte that is not UTF-8, and those must stay distinct.
		one, size := utf8.DecodeRune(folded)
		if size == len(folded) && one != utf8.RuneError && startsSegment(raw) && startsSegment(f.normal) {
			page[i].folded = one
		}
	}
	pages[member/pageSize].Store(page)
	return page
}

func startsSegment(text []byte) bool { return norm.NFKC.Properties(text).BoundaryBefore() }

func classify(r rune) class {
	const prolongedSound = 'ー' // written among kana, though Unicode gives it no script
	switch {
	case !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit):
		return separator
	case r == prolongedSound, unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return alone
	default:
		return joining
	}
}

// A folder normalises text and folds its case. A result is valid until the next call.
type folder struct{ normal, folded []byte }

var caseFolder = cases.Fold() // it has no state, so goroutines may share it

func (f *folder) fold(text []byte) []byte {
	f.folded = f.folded[:0]
	for rest := text; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r = lookUp(r).folded; r < 0 {
			return f.foldFully(text)
		}
		f.folded, rest = utf8.AppendRune(f.folded, r), rest[size:]
	}
	return f.folded
}

func (f *folder) foldFully(text []byte) []byte {
	f.normal = norm.NFKC.Append(f.normal[:0], text...)
	f.folded = append(f.folded[:0], caseFolder.Bytes(f.normal)...)
	return f.folded
}

// splitWords yields the words of folded text.
func splitWords(folded []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		start := 0
		for at := 0; at < len(folded); {
			r, size := utf8.DecodeRune(folded[at:])
			if kind := lookUp(r).class; kind != joining {
				if start < at && !yield(folded[start:at]) || kind == alone && !yield(folded[at:at+size]) {
					return
				}
				start = at + size
			}
			at += size
		}
		if start < len(folded) {
			yield(folded[start:])
		}
	}
}

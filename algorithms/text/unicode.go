package text

import (
	"encoding/binary"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// A character is what the tokenizer needs to know of a code point. Its low seven bytes are its spelling, and the last has
// the size of that and the flags.
type character uint64

const (
	sizeShift = 56

	combining character = 1 << 63 // it does not start a segment
	lengthy   character = 1 << 62 // its spelling does not fit
)

// appendTo appends the spelling of a character that has no flags.
func (c character) appendTo(spelt []byte) []byte {
	return binary.LittleEndian.AppendUint64(spelt, uint64(c))[:len(spelt)+int(c>>sizeShift)]
}

// characters is filled as they are met. A text draws on few, so few pages of it are ever touched.
var characters [unicode.MaxRune + 1]atomic.Uint64

func lookUp(r rune) character {
	if c := characters[r].Load(); c != 0 {
		return character(c)
	}
	return learn(r)
}

func learn(r rune) (c character) {
	var f folder
	var room [8]byte
	raw := []byte(string(r))
	switch spelling := appendSpelling(room[:0], f.fold(raw)); {
	case !startsSegment(raw) || !startsSegment(f.normal):
		c = combining
	case len(spelling) >= len(room):
		c = lengthy
	default:
		c = character(binary.LittleEndian.Uint64(room[:])) | character(len(spelling))<<sizeShift
	}
	characters[r].Store(uint64(c))
	return c
}

func startsSegment(text []byte) bool { return norm.NFKC.Properties(text).BoundaryBefore() }

// appendSpelling puts a zero for each character of folded text that is in no word, and around each that is a word by itself.
func appendSpelling(spelt, folded []byte) []byte {
	const prolongedSound = 'ー' // written among kana, though Unicode gives it no script
	for _, r := range string(folded) {
		switch {
		case !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit):
			spelt = append(spelt, 0)
		case r == prolongedSound, unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
			unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
			spelt = append(utf8.AppendRune(append(spelt, 0), r), 0)
		default:
			spelt = utf8.AppendRune(spelt, r)
		}
	}
	return spelt
}

// A folder normalises text and folds its case. A result is valid until the next call.
type folder struct{ normal, folded []byte }

var caseFolder = cases.Fold() // it has no state, so goroutines may share it

func (f *folder) fold(text []byte) []byte {
	f.normal = norm.NFKC.Append(f.normal[:0], text...)
	f.folded, _, _ = transform.Append(caseFolder, f.folded[:0], f.normal) // folding never fails
	return f.folded
}

package editdist

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Normalizer turns text into a value: Unicode's composed form NFC, in which a letter and its accent are one symbol
// however they were typed.
type Normalizer struct {
	// IgnoreCase applies Unicode's full case folding, under which ß is ss.
	IgnoreCase bool
	// IgnoreAccents drops the accents of Latin, Greek and Cyrillic letters, and the strokes of ł, ø, đ, ħ and ŧ. Vowel
	// signs and the other marks with which some scripts spell are kept.
	IgnoreAccents bool
}

var caseFolder = cases.Fold()

// Append appends the value of text to dst, all of whose spare room it may overwrite. On an error it returns dst as it was.
func (n Normalizer) Append(dst, text []byte) ([]byte, error) {
	// Text below U+0300, where the combining marks begin, is always composed.
	const firstByteOfMarks = 0xcc
	start := len(dst)
	switch {
	case isASCII(text):
		dst = appendShort(dst, text)
		if n.IgnoreCase {
			lowerASCII(dst[start:])
		}
	case !utf8.Valid(text):
		return dst, errors.New("the text is not valid UTF-8")
	case n == Normalizer{} && slices.Max(text) < firstByteOfMarks:
		dst = append(dst, text...)
	default:
		dst = append(dst, norm.NFC.Bytes(n.fold(text))...)
	}
	if len(dst)-start > MaxLength {
		if length := utf8.RuneCount(dst[start:]); length > MaxLength {
			return dst[:start], fmt.Errorf("the text has %d characters, and edit distance is limited to %d", length, MaxLength)
		}
	}
	return dst, nil
}

func lowerASCII(text []byte) {
	for i, b := range text {
		if 'A' <= b && b <= 'Z' {
			text[i] = b - 'A' + 'a'
		}
	}
}

func (n Normalizer) fold(text []byte) []byte {
	if n.IgnoreCase {
		text = caseFolder.Bytes(norm.NFD.Bytes(text))
	}
	if n.IgnoreAccents {
		text = bytes.Map(withoutAccent, norm.NFD.Bytes(text))
	}
	return text
}

var stroked, unstroked = []rune("łŁøØđĐħĦŧŦ"), []rune("lLoOdDhHtT")

// withoutAccent maps a symbol of decomposed text as [bytes.Map] asks.
func withoutAccent(r rune) rune {
	const firstAccent, lastAccent = 0x300, 0x36f
	const negation = 0x338 // the slash of ≠ and ∉
	if r < utf8.RuneSelf || r == negation {
		return r
	}
	if firstAccent <= r && r <= lastAccent {
		return -1
	}
	if i := slices.Index(stroked, r); i >= 0 {
		return unstroked[i]
	}
	return r
}

// Package text turns a text into words and shingles, in one way for every command.
//
// Text is NFKC-normalised and then case-folded. A word is a maximal run of letters, marks and digits, except that in
// scripts written without spaces (Han, kana, Thai, Lao, Khmer and Myanmar) each character is a word. Digits and accents
// are kept. A shingle, the k-gram of Phillips' lecture on Jaccard similarity, is a run of K words or characters.
//
// A shingle is represented by a 64-bit hash, so among n different shingles two collide with probability about n²/2⁶⁵.
// The hashes are the same on every machine and may be stored. They do not resist an adversary.
package text

import (
	"fmt"
	"strconv"
	"strings"
)

// A Unit is what shingles are made of.
type Unit uint8

// The units. The zero Unit stands for a choice that has not been made.
const (
	Items Unit = iota + 1 // white-space-separated tokens, taken as they are
	Words                 // normalised words
	Chars                 // the characters of the words, joined with nothing between
)

// MaxK is the most units in a shingle.
const MaxK = 64

var unitNames = map[Unit]string{Items: "items", Words: "words", Chars: "chars"}

// Tokens says how a text becomes a set. The zero value is unset.
type Tokens struct {
	Unit Unit
	// K is the number of units in a shingle, from 1 to [MaxK]. It is ignored for Items.
	K int
}

// ParseTokens reads "items", "words:K" or "chars:K".
func ParseTokens(spec string) (Tokens, error) {
	name, count, counted := strings.Cut(strings.ToLower(strings.TrimSpace(spec)), ":")
	for unit, known := range unitNames {
		if name != known || counted == (unit == Items) {
			continue
		}
		k, err := strconv.Atoi(count)
		if t := (Tokens{unit, k}); (err == nil || !counted) && t.Validate() == nil {
			return t, nil
		}
	}
	return Tokens{}, badTokens(spec)
}

// Validate reports a unit or a K that is out of range.
func (t Tokens) Validate() error {
	if t.Unit == Items || (t.Unit == Words || t.Unit == Chars) && t.K >= 1 && t.K <= MaxK {
		return nil
	}
	return badTokens(t.String())
}

func badTokens(spec string) error {
	return fmt.Errorf("tokens must be items, words:K or chars:K, with K from 1 to %d, not %q", MaxK, spec)
}

// String returns the form that [ParseTokens] reads, or "" for the zero value.
func (t Tokens) String() string {
	if t.Unit != Words && t.Unit != Chars {
		return unitNames[t.Unit]
	}
	return unitNames[t.Unit] + ":" + strconv.Itoa(t.K)
}

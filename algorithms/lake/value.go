package lake

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.com/simjoin/algorithms/text"
)

// A State says whether a cell has a value.
type State uint8

// The states of a cell.
const (
	Filled State = iota
	Empty
	Undecodable // not UTF-8
)

// A Hasher turns cells into the hashes that stand for their values. The zero value is ready, for one goroutine.
// Indexes store these hashes, so a change to them needs a new version of the format.
type Hasher struct{ folded []byte }

var caseFolder = cases.Fold() // it has no state, so goroutines may share it

// Hash trims a cell, folds its case and composes its accents.
func (h *Hasher) Hash(cell []byte) (uint64, State) {
	var all byte
	h.folded = append(h.folded[:0], bytes.TrimSpace(cell)...)
	for i, b := range h.folded {
		if all |= b; b-'A' <= 'Z'-'A' {
			h.folded[i] = b + 'a' - 'A'
		}
	}
	if all >= utf8.RuneSelf {
		if !utf8.Valid(h.folded) {
			return 0, Undecodable
		}
		h.folded = norm.NFC.Append(h.folded[:0], caseFolder.Bytes(norm.NFC.Bytes(h.folded))...)
	}
	switch string(h.folded) {
	case "", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", `\n`:
		return 0, Empty
	}
	return text.HashItem(h.folded), Filled
}

// isNumber accepts such forms as -12, 1,234.5, 3e-7, $40 and 12%.
func isNumber(value []byte) bool {
	value = bytes.TrimSuffix(bytes.TrimLeft(value, "+-$"), []byte("%"))
	if mantissa, exponent, found := bytes.Cut(value, []byte("e")); found {
		return isDigits(mantissa, ".") && isDigits(bytes.TrimLeft(exponent, "+-"), "")
	}
	// Several points make a date, a version or an address.
	return isDigits(value, ".,") && bytes.Count(value, []byte(".")) <= 1
}

// isDigits reports whether value has a digit, and otherwise only the given marks.
func isDigits(value []byte, marks string) (digit bool) {
	for _, b := range value {
		if b-'0' <= 9 {
			digit = true
		} else if bytes.IndexByte([]byte(marks), b) < 0 {
			return false
		}
	}
	return digit
}

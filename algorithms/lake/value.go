package lake

import (
	"bytes"
	"encoding/binary"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/scratch"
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
	if mayBePadded(cell) {
		cell = bytes.TrimSpace(cell)
	}
	if !h.foldASCII(cell) && !h.foldLetters(cell) {
		if !utf8.Valid(cell) {
			return 0, Undecodable
		}
		h.foldFully(cell)
	}
	switch string(h.folded) {
	case "", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", `\n`:
		return 0, Empty
	}
	return text.HashItem(h.folded), Filled
}

// mayBePadded is much quicker than trimming. Beyond ASCII, white space starts with the byte C2, E1, E2 or E3.
func mayBePadded(cell []byte) bool {
	n := len(cell)
	return n < 3 || min(cell[0], cell[n-1]) <= ' ' || cell[0] == 0xc2 || cell[0]-0xe1 <= 2 || cell[n-2] == 0xc2 || cell[n-3]-0xe1 <= 2
}

// foldFully defines a value. The other ways of folding are short cuts to the same bytes.
func (h *Hasher) foldFully(cell []byte) {
	h.folded = h.folded[:0]
	for _, b := range cell {
		h.folded = append(h.folded, lowerCase[b])
	}
	h.folded = norm.NFC.Append(h.folded[:0], caseFolder.Bytes(norm.NFC.Bytes(h.folded))...)
}

// foldASCII reports whether the cell is all ASCII, and so has been folded.
func (h *Hasher) foldASCII(cell []byte) bool {
	const eachByte, highBits = 0x0101010101010101, 0x8080808080808080
	h.folded = scratch.Resize(h.folded, len(cell))
	folded, all := h.folded, uint64(0)
	for ; len(cell) >= 8 && all&highBits == 0; cell, folded = cell[8:], folded[8:] {
		x := binary.LittleEndian.Uint64(cell)
		upper := (x + (0x80-'A')*eachByte) &^ (x + (0x7f-'Z')*eachByte) & highBits
		binary.LittleEndian.PutUint64(folded, x|upper>>2)
		all |= x
	}
	for i, b := range cell[:min(len(cell), 7)] {
		folded[i], all = lowerCase[b], all|uint64(b)
	}
	return all&highBits == 0
}

var lowerCase = func() (lower [256]byte) {
	for b := range lower {
		if lower[b] = byte(b); b >= 'A' && b <= 'Z' {
			lower[b] += 'a' - 'A'
		}
	}
	return lower
}()

// foldLetters folds a cell one character at a time, and reports whether none needed more than that.
func (h *Hasher) foldLetters(cell []byte) bool {
	folded := h.folded[:0]
	for _, r := range string(cell) {
		if r >= utf8.RuneError {
			return false
		}
		if letters[r].Load() == 0 {
			letters[r].Store(foldAlone(r))
		}
		if r = letters[r].Load(); r < 0 {
			return false
		}
		folded = utf8.AppendRune(folded, r)
	}
	h.folded = folded
	return true
}

// letters remembers the results of foldAlone.
var letters [utf8.RuneError]atomic.Int32

// foldAlone returns the one character that r folds to whatever comes before it, or else -1.
func foldAlone(r rune) rune {
	before := utf8.AppendRune(nil, r)
	after := caseFolder.Bytes(before)
	alone := func(c []byte) bool { return norm.NFC.Properties(c).BoundaryBefore() && norm.NFC.IsNormal(c) }
	if folded, size := utf8.DecodeRune(after); size == len(after) && alone(before) && alone(after) {
		return folded
	}
	return -1
}

// isNumber accepts such forms as -12, 1,234.5, 3e-7, $40 and 12%.
func isNumber(value []byte) bool {
	if isDigits(value, "") {
		return true
	}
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

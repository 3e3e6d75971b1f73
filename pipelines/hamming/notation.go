package hamming

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"math/bits"
	"regexp"
	"slices"
	"strconv"

	"example.com/simjoin/pipelines/join"
	"example.com/simjoin/pipelines/records"
)

// A reading is how the values of a collection are written.
type reading struct {
	Notation string
	Bits     int
	// Padded lets a value have any number of digits, so long as it fits.
	Padded bool
	// Spelt says that a column of bytes holds digits, and is read as text.
	Spelt bool

	doubt string
	// signed32 and truncated are signs that decimals are not whole 64-bit values.
	signed32, truncated bool
}

// encoder returns encode, with a short cut for plain hex that fills whole words.
func (r reading) encoder() join.Encoder {
	if r.Notation != Hex || r.Bits%64 != 0 {
		return r.encode
	}
	digits := r.Bits / 4
	return func(dst, value []byte, kind records.Kind) ([]byte, error) {
		if kind == records.Text && len(value) == digits {
			if words, ok := appendHexWords(dst, value); ok {
				return words, nil
			}
		}
		return r.encode(dst, value, kind)
	}
}

// encode appends a value as little-endian words.
func (r reading) encode(dst, value []byte, kind records.Kind) ([]byte, error) {
	switch {
	case kind == records.Binary && !r.Spelt:
		return r.encodeBytes(dst, value)
	case kind == records.Integer, r.Notation == Decimal:
		return r.encodeDecimal(dst, value)
	case r.Notation == Binary:
		digits, _ := cutPrefix(value, 'b')
		return r.encodeDigits(dst, digits, 1)
	}
	digits, _ := cutPrefix(value, 'x')
	if 4*len(digits) == r.Bits && r.Bits%64 == 0 {
		if words, ok := appendHexWords(dst, digits); ok {
			return words, nil
		}
	}
	return r.encodeDigits(dst, digits, 4)
}

// appendHexWords converts digits that fill whole words, eight at a time.
func appendHexWords(dst, digits []byte) ([]byte, bool) {
	var bad uint64
	for end := len(digits); end >= 16; end -= 16 {
		high, badHigh := unhex(binary.BigEndian.Uint64(digits[end-16:]))
		low, badLow := unhex(binary.BigEndian.Uint64(digits[end-8:]))
		dst, bad = binary.LittleEndian.AppendUint64(dst, high<<32|low), bad|badHigh|badLow
	}
	return dst, bad == 0
}

// unhex returns the value of eight hex digits, and 0 unless one of them is something else.
func unhex(text uint64) (value, bad uint64) {
	const each = 0x0101010101010101
	letters := text >> 6 & each
	value = text&(0x0f*each) + 9*letters
	// Spell the nibbles out again: only a true digit comes back as itself.
	overNine := (value + 6*each) >> 4 & each
	bad = (value + '0'*each + 39*overNine) ^ (text | letters<<5) | value&(0xf0*each)
	value = (value | value>>4) & 0x00ff00ff00ff00ff
	value = (value | value>>8) & 0x0000ffff0000ffff
	return (value | value>>16) & 0xffffffff, bad
}

var digitValues = func() (values [256]byte) {
	for c := range values {
		values[c] = 0xff
		if digit, err := strconv.ParseUint(string(rune(c)), 16, 8); err == nil {
			values[c] = byte(digit)
		}
	}
	return values
}()

// zeros appends a value of no set bits, and also returns it.
func (r reading) zeros(dst []byte) (all, value []byte) {
	start := len(dst)
	dst = append(dst, make([]byte, (r.Bits+63)/64*8)...)
	return dst, dst[start:]
}

func (r reading) encodeDigits(dst, digits []byte, bitsEach int) ([]byte, error) {
	dst, value := r.zeros(dst)
	fits := r.Padded || bitsEach*len(digits) == r.Bits
	for i, c := range digits {
		digit, at := digitValues[c], bitsEach*(len(digits)-1-i)
		switch {
		case digit>>bitsEach != 0:
			return nil, r.misspelt(digits)
		case at+bitsEach <= r.Bits, digit != 0 && at+bits.Len8(digit) <= r.Bits:
			value[at/8] |= digit << (at % 8)
		case digit != 0:
			fits = false
		}
	}
	if !fits {
		return nil, r.wrongWidth(fmt.Sprintf("%.70q", digits), bitsEach*len(digits))
	}
	return dst, nil
}

// encodeBytes reads bytes as their hex digits would be read, the most significant first.
func (r reading) encodeBytes(dst, raw []byte) ([]byte, error) {
	if 8*len(raw) != r.Bits {
		return r.encodeDigits(dst, fmt.Appendf(nil, "%x", raw), 4)
	}
	dst, value := r.zeros(dst)
	slices.Reverse(value[:copy(value, raw)])
	return dst, nil
}

// encodeDecimal reads a negative number as its two's complement.
func (r reading) encodeDecimal(dst, text []byte) ([]byte, error) {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	if n, err := strconv.ParseUint(string(digits), 10, 64); err == nil && r.Bits <= 64 {
		mask := ^uint64(0) >> (64 - r.Bits)
		if negative && n <= mask/2+1 {
			return binary.LittleEndian.AppendUint64(dst, -n&mask), nil
		} else if !negative && n <= mask {
			return binary.LittleEndian.AppendUint64(dst, n), nil
		}
	}
	if len(digits) == 0 || !onlyOf(digits, "0123456789") {
		r.Notation = Decimal
		return nil, r.misspelt(text)
	}
	var n big.Int
	if len(digits) <= r.Bits { // longer ones cannot fit, and are slow to parse
		n.SetString(string(text), 10)
		if negative && n.Sign() != 0 {
			n.Add(&n, new(big.Int).Lsh(big.NewInt(1), uint(r.Bits)))
			if n.Sign() < 0 || n.BitLen() < r.Bits {
				n.SetInt64(-1)
			}
		}
		if n.Sign() >= 0 && n.BitLen() <= r.Bits {
			dst, value := r.zeros(dst)
			slices.Reverse(n.FillBytes(value))
			return dst, nil
		}
	}
	return nil, fmt.Errorf("%.70s does not fit in %d bits; --bits sets the width", text, r.Bits)
}

var rounded = regexp.MustCompile(`^-?\d+([.,]\d+([eE]\+?\d+)?|[eE]\+\d+)$`)

func (r reading) misspelt(text []byte) error {
	if rounded.Match(text) {
		return fmt.Errorf("%.70s was saved as a floating-point number, as spreadsheets do, which loses bits; export the column as text", text)
	}
	return fmt.Errorf("%.70q is not a %s value; --notation sets the notation", text, r.Notation)
}

func (r reading) wrongWidth(value string, width int) error {
	switch {
	case r.Padded:
		return fmt.Errorf("%s does not fit in --bits %d", value, r.Bits)
	case width < r.Bits:
		return fmt.Errorf("%s is %d bits wide, and the other values %d; if it lacks only leading zeros, give --bits %d", value, width, r.Bits, r.Bits)
	}
	return fmt.Errorf("%s is %d bits wide, and the other values %d", value, width, r.Bits)
}

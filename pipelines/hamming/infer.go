package hamming

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"example.com/simjoin/pipelines/records"
)

// rawBytes is the notation of a Parquet column of bytes.
const rawBytes = "raw"

// infer finds the notation, unless it is given, and the width of a sample. Bits is 0 if there is no value to go by.
//
// It goes by the majority, so that a stray value is reported as bad and does not change how the rest are read.
func infer(sample *records.Column, notation string) reading {
	const enough = 1000
	var texts [][]byte
	numbers, spelt := 0, bytesAreDigits(sample)
	for i := 0; i < sample.Len(); i += 1 + sample.Len()/enough {
		switch value, kind := sample.At(i), sample.Kind(i); {
		case len(value) == 0:
		case kind == records.Binary && !spelt:
			return reading{Notation: rawBytes, Bits: 8 * len(value)}
		case kind == records.Integer:
			return reading{Notation: Decimal, Bits: sample.Bits()}
		case kind == records.Number:
			numbers++
			fallthrough
		default:
			texts = append(texts, value)
		}
	}
	r := reading{Notation: notation, Spelt: spelt}
	if len(texts) == 0 {
		r.Notation = cmp.Or(notation, Hex)
		return r
	}
	s := survey(texts)
	if notation == "" && 2*numbers > len(texts) {
		r.Notation = Decimal
	} else if notation == "" {
		r.Notation, r.doubt = s.notation()
	}
	switch r.Notation {
	case Hex:
		r.Bits = 4 * s.length
		if s.mostly(s.binaryPrefix) {
			r.Bits += 4 * len("0b")
		}
	case Binary:
		r.Bits = s.length
	default:
		r.Bits, r.signed32, r.truncated = 64, looksSigned32(texts), looksTruncated(texts)
	}
	return r
}

// bytesAreDigits reports whether a column of bytes holds text, as from writers that do not mark their strings.
func bytesAreDigits(sample *records.Column) bool {
	const convincingBytes = 16
	digits, others := 0, 0
	for i := range sample.Len() {
		switch value := sample.At(i); {
		case sample.Kind(i) != records.Binary:
		case onlyOf(value, "0123456789abcdefABCDEFxX-"):
			digits += len(value)
		default:
			others += len(value)
		}
	}
	return digits >= convincingBytes && digits > 9*others
}

// looksSigned32 reports whether decimals have both signs and fill 32 bits, but no more. Fingerprints of 64 bits do not.
func looksSigned32(texts [][]byte) bool {
	const large = 1 << 24
	var least, most int64
	for _, text := range texts {
		if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			least, most = min(least, n), max(most, n)
		}
	}
	return math.MinInt32 <= least && least < -large && large < most && most <= math.MaxInt32
}

// looksTruncated reports whether the long decimals have only zeros after the 15 digits that a spreadsheet keeps.
func looksTruncated(texts [][]byte) bool {
	const keptDigits, convincingZeros = 15, 12
	zeros := map[string]int{}
	for _, text := range texts {
		digits := bytes.TrimLeft(text, "-0")
		switch significant := len(bytes.TrimRight(digits, "0")); {
		case len(digits) <= keptDigits || !onlyOf(digits, "0123456789"):
		case significant > keptDigits:
			return false
		case significant == keptDigits:
			zeros[string(digits)] = len(digits) - keptDigits
		}
	}
	total := 0
	for _, count := range zeros {
		total += count
	}
	return total >= convincingZeros
}

// A shape is what values look like, leaving out those that no notation could read.
type shape struct {
	values, hexPrefix, binaryPrefix, negative int
	// ones counts the digits 1 in values of only 0 and 1, and nonBinary the other values.
	ones, nonBinary int
	// length is the commonest number of digits. The counts after it are of the values of that length.
	length                                         int
	typical, lettered, zeroLed, binary, dense, odd int
	// heavy counts the digits 7. Hex that has these has b, d and e, with as many bits set, about as often.
	heavy   int
	example []byte
}

func survey(texts [][]byte) shape {
	var s shape
	for _, text := range texts {
		if rest, ok := cutPrefix(text, 'b'); ok && onlyOf(rest, "01") {
			s.binaryPrefix++
		}
	}
	// 0b is two hex digits too, unless nearly every value is of that form.
	if 10*s.binaryPrefix < 9*len(texts) {
		s.binaryPrefix = 0
	}
	var digits [][]byte
	lengths := map[int]int{}
	for _, text := range texts {
		if rest, ok := cutPrefix(text, 'x'); ok {
			text, s.hexPrefix = rest, s.hexPrefix+1
		} else if rest, ok := cutPrefix(text, 'b'); ok && s.binaryPrefix > 0 {
			text = rest
		} else if len(text) > 1 && text[0] == '-' && onlyOf(text[1:], "0123456789") {
			text, s.negative = text[1:], s.negative+1
		}
		if onlyOf(text, "0123456789abcdefABCDEF") {
			digits = append(digits, text)
			if onlyOf(text, "01") {
				s.ones += bytes.Count(text, []byte("1"))
			} else {
				s.nonBinary++
			}
			if lengths[len(text)]++; lengths[len(text)] > lengths[s.length] {
				s.length = len(text)
			}
		}
	}
	s.values = len(digits)
	for _, text := range digits {
		if len(text) == s.length {
			s.add(text)
		}
	}
	return s
}

func (s *shape) add(digits []byte) {
	count := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	if s.typical++; s.example == nil {
		s.example = digits
	}
	binary := onlyOf(digits, "01")
	count(&s.lettered, !onlyOf(digits, "0123456789"))
	count(&s.zeroLed, digits[0] == '0' && len(digits) > 1)
	count(&s.binary, binary)
	count(&s.dense, binary && 5*bytes.Count(digits, []byte("1")) >= len(digits))
	// Sparse hex has few digits with several bits set, and so may have no letters.
	count(&s.odd, bytes.ContainsAny(digits, "35679"))
	s.heavy += bytes.Count(digits, []byte("7"))
}

func (s *shape) mostly(count int) bool { return 2*count > s.values }

// notation returns the notation of the values, or what leaves it in doubt.
func (s *shape) notation() (notation, doubt string) {
	const decimalDigits, convincingDigits, convincingOnes, convincingSevens = 20, 100, 12, 8
	uniform := 10*s.typical >= 9*s.values
	switch {
	case s.values == 0: // every value will be reported as bad, and most such are spoilt numbers
		return Decimal, ""
	case s.mostly(s.hexPrefix):
		return Hex, ""
	case s.binaryPrefix > 0:
		return Binary, ""
	case 10*s.lettered > s.typical, s.lettered > 0 && uniform && 2*s.dense <= s.typical:
		return Hex, ""
	case s.negative > 0 && s.lettered == 0 && s.zeroLed == 0:
		return Decimal, ""
	case s.binary == s.typical && (s.typical == s.values || s.length >= 8), s.mostly(s.dense) && s.length >= 8,
		s.nonBinary == 0 && s.ones >= convincingOnes:
		return Binary, ""
	case s.zeroLed > 0 && s.lettered == 0 && s.heavy >= convincingSevens && (s.length <= 16 || s.length > decimalDigits):
		// Decimals that were padded with zeros, unless it is hex of an odd kind.
	case s.zeroLed > 0 && (s.length > decimalDigits || s.length >= 16 && bits.OnesCount(uint(s.length)) == 1):
		return Hex, ""
	case s.zeroLed == 0 && (!uniform || s.odd*s.length >= convincingDigits && s.length <= decimalDigits), s.length > 16 && s.length <= decimalDigits:
		return Decimal, ""
	}
	return "", fmt.Sprintf("values such as %.40s could be hex or decimal", s.example)
}

// cutPrefix removes 0 and a letter, in either case, from before a value's digits.
func cutPrefix(text []byte, letter byte) ([]byte, bool) {
	if len(text) > 2 && text[0] == '0' && text[1]|0x20 == letter {
		return text[2:], true
	}
	return text, false
}

func onlyOf(text []byte, characters string) bool { return len(bytes.TrimLeft(text, characters)) == 0 }

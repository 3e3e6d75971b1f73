// Package jsonscan walks JSON text in place, so that a reader pays only for the values it wants.
//
// It reads RFC 8259, and also the NaN and Infinity that Python writes, and raw control characters in
// strings. Escapes are checked only in strings that are unquoted. UTF-8 is the caller's to check.
package jsonscan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

// ErrEnd says that the text ends inside a value.
var ErrEnd = errors.New("the JSON ends in the middle of a value")

// maxDepth bounds the recursion, as encoding/json does.
const maxDepth = 10000

// Space returns the position of the first byte at or after i that is not white space, or len(data).
func Space(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

// Unexpected returns the error for data[i] standing where wanted should.
func Unexpected(data []byte, i int, wanted string) error {
	if i >= len(data) {
		return ErrEnd
	}
	r, _ := utf8.DecodeRune(data[i:])
	return fmt.Errorf("invalid JSON: found %q where %s should be", r, wanted)
}

// Value returns the end of the value that begins at data[i], or an error and its position.
func Value(data []byte, i int) (int, error) { return value(data, i, 0) }

func value(data []byte, i, depth int) (int, error) {
	if i >= len(data) {
		return i, ErrEnd
	}
	switch data[i] {
	case '"':
		return stringEnd(data, i)
	case '{':
		return object(data, i, depth, nil)
	case '[':
		return array(data, i, depth)
	default:
		return scalar(data, i)
	}
}

// Object calls member with each key and value, as JSON text, of the object that begins at data[i].
// It returns the end of the object, or the first error and its position.
func Object(data []byte, i int, member func(key, value []byte) error) (int, error) {
	return object(data, i, 0, member)
}

var errTooDeep = fmt.Errorf("the JSON is nested more than %d deep", maxDepth)

func object(data []byte, i, depth int, member func(key, value []byte) error) (int, error) {
	if depth == maxDepth {
		return i, errTooDeep
	}
	if i = Space(data, i+1); is(data, i, '}') {
		return i + 1, nil
	}
	for {
		if !is(data, i, '"') {
			return i, Unexpected(data, i, "a quoted key")
		}
		keyEnd, err := stringEnd(data, i)
		if err != nil {
			return keyEnd, err
		}
		colon := Space(data, keyEnd)
		if !is(data, colon, ':') {
			return colon, Unexpected(data, colon, "a colon")
		}
		start := Space(data, colon+1)
		end, err := value(data, start, depth+1)
		if err == nil && member != nil {
			err = member(data[i:keyEnd], data[start:end])
		}
		if err != nil {
			return end, err
		}
		if i = Space(data, end); is(data, i, '}') {
			return i + 1, nil
		}
		if !is(data, i, ',') {
			return i, Unexpected(data, i, "a comma or }")
		}
		i = Space(data, i+1)
	}
}

func array(data []byte, i, depth int) (int, error) {
	if depth == maxDepth {
		return i, errTooDeep
	}
	if i = Space(data, i+1); is(data, i, ']') {
		return i + 1, nil
	}
	for {
		end, err := value(data, i, depth+1)
		if err != nil {
			return end, err
		}
		if i = Space(data, end); is(data, i, ']') {
			return i + 1, nil
		}
		if !is(data, i, ',') {
			return i, Unexpected(data, i, "a comma or ]")
		}
		i = Space(data, i+1)
	}
}

func is(data []byte, i int, b byte) bool { return i < len(data) && data[i] == b }

// stringEnd jumps from quote to quote. One that follows an even number of backslashes ends the string.
func stringEnd(data []byte, open int) (int, error) {
	for i := open + 1; ; i++ {
		n := indexQuote(data[i:])
		if n < 0 {
			return open, ErrEnd
		}
		i += n
		before := i - 1
		for data[before] == '\\' {
			before--
		}
		if (i-before)%2 == 1 {
			return i + 1, nil
		}
	}
}

// indexQuote tries a few words before it pays for a call, since most strings are short.
func indexQuote(data []byte) int {
	for i := 0; i < 32 && i+8 <= len(data); i += 8 {
		if n := indexIn(binary.LittleEndian.Uint64(data[i:]), '"'); n < 8 {
			return i + n
		}
	}
	return bytes.IndexByte(data, '"')
}

// indexIn returns the position of the first b in a word, or 8.
func indexIn(word uint64, b byte) int {
	const ones = 0x0101010101010101
	word ^= ones * uint64(b)
	return bits.TrailingZeros64((word-ones)&^word&(ones<<7)) / 8
}

var literals = []string{"null", "true", "false", "NaN", "Infinity", "-Infinity"}

func scalar(data []byte, start int) (int, error) {
	i := start
	if data[i] == '-' {
		i++
	}
	end := digits(data, i)
	if end == i {
		return literal(data, start)
	}
	if data[i] == '0' {
		end = i + 1
	}
	if is(data, end, '.') {
		if i, end = end+1, digits(data, end+1); end == i {
			return i, Unexpected(data, i, "a digit")
		}
	}
	if is(data, end, 'e') || is(data, end, 'E') {
		if i = end + 1; is(data, i, '+') || is(data, i, '-') {
			i++
		}
		if end = digits(data, i); end == i {
			return i, Unexpected(data, i, "a digit")
		}
	}
	return end, nil
}

func digits(data []byte, i int) int {
	for i < len(data) && data[i]-'0' <= 9 {
		i++
	}
	return i
}

func literal(data []byte, i int) (int, error) {
	for _, word := range literals {
		n := min(len(word), len(data)-i)
		if string(data[i:i+n]) != word[:n] {
			continue
		}
		if n < len(word) {
			return i, ErrEnd
		}
		return i + n, nil
	}
	return i, Unexpected(data, i, "a value")
}

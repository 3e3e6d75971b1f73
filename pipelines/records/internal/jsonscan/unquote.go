package jsonscan

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// escaped maps the letter after a backslash to the byte that it stands for.
var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Unquote returns the text of a string that [Value] or [Object] found. If the string has no escapes,
// the text is a part of it; otherwise the text is appended to *buffer. A lone surrogate becomes U+FFFD.
func Unquote(quoted []byte, buffer *[]byte) ([]byte, error) {
	src := quoted[1 : len(quoted)-1]
	first := bytes.IndexByte(src, '\\')
	if first < 0 {
		return src, nil
	}
	start := len(*buffer)
	*buffer = slices.Grow(*buffer, len(src)) // no escape is shorter than what it stands for
	dst := (*buffer)[start : start+len(src)]
	n := copy(dst, src[:first])
	for i := first; i < len(src); {
		// Escapes come every few words in real text, too often for a call to find each: copy a word at a time.
		if i+8 <= len(src) {
			word := binary.LittleEndian.Uint64(src[i:])
			binary.LittleEndian.PutUint64(dst[n:], word)
			plain := indexIn(word, '\\')
			if plain == 8 {
				if i, n = i+8, n+8; vectorised {
					read, written := unescapeVectors(dst[n:], src[i:])
					i, n = i+read, n+written
				}
				continue
			}
			i, n = i+plain, n+plain
		} else if src[i] != '\\' {
			dst[n] = src[i]
			i, n = i+1, n+1
			continue
		}
		if b := escaped[src[i+1]]; b != 0 {
			dst[n] = b
			i, n = i+2, n+1
			continue
		}
		r, size := codePoint(src[i:])
		if size == 0 {
			return nil, fmt.Errorf("invalid JSON: %+q is not an escape", src[i:min(i+len(`\u0000`), len(src))])
		}
		i, n = i+size, n+utf8.EncodeRune(dst[n:], r)
	}
	*buffer = (*buffer)[:start+n]
	return dst[:n], nil
}

// codePoint decodes one \uXXXX, or a surrogate pair of them. The size is 0 if src begins with neither.
func codePoint(src []byte) (r rune, size int) {
	r, size = codeUnit(src)
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(src[size:])
		if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
			size *= 2
		}
	}
	return r, size
}

func codeUnit(src []byte) (r rune, size int) {
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return 0, 0
	}
	if r = hexDigits[src[2]]<<12 | hexDigits[src[3]]<<8 | hexDigits[src[4]]<<4 | hexDigits[src[5]]; r < 0 {
		return 0, 0
	}
	return r, 6
}

// hexDigits has the value of each hex digit, and -1 for other bytes. Many writers escape every character beyond ASCII.
var hexDigits = func() (values [256]rune) {
	for b := range values {
		values[b] = rune(strings.IndexRune("0123456789abcdef", unicode.ToLower(rune(b))))
	}
	return values
}()

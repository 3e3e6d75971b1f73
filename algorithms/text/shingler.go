package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/spaolacci/murmur3"
)

// A Shingler hashes the shingles of texts. It holds scratch space, so each goroutine needs its own.
type Shingler struct {
	tokens  Tokens
	leaving uint64 // the weight of a unit as it leaves the rolling hash
	scanner
	sorter Sorter

	pieced  []byte
	origins [][2]int // for each byte of pieced, the bytes of the text that it came from
}

// NewShingler returns a shingler for valid tokens.
func NewShingler(tokens Tokens) *Shingler {
	s := &Shingler{tokens: tokens, leaving: 1}
	for range tokens.K {
		s.leaving *= rollingBase
	}
	return s
}

// Append appends the hash of each shingle of text to dst, in order and with repeats.
//
// A blank text has none. Any other text that is too short for a shingle has exactly one, the hash of its whole
// normalised self with white space collapsed, so it matches only a text that is equal, punctuation included.
func (s *Shingler) Append(dst []uint64, text []byte) []uint64 {
	start := len(dst)
	switch s.tokens.Unit {
	case Items:
		for item := range bytes.FieldsSeq(text) {
			dst = append(dst, HashItem(item))
		}
		return dst
	case Words:
		dst = s.appendWords(dst, text)
	case Chars:
		dst = s.appendChars(dst, text)
	}
	if len(dst)-start < s.tokens.K {
		return s.appendWhole(dst[:start], text)
	}
	return dst[:start+s.roll(dst[start:])]
}

// AppendSet appends the distinct shingle hashes of text to dst, in increasing order.
func (s *Shingler) AppendSet(dst []uint64, text []byte) []uint64 {
	start := len(dst)
	dst = s.Append(dst, text)
	return dst[:start+len(s.sorter.Set(dst[start:]))]
}

// AppendWords appends a hash of each word of text to dst, whatever the shingler's tokens are.
func (s *Shingler) AppendWords(dst []uint64, text []byte) []uint64 { return s.appendWords(dst, text) }

const rollingBase = 0x9e3779b97f4a7c15

// roll overwrites units with the hashes of their runs of K, and returns how many there are.
func (s *Shingler) roll(units []uint64) int {
	k, leaving := s.tokens.K, s.leaving
	var sum uint64
	for _, unit := range units[:k] {
		sum = sum*rollingBase + unit
	}
	entering := units[k:]
	for i, unit := range entering {
		change := unit - units[i]*leaving
		units[i] = Mix(sum)
		sum = sum*rollingBase + change
	}
	units[len(entering)] = Mix(sum)
	return len(entering) + 1
}

func (s *Shingler) appendWhole(dst []uint64, text []byte) []uint64 {
	s.padded = s.padded[:0]
	for field := range bytes.FieldsSeq(s.fold(text)) {
		s.padded = append(append(s.padded, field...), ' ')
	}
	if len(s.padded) == 0 {
		return dst
	}
	return append(dst, murmur3.Sum64(s.padded))
}

func (s *scanner) appendWords(dst []uint64, text []byte) []uint64 {
	for edges := s.runs(text); len(edges) > 0; edges = edges[2:] {
		dst = slices.Grow(dst, len(edges)/2)
		done := hashPlainWords(dst[len(dst):cap(dst)], s.padded, edges)
		if dst, edges = dst[:len(dst)+done], edges[2*done:]; len(edges) == 0 {
			break
		}
		for word := range splitWords(s.foldRun(edges)) {
			dst = append(dst, hashWord(word))
		}
	}
	return dst
}

// hashPlainWords hashes runs up to the first that is long or not ASCII, and returns how many it did.
func hashPlainWords(hashes []uint64, padded []byte, edges []uint32) int {
	hashes = hashes[:len(edges)/2]
	for i := range hashes {
		start, size := edges[2*i], edges[2*i+1]-edges[2*i]
		if size > shortWord {
			return i
		}
		word, mask := (*[shortWord]byte)(padded[start:]), &wordMasks[size]
		low := (binary.LittleEndian.Uint64(word[:8]) | lowerCase) & mask[0]
		high := (binary.LittleEndian.Uint64(word[8:]) | lowerCase) & mask[1]
		if (low|high)&highBits != 0 {
			return i
		}
		hashes[i] = hashShort(low, high)
	}
	return len(hashes)
}

func (s *scanner) appendChars(dst []uint64, text []byte) []uint64 {
	for edges := s.runs(text); len(edges) > 0; edges = edges[2:] {
		start, seen := len(dst), byte(0)
		for _, b := range s.padded[edges[0]:edges[1]] {
			dst, seen = append(dst, uint64(b|0x20)), seen|b
		}
		if seen < utf8.RuneSelf {
			continue
		}
		dst = dst[:start]
		for _, r := range string(s.foldRun(edges)) {
			if lookUp(r).class != separator {
				dst = append(dst, uint64(r))
			}
		}
	}
	return dst
}

// shortWord is the size up to which a word is hashed by one multiplication, several times faster than MurmurHash3.
const shortWord = 16

// wordMasks keeps the first n bytes of two little-endian words.
var wordMasks = func() (masks [shortWord + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func hashWord(word []byte) uint64 {
	if len(word) > shortWord {
		return murmur3.Sum64(word)
	}
	var padded [shortWord]byte
	copy(padded[:], word)
	return hashShort(binary.LittleEndian.Uint64(padded[:8]), binary.LittleEndian.Uint64(padded[8:]))
}

// hashShort folds a 128-bit product. Each constant has a byte that UTF-8 never has, so neither factor can be zero.
func hashShort(low, high uint64) uint64 {
	upper, lower := bits.Mul64(low^0xa0761d64f8bd642f, high^0xe7037ed1a0b4f9db)
	return upper ^ lower
}

// HashItem returns the hash that [Shingler.Append] gives an item. Items of up to 7 bytes never collide with each other.
func HashItem(item []byte) uint64 {
	if len(item) >= 8 {
		return murmur3.Sum64(item)
	}
	packed := uint64(1)
	for _, b := range item {
		packed = packed<<8 | uint64(b)
	}
	return Mix(packed)
}

// Mix scrambles the bits of x, one to one. It is the finaliser of SplitMix64.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

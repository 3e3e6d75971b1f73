package text

import (
	"bytes"
	"unicode/utf8"

	"github.com/spaolacci/murmur3"

	"example.com/simjoin/internal/scratch"
)

// A Shingler hashes the shingles of texts. It holds scratch space, so each goroutine needs its own.
type Shingler struct {
	tokens  Tokens
	leaving uint64 // the weight of a unit as it leaves the rolling hash
	scanner
	sorter Sorter

	pieces []piece
	hashes []uint64
	items  []Span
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
		s.items = s.appendItems(s.items[:0], text)
		for _, item := range s.items {
			dst = append(dst, item.Hash)
		}
		return dst
	case Words:
		dst = s.AppendWords(dst, text)
	case Chars:
		dst = s.appendChars(dst, text)
	}
	if len(dst)-start < s.tokens.K {
		return s.appendWhole(dst[:start], text)
	}
	s.roll(dst[start:])
	return dst[:len(dst)-s.tokens.K+1]
}

// AppendSet appends the distinct shingle hashes of text to dst, in increasing order.
func (s *Shingler) AppendSet(dst []uint64, text []byte) []uint64 {
	start := len(dst)
	dst = s.Append(dst, text)
	return dst[:start+len(s.sorter.Set(dst[start:]))]
}

// AppendWords appends a hash of each word of text to dst, whatever the shingler's tokens are.
func (s *Shingler) AppendWords(dst []uint64, text []byte) []uint64 {
	s.spell(text)
	return s.appendWords(dst)
}

const rollingBase = 0x9e3779b97f4a7c15

// rollPortable overwrites units with the hashes of their runs of K.
func (s *Shingler) rollPortable(units []uint64) {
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
}

func (s *Shingler) appendWhole(dst []uint64, text []byte) []uint64 {
	s.spelt = s.spelt[:0]
	for field := range bytes.FieldsSeq(s.fold(text)) {
		s.spelt = append(append(s.spelt, field...), ' ')
	}
	if len(s.spelt) == 0 {
		return dst
	}
	return append(dst, murmur3.Sum64(s.spelt))
}

// appendChars appends the characters of the words, and leaves room for a vector after them.
func (s *Shingler) appendChars(dst []uint64, text []byte) []uint64 {
	s.spell(text)
	spelt, count := s.spelt, len(dst)
	dst = scratch.Extend(dst, utf8.RuneCount(spelt)+lanes)
	for at := 0; at < len(spelt); {
		r, size := utf8.DecodeRune(spelt[at:])
		dst[count], count, at = uint64(r), count+int(uint32(-r)>>31), at+size
	}
	return dst[:count]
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

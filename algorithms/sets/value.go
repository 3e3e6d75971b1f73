package sets

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"example.com/simjoin/internal/blocks"
)

// A value is a set in bytes. Equal sets have equal values.
//
//	header   uvarint: the number of codes, shifted past the two flags below
//	codes    8 bytes each, distinct and increasing
//	weights  if flagged: a float64 for each code, and then their sum; otherwise every weight is 1
//	names    the items that are too long to be their own code, in byte order: a length, the item and, if flagged, a weight
//
// The code of a shingle is its hash. The code of an item of up to 7 bytes is an even number that no other item has. That
// of a longer item is an odd hash, and if two of those collide in one set, the code has the weight of both. The overlap
// of codes is therefore never less than the overlap of items, and the names settle the difference.
const (
	flagWeights = 1 << iota
	flagContainer
	flagBits = iota
)

// A set is a view of a value.
type set struct {
	codes     []uint64
	weights   []float64 // nil if every weight is 1
	names     []byte
	size      float64
	container bool
}

func (s *set) parse(value []byte) {
	header, used := binary.Uvarint(value)
	n := int(header >> flagBits)
	s.codes, s.names = cutWords[uint64](value[used:], n)
	s.weights, s.size, s.container = nil, float64(n), header&flagContainer != 0
	if header&flagWeights != 0 {
		s.weights, s.names = cutWords[float64](s.names, n+1)
		s.weights, s.size = s.weights[:n], s.weights[n]
	}
}

func (s *set) appendTo(dst []byte) []byte {
	header := uint64(len(s.codes)) << flagBits
	if s.weights != nil {
		header |= flagWeights
	}
	if s.container {
		header |= flagContainer
	}
	dst = appendWords(binary.AppendUvarint(dst, header), s.codes)
	if s.weights != nil {
		dst = appendFloat(appendWords(dst, s.weights), s.size)
	}
	return append(dst, s.names...)
}

func (s *set) weight(i int) float64 {
	if s.weights == nil {
		return 1
	}
	return s.weights[i]
}

func (s *set) lightest() float64 {
	if s.weights == nil {
		return 1
	}
	return slices.Min(s.weights)
}

// cutName reads the first entry of what is left of s.names. At the end, the name is nil.
func (s *set) cutName(names []byte) (name []byte, weight float64, rest []byte) {
	if len(names) == 0 {
		return nil, 0, nil
	}
	name, rest = blocks.CutSized(names)
	if s.weights == nil {
		return name, 1, rest
	}
	return name, math.Float64frombits(binary.LittleEndian.Uint64(rest)), rest[8:]
}

// prefix returns how many leading tokens can be the first that s shares with a set that it overlaps by need.
func (s *set) prefix(need float64) int {
	if s.weights == nil {
		return int(min(max(s.size-need+1, 0), s.size))
	}
	rest := s.size
	for i, w := range s.weights {
		if rest < need {
			return i
		}
		rest -= w
	}
	return len(s.weights)
}

// Size returns the number of tokens of a value, or the sum of their weights.
func Size(value []byte) float64 {
	var s set
	s.parse(value)
	return s.size
}

// Codes returns a view of the hashes that stand for the tokens of a value, in increasing order.
func Codes(value []byte) []uint64 {
	var s set
	s.parse(value)
	return s.codes
}

// cutWords views the start of data as n words, which need not be aligned. Like the shuffle, it assumes a little-endian
// machine.
func cutWords[W uint64 | float64](data []byte, n int) (words []W, rest []byte) {
	rest = data[8*n:]
	if n == 0 {
		return nil, rest
	}
	return unsafe.Slice((*W)(unsafe.Pointer(unsafe.SliceData(data))), n), rest
}

func appendWords[W uint64 | float64](dst []byte, words []W) []byte {
	return append(dst, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))...)
}

func appendFloat(dst []byte, x float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
}

package text

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/spaolacci/murmur3"
)

// A scanner finds and hashes the words of a text that it has spelt.
type scanner struct {
	speller
	edges  []uint32 // the start and the end of each word in spelt
	missed []uint64 // has a bit for each word that the vector kernel left unhashed
}

// The vector kernels work on whole blocks and lanes, so the slices that they are given have that much room after them.
const (
	blockBytes = 64
	lanes      = 8
)

// findWords returns the edges of the words that have been spelt.
func (s *scanner) findWords() []uint32 {
	const stride = 64 * blockBytes
	size := len(s.spelt)
	s.spelt, s.edges = append(s.spelt, make([]byte, 2*blockBytes)...), s.edges[:0]
	var before uint64
	for from := 0; from <= size; from += stride {
		to := min(from+stride, size+1)
		s.edges = slices.Grow(s.edges, to-from+2*blockBytes)
		s.edges = s.edges[:len(s.edges)+findEdges(s.edges[len(s.edges):cap(s.edges)], s.spelt, from, to, before)]
		before = uint64(min(s.spelt[to-1], 1))
	}
	return s.edges
}

// appendWords appends the hash of each word that has been spelt, and leaves room for a vector after them.
func (s *scanner) appendWords(dst []uint64) []uint64 {
	words := len(s.findWords()) / 2
	dst = slices.Grow(dst, words+lanes)[:len(dst)+words]
	s.hashWords(dst[len(dst)-words:])
	return dst
}

// findEdgesPortable writes the offsets at which words start and end, in the blocks between two offsets, and counts them.
// Before is 1 if the byte before them is in a word.
func findEdgesPortable(edges []uint32, spelt []byte, from, to int, before uint64) (count int) {
	for at := from; at < to; at += blockBytes {
		inside := nonZero((*[blockBytes]byte)(spelt[at:]))
		changes, room := inside^(inside<<1|before), (*[blockBytes]uint32)(edges[count:])
		before, count = inside>>63, count+bits.OnesCount64(changes)
		// Writing eight at a time, wanted or not, leaves few branches to mispredict.
		for i := 0; changes != 0 && i <= blockBytes-8; i += 8 {
			room[i], changes = lowest(at, changes)
			room[i+1], changes = lowest(at, changes)
			room[i+2], changes = lowest(at, changes)
			room[i+3], changes = lowest(at, changes)
			room[i+4], changes = lowest(at, changes)
			room[i+5], changes = lowest(at, changes)
			room[i+6], changes = lowest(at, changes)
			room[i+7], changes = lowest(at, changes)
		}
	}
	return count
}

func lowest(base int, set uint64) (position uint32, rest uint64) {
	return uint32(base + bits.TrailingZeros64(set)), set & (set - 1)
}

// nonZero returns a bit for each spelt byte that is not zero. Each of those has its high bit or that of lower case.
func nonZero(block *[blockBytes]byte) (found uint64) {
	for i := 0; i < blockBytes; i += 8 {
		x := binary.LittleEndian.Uint64(block[i:])
		found = found>>8 | ((x|x<<2)&highBits)*0x0002040810204081&(0xff<<56)
	}
	return found
}

func (s *scanner) hashWordsPortable(hashes []uint64) {
	spelt, edges := s.spelt, s.edges[:2*len(hashes)]
	for i := range hashes {
		if start, end := edges[2*i], edges[2*i+1]; end-start <= shortWord {
			hashes[i] = hashShort((*[shortWord]byte)(spelt[start:]), &wordMasks[end-start])
		} else {
			hashes[i] = hashWord(spelt, start, end)
		}
	}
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

func hashWord(spelt []byte, start, end uint32) uint64 {
	if end-start > shortWord {
		return murmur3.Sum64(spelt[start:end])
	}
	return hashShort((*[shortWord]byte)(spelt[start:]), &wordMasks[end-start])
}

// hashShort folds a 128-bit product. Each constant has a byte that UTF-8 never has, so neither factor can be zero.
func hashShort(word *[shortWord]byte, mask *[2]uint64) uint64 {
	upper, lower := bits.Mul64(binary.LittleEndian.Uint64(word[:8])&mask[0]^0xa0761d64f8bd642f, binary.LittleEndian.Uint64(word[8:])&mask[1]^0xe7037ed1a0b4f9db)
	return upper ^ lower
}

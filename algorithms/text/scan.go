package text

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A scanner finds runs: maximal stretches of ASCII letters, ASCII digits and bytes beyond ASCII. No word crosses the end
// of a run, and a run of ASCII is one word, so only the other runs need Unicode's tables.
type scanner struct {
	padded []byte // a copy of the text, with zeros after it so that loads may pass its end
	edges  []uint32
	folder
}

const (
	blockBytes = 64
	eachByte   = 0x0101010101010101
	highBits   = 0x80 * eachByte
	lowerCase  = 0x20 * eachByte // digits have this bit already
)

// runs returns the start and the end of each run of text, as offsets into s.padded.
func (s *scanner) runs(text []byte) []uint32 {
	var zeros [blockBytes + shortWord]byte
	s.padded = append(append(s.padded[:0], text...), zeros[:]...)
	edges := s.edges[:0]
	var before uint64
	for at := 0; at <= len(text); at += blockBytes {
		inside := runBits((*[blockBytes]byte)(s.padded[at:]))
		changes := inside ^ (inside<<1 | before)
		before = inside >> 63

		edges = slices.Grow(edges, blockBytes)
		room := (*[blockBytes]uint32)(edges[len(edges):cap(edges)])
		edges = edges[:len(edges)+bits.OnesCount64(changes)]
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
	s.edges = edges
	return edges
}

func lowest(base int, set uint64) (position uint32, rest uint64) {
	return uint32(base + bits.TrailingZeros64(set)), set & (set - 1)
}

// runBits returns a bit for each byte that belongs to a run.
func runBits(block *[blockBytes]byte) (inside uint64) {
	for i := 0; i < blockBytes; i += 8 {
		x := binary.LittleEndian.Uint64(block[i:])
		ascii := x &^ highBits
		found := (x | within(ascii, '0', '9') | within(ascii|lowerCase, 'a', 'z')) & highBits
		inside = inside>>8 | found*0x0002040810204081&(0xff<<56)
	}
	return inside
}

// within sets the high bit of each ASCII byte that lies from first to last.
func within(ascii, first, last uint64) uint64 {
	return (ascii + (0x80-first)*eachByte) &^ (ascii + (0x7f-last)*eachByte)
}

// foldRun normalises the first run of edges, with the byte before it, with which a leading mark may compose.
func (s *scanner) foldRun(edges []uint32) []byte {
	return s.fold(s.padded[max(edges[0], 1)-1 : edges[1]])
}

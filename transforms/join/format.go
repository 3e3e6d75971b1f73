package join

import (
	"encoding/binary"
	"unsafe"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
)

// Records is a batch of the records of one collection. A place is any number that no other record has.
type Records struct {
	// Collection is 0, or 1 for the right collection of a join across two.
	Collection int
	Places     []uint64
	Values     join.Values
}

// A block of records is four 32-bit numbers (collection, count, width, 0), then the places, the ends of the values
// if the width is 0, padding to 8 bytes, and the values. Its arrays are thus read in place.
const recordsHeader = 16

// tallyFlag is the byte of the header that is set in a block made by [PackTally].
const tallyFlag = 12

// Reset empties r, keeping its memory.
func (r *Records) Reset(collection, width int) {
	r.Collection, r.Places = collection, r.Places[:0]
	r.Values.Reset(width)
}

// Pack returns a new block that holds r.
func (r *Records) Pack() []byte {
	ends := view[byte](r.Values.Ends)
	block := make([]byte, 0, recordsHeader+8*len(r.Places)+len(ends)+len(ends)%8+len(r.Values.Data))
	for _, field := range [...]int{r.Collection, len(r.Places), r.Values.Width, 0} {
		block = binary.LittleEndian.AppendUint32(block, uint32(field))
	}
	block = append(append(block, view[byte](r.Places)...), ends...)
	return append(block[:len(block)+len(ends)%8], r.Values.Data...)
}

// PackTally returns a block that can go among blocks of records, and whose contents come out among the tallies of [Blocks].
// That spares its sender a second output, for which Flink would copy all the records again.
func PackTally(encoded []byte) []byte {
	header := [recordsHeader]byte{tallyFlag: 1}
	return append(header[:], encoded...)
}

func unpackRecords(block []byte) Records {
	field := func(i int) int { return int(binary.LittleEndian.Uint32(block[4*i:])) }
	r := Records{Collection: field(0), Values: join.Values{Width: field(2)}}
	count, rest := field(1), block[recordsHeader:]
	r.Places, rest = view[uint64](rest[:8*count]), rest[8*count:]
	if r.Values.Width == 0 {
		r.Values.Ends, rest = view[uint32](rest[:4*count]), rest[4*count+4*count%8:]
	}
	r.Values.Data = rest
	return r
}

func view[To, From byte | uint32 | uint64](s []From) []To {
	if len(s) == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&s[0])), uintptr(len(s))*unsafe.Sizeof(s[0])/unsafe.Sizeof(To(0)))
}

// A PairFormat lays out a pair as a row of two places and a score. A block of pairs is such rows, with no tag.
type PairFormat struct{ Place, Score blocks.Uint }

// Size returns the bytes of a row.
func (f PairFormat) Size() int { return int(2*f.Place + f.Score) }

// Put writes a pair at the start of row and returns the rest, as [blocks.Uint.Put] does.
func (f PairFormat) Put(row []byte, p join.Pair) []byte {
	return f.Score.Put(f.Place.Put(f.Place.Put(row, p.Left), p.Right), p.Score)
}

// Get reads the pair at the start of row.
func (f PairFormat) Get(row []byte) join.Pair {
	return join.Pair{Left: f.Place.Get(row), Right: f.Place.Get(row[f.Place:]), Score: f.Score.Get(row[2*f.Place:])}
}

// A rowRoom holds the longest row, so that each field can be moved as a whole word.
type rowRoom [3 * 8]byte

// Append adds the pairs of a block to dst.
func (f PairFormat) Append(dst []join.Pair, block []byte) []join.Pair {
	size, place, le := f.Size(), min(uint(f.Place), 8), binary.LittleEndian
	placeMask, scoreMask := ^uint64(0)>>(64-8*f.Place), ^uint64(0)>>(64-8*f.Score)
	for ; len(block) >= len(rowRoom{}); block = block[size:] {
		row := (*rowRoom)(block)
		dst = append(dst, join.Pair{
			Left: le.Uint64(row[:]) & placeMask, Right: le.Uint64(row[place:]) & placeMask, Score: le.Uint64(row[2*place:]) & scoreMask,
		})
	}
	for ; len(block) > 0; block = block[size:] {
		dst = append(dst, f.Get(block))
	}
	return dst
}

// A pairPacker gathers pairs into blocks.
type pairPacker struct {
	format PairFormat
	send   func([]byte)
	block  []byte
}

func (p *pairPacker) Write(pairs []join.Pair) {
	const blockBytes = 256 << 10
	size, place, le := p.format.Size(), min(uint(p.format.Place), 8), binary.LittleEndian
	block := p.block
	for _, pair := range pairs {
		if cap(block)-len(block) < len(rowRoom{}) {
			p.block = block
			p.flush()
			block = make([]byte, 0, blockBytes)
		}
		row := (*rowRoom)(block[len(block):cap(block)])
		le.PutUint64(row[:], pair.Left)
		le.PutUint64(row[place:], pair.Right)
		le.PutUint64(row[2*place:], pair.Score)
		block = block[:len(block)+size]
	}
	p.block = block
}

func (p *pairPacker) flush() {
	if len(p.block) > 0 {
		p.send(p.block)
	}
	p.block = nil
}

package blocks

import (
	"encoding/binary"
	"math/bits"
)

// A Uint is the size, from 1 to 8 bytes, of a little-endian field of a row.
type Uint int

// UintFor returns the smallest field that holds every number up to largest.
func UintFor(largest uint64) Uint { return Uint(max(bits.Len64(largest)+7, 8) / 8) }

// Put writes v at the start of row and returns the rest of it. Fill a row from left to right: Put may overwrite what
// follows the field, up to the capacity of row.
func (n Uint) Put(row []byte, v uint64) []byte {
	if cap(row) >= 8 {
		binary.LittleEndian.PutUint64(row[:8], v)
	} else {
		for i := range n {
			row[i] = byte(v >> (8 * i))
		}
	}
	return row[n:]
}

// Get reads the field at the start of row.
func (n Uint) Get(row []byte) (v uint64) {
	if len(row) >= 8 {
		return binary.LittleEndian.Uint64(row) & (^uint64(0) >> ((64 - 8*n) & 63))
	}
	for i, b := range row[:n] {
		v |= uint64(b) << (8 * i)
	}
	return v
}

// SizedLen returns the room that n bytes take with their length in front.
func SizedLen(n int) int { return n + (bits.Len(uint(n)|1)+6)/7 }

// PutSized writes a length and value at the start of row and returns the rest of it.
func PutSized(row, value []byte) []byte {
	row = row[binary.PutUvarint(row, uint64(len(value))):]
	return row[copy(row, value):]
}

// AppendSized appends a length and value to dst.
func AppendSized(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

// CutSized reads what [PutSized] or [AppendSized] wrote.
func CutSized(row []byte) (value, rest []byte) {
	n, used := binary.Uvarint(row)
	return row[used : used+int(n)], row[used+int(n):]
}

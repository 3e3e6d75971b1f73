//go:build !purego

package scan

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C gen . -out ../near_amd64.s -stubs ../near_amd64.go -pkg scan

func bestLevel() level {
	switch {
	case cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VPOPCNTDQ:
		return avx512
	case cpu.X86.HasAVX2:
		return avx2
	}
	return portable
}

func (t *Table) near(tile int, queries []Span, limit int) int {
	switch {
	case active == avx512:
		return nearAVX512(&t.columns[0], t.stride, t.planes, tile, limit, &queries[0].From, len(queries), &t.hits[0].mask)
	case active == avx2 && limit < 0xff: // its sums stop there
		return nearAVX2(&t.columns[0], t.stride, t.planes, tile, limit, &queries[0].From, len(queries),
			&t.hits[0].mask, &t.scratch[0], &nibbleDistances[0][0])
	}
	return t.nearPortable(tile, queries, limit)
}

// nibbleDistances[b] has the distances of the sixteen nibbles from the low half of b, and then from its high half.
var nibbleDistances = func() *[256][32]uint8 {
	table := new([256][32]uint8) // on the heap, no row straddles two cache lines
	for b := range table {
		for nibble := range 16 {
			table[b][nibble] = uint8(bits.OnesCount(uint(b&15 ^ nibble)))
			table[b][16+nibble] = uint8(bits.OnesCount(uint(b>>4 ^ nibble)))
		}
	}
	return table
}()

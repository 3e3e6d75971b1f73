package hamming

import (
	"fmt"
	"math/bits"
	"sync"
)

// A code is a perfect binary code: every word of its length is within its radius of exactly one codeword. A word's
// syndrome is the XOR of the columns of its set bits, and is 0 for a codeword.
type code struct{ Length, Radius int }

var (
	// freeBit is the code of which both words are codewords.
	freeBit = code{1, 0}
	golay   = code{23, 3}
)

func hammingCode(checkBits int) code { return code{1<<checkBits - 1, 1} }

// repetition has the two codewords of equal bits. Its length is odd.
func repetition(length int) code { return code{length, length / 2} }

func (c code) String() string {
	switch {
	case c == freeBit:
		return "free"
	case c == golay:
		return "Golay"
	case c.Radius == 1:
		return fmt.Sprint("H", c.Length)
	}
	return fmt.Sprint("R", c.Length)
}

// syndromes returns their number, which for a perfect code is the size of its ball.
func (c code) syndromes() float64 { return ball(c.Length, c.Radius) }

// columns returns the syndrome of each bit. A Hamming code numbers its bits from 1. The others are cyclic, and bit i has
// the remainder of x^i by their generator polynomial.
func (c code) columns() []uint64 {
	generator := uint64(1)<<c.Length - 1
	if c == golay {
		generator = 0xC75
	}
	columns, power := make([]uint64, c.Length), uint64(1)
	for bit := range columns {
		if c.Radius == 1 {
			columns[bit] = uint64(bit + 1)
			continue
		}
		if bits.Len64(power) == bits.Len64(generator) {
			power ^= generator
		}
		columns[bit] = power
		power <<= 1
	}
	return columns
}

// A decoder finds the codewords near a word of a code no longer than 64 bits.
type decoder struct {
	code
	columns []uint64
	// errors lists, for each syndrome, the patterns whose flipping leaves a codeword. The first is the lightest.
	errors [][]uint64
}

// decoders shares the tables, which are large and never change, between workers.
var decoders sync.Map

// decoder finds codewords up to slack beyond the code's radius.
func (c code) decoder(slack int) *decoder {
	build, _ := decoders.LoadOrStore([3]int{c.Length, c.Radius, slack}, sync.OnceValue(func() *decoder {
		d := &decoder{code: c, columns: c.columns(), errors: make([][]uint64, int(c.syndromes()))}
		for _, pattern := range flips(nil, 0, singleBits(c.Length), c.Radius+slack) {
			syndrome := d.syndrome(pattern)
			d.errors[syndrome] = append(d.errors[syndrome], pattern)
			if list := d.errors[syndrome]; bits.OnesCount64(pattern) <= c.Radius {
				list[0], list[len(list)-1] = pattern, list[0]
			}
		}
		return d
	}))
	return build.(func() *decoder)()
}

func (d *decoder) syndrome(word uint64) (syndrome uint64) {
	for ; word != 0; word &= word - 1 {
		syndrome ^= d.columns[bits.TrailingZeros64(word)]
	}
	return syndrome
}

// nearest returns the codeword within the radius of a word.
func (d *decoder) nearest(word uint64) uint64 { return word ^ d.errors[d.syndrome(word)][0] }

package hamming

import (
	"math/bits"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/internal/scratch"
)

// A piece is a run of bits with a radius.
//
// Cut a string into pieces whose radii, each plus one, add up to d+1. Two strings within distance d are then within the
// radius on some piece. More is true, by the pigeonring principle of Qin and Xiao: going round the string from one such
// piece, every chain of pieces differs in fewer bits than its radii, each plus one, add up to. So the scan of a piece
// need look only at a short chain, with a much smaller limit than d. The first piece that is within its radius, and whose
// chain is within its limit, owns the pair.
type piece struct {
	From, To, Radius int
	Bits             scan.Selection
	Chain            filter
	// Ranked lists the bits, the most telling first. Only a piece with a radius needs it.
	Ranked []int
}

// A filter passes the pairs that are within a limit on some bits. It is scanned as sketches of a number of planes.
type filter struct {
	Bits          scan.Selection
	Limit, Planes int
}

func newPiece(from, to, radius int) piece {
	return piece{From: from, To: to, Radius: radius, Bits: scan.Selection{}.And(from, to)}
}

// owner returns the index of the piece that owns two strings, or len(pieces).
func owner(pieces []piece, a, b []uint64) int {
	for i := range pieces {
		if p := &pieces[i]; p.Bits.Distance(a, b) <= p.Radius && p.Chain.Bits.Distance(a, b) <= p.Chain.Limit {
			return i
		}
	}
	return len(pieces)
}

// hash is a function of the piece's bits alone.
func (p *piece) hash(value []uint64) (h uint64) {
	for _, field := range p.Bits {
		h = stir(h ^ value[field.Word]&field.Mask)
	}
	return h
}

// stir spreads any few bits of x over the high half of the result, and over the low half, for one multiplication.
func stir(x uint64) uint64 {
	high, low := bits.Mul64(x^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
	return high ^ low
}

// A keyMaker shortens a piece to a key. Strings that are within the radius on the piece are so on the key.
type keyMaker struct {
	piece   *piece
	keyBits int
	// tables gives each byte's part in the key of a piece with a radius.
	tables [][256]uint32
}

// reset deals the bits of a piece with a radius among those of the key. Bits that meet are XORed, which evens out
// lopsided ones.
func (k *keyMaker) reset(p *piece, keyBits int) {
	k.piece, k.keyBits = p, keyBits
	if p.Radius == 0 {
		return
	}
	k.tables = scratch.Resize(k.tables, (p.To+7)/8-p.From/8)
	clear(k.tables)
	for rank, bit := range p.Ranked {
		// Dealing back and forth gives the weakest bits of one round the strongest of the next.
		turn := rank % (2 * keyBits)
		k.tables[bit/8-p.From/8][1<<(bit%8)] = 1 << min(turn, 2*keyBits-1-turn)
	}
	for t := range k.tables {
		for b := range 256 {
			k.tables[t][b] = k.tables[t][b&-b] ^ k.tables[t][b&(b-1)]
		}
	}
}

// fill writes the key of each string to keys.
func (k *keyMaker) fill(keys []uint32, values scan.Strings) {
	keys = keys[:values.Len()]
	switch p, all := k.piece, uint32(1)<<k.keyBits-1; {
	case p.Radius > 0:
		clear(keys)
		for t := range k.tables {
			at := p.From/8 + t
			lookUp(keys, &k.tables[t], values.Words[at/8:], values.Width, uint(at%8*8))
		}
	case len(p.Bits) == 1:
		words, mask := values.Words[p.Bits[0].Word:], p.Bits[0].Mask
		for i := range keys {
			keys[i] = uint32(stir(words[i*values.Width]&mask)) & all
		}
	default:
		for i := range keys {
			keys[i] = uint32(p.hash(values.At(uint32(i)))) & all
		}
	}
}

func lookUp(keys []uint32, table *[256]uint32, words []uint64, step int, shift uint) {
	for i := range keys {
		keys[i] ^= table[uint8(words[i*step]>>(shift&63))]
	}
}

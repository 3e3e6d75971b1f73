package hamming

import (
	"cmp"
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/hamming/scan"
)

// A piece is a run of bits with a radius. If the radii of disjoint pieces, each plus one, add up to more than d, then
// two strings within distance d are within the radius on some piece. The first such piece owns the pair.
type piece struct {
	From, To, Radius int
	// Masks selects the bits in each word from From/64 on.
	Masks []uint64
	// Ranked lists the bits, the most telling first. Only a piece with a radius needs it.
	Ranked []int
}

func newPiece(from, to, radius int) piece {
	p := piece{From: from, To: to, Radius: radius}
	for base := from &^ 63; base < to; base += 64 {
		p.Masks = append(p.Masks, (1<<min(to-base, 64)-1)&^(1<<max(from-base, 0)-1))
	}
	return p
}

// near reports whether two strings are within the radius on this piece.
func (p *piece) near(a, b []uint64) bool {
	d, first := 0, p.From>>6
	for i, mask := range p.Masks {
		d += bits.OnesCount64((a[first+i] ^ b[first+i]) & mask)
	}
	return d <= p.Radius
}

// owner returns the index of the first piece on which two strings are near, or len(pieces).
func owner(pieces []piece, a, b []uint64) int {
	for i := range pieces {
		if pieces[i].near(a, b) {
			return i
		}
	}
	return len(pieces)
}

// hash is a function of the piece's bits alone.
func (p *piece) hash(value []uint64) (h uint64) {
	for i, mask := range p.Masks {
		h = stir(h ^ value[p.From>>6+i]&mask)
	}
	return h
}

// stir spreads any few bits of x over the high half of the result, and over the low half, for one multiplication.
func stir(x uint64) uint64 {
	high, low := bits.Mul64(x^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
	return high ^ low
}

// A list holds values of the same number of words.
type list struct {
	words []uint64
	width int
}

func (s list) len() int { return len(s.words) / s.width }

func (s list) at(row uint32) []uint64 { return s.words[int(row)*s.width:][:s.width] }

// A keyMaker shortens pieces to keys. Strings that are near on a piece have keys within its radius.
type keyMaker struct {
	tables [][256]uint32
}

// keys fills dst with keys of keyBits bits for the given rows.
func (k *keyMaker) keys(dst []uint32, p *piece, keyBits int, values list, rows []uint32) {
	dst = dst[:len(rows)]
	all := uint32(1)<<keyBits - 1
	switch {
	case p.Radius > 0:
		k.fold(dst, p, keyBits, values, rows)
	case len(p.Masks) == 1:
		words, mask := values.words[p.From>>6:], p.Masks[0]
		for i, row := range rows {
			dst[i] = uint32(stir(words[int(row)*values.width]&mask)) & all
		}
	default:
		for i, row := range rows {
			dst[i] = uint32(p.hash(values.at(row))) & all
		}
	}
}

// fold deals the piece's bits among the key's and XORs those that meet, which evens out lopsided bits.
func (k *keyMaker) fold(dst []uint32, p *piece, keyBits int, values list, rows []uint32) {
	first := p.From / 8
	k.tables = scan.Resize(k.tables, (p.To+7)/8-first)
	clear(k.tables)
	for rank, bit := range p.Ranked {
		// Dealing back and forth gives the weakest bits of one round the strongest of the next.
		turn := rank % (2 * keyBits)
		k.tables[bit/8-first][1<<(bit%8)] = 1 << min(turn, 2*keyBits-1-turn)
	}
	for t := range k.tables {
		for b := range 256 {
			k.tables[t][b] = k.tables[t][b&-b] ^ k.tables[t][b&(b-1)]
		}
	}
	for i, row := range rows {
		value, key := values.at(row), uint32(0)
		for t := range k.tables {
			key ^= k.tables[t][uint8(value[(first+t)>>3]>>((first+t)&7*8))]
		}
		dst[i] = key
	}
}

// rank fills in Ranked, given how telling each bit of a string is.
func (p *piece) rank(weights []float64) {
	for bit := p.From; bit < p.To; bit++ {
		p.Ranked = append(p.Ranked, bit)
	}
	slices.SortStableFunc(p.Ranked, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
}

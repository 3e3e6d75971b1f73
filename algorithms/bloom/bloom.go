// Package bloom is Sedyono and Ku-Mahamud's Bloom filter of (term, location) pairs, which tells where a term may be found.
// It never denies a pair that was added, and affirms any other with a small, known probability.
//
// A test has three stages: hash a string to a code, turn the code into bit positions, and read the bits. The
// architectures differ in where term and location meet, and so in the work of testing m terms at n locations:
//
//	            hashes  conversions  bit tests
//	Original    m·n     m·n          m·n
//	MODI-I      m       m·n          m·n
//	MODI-II     m       m            m·n
//
// Locations are prepared when the filter is made. The paper joins the two codes, or the two positions, by concatenation.
// Most positions then depend on the term or the location alone, and up to 99.9% of absent pairs test positive. Here
// MODI-I mixes the codes and MODI-II adds the positions modulo the size, which keeps both the saving and the usual rate.
package bloom

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/spaolacci/murmur3"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/scratch"
)

// An Architecture says at which stage a term meets a location.
type Architecture string

// The architectures.
const (
	Original Architecture = "original" // joins the strings
	ModiI    Architecture = "modi1"    // joins their hash codes
	ModiII   Architecture = "modi2"    // joins their bit positions
)

// Architectures lists them, from the slowest to the fastest.
var Architectures = []Architecture{Original, ModiI, ModiII}

// The range of false-positive rates that a filter can be sized for.
const (
	MinRate = 1e-9
	MaxRate = 0.5
)

// With one seed for both, adding (a, b) would also add (b, a).
const termSeed, locationSeed = 1, 2

// A Design is the kind of filter that is wanted.
type Design struct {
	Architecture Architecture
	// Rate is the share of absent pairs that may test positive. Halving it costs about two bits a pair.
	Rate float64
}

// Validate reports an unknown architecture, or a rate that is out of range.
func (d Design) Validate() error {
	if !slices.Contains(Architectures, d.Architecture) {
		return fmt.Errorf("the filter must be one of %v, not %q", Architectures, d.Architecture)
	}
	if !(d.Rate >= MinRate && d.Rate <= MaxRate) {
		return fmt.Errorf("the filter's rate must be from %g to %g, not %g", MinRate, MaxRate, d.Rate)
	}
	return nil
}

// hashes is fewer than would make the smallest filter. That takes about 40% more bits, and less than half the time.
func (d Design) hashes() float64 { return math.Ceil(-math.Log2(d.Rate) / 2.5) }

// BitsPerPair returns the room that a filter of a valid design takes.
func (d Design) BitsPerPair() float64 {
	return -d.hashes() / math.Log1p(-math.Pow(d.Rate, 1/d.hashes()))
}

// A Filter is a plain value. It is filled and tested through a [Probe].
type Filter struct {
	Architecture Architecture
	Bits         []uint64
	// Hashes is the number of bits that stand for a pair.
	Hashes    int
	Locations []Location
}

// A Location is a name, with as much of its hashing as can be done ahead of time.
type Location struct {
	Name      []byte
	Code      uint64
	Positions []uint64
}

// New returns an empty filter of a valid design, sized for a number of pairs. Locations are known by their indexes.
func (d Design) New(pairs int, locations []string) *Filter {
	// In a smaller filter the rate strays from theory.
	const fewestBits = 1024
	size := max(d.BitsPerPair()*float64(pairs), fewestBits)
	f := &Filter{Architecture: d.Architecture, Bits: make([]uint64, int(math.Ceil(size/64))), Hashes: int(d.hashes())}
	for _, name := range locations {
		code := murmur3.Sum64WithSeed([]byte(name), locationSeed)
		f.Locations = append(f.Locations, Location{[]byte(name), code, f.convert(nil, code)})
	}
	return f
}

// Rate returns the false-positive rate that theory gives once the filter holds a number of pairs.
func (f *Filter) Rate(pairs int) float64 {
	k := float64(f.Hashes)
	return math.Pow(-math.Expm1(-k*float64(pairs)/float64(f.size())), k)
}

func (f *Filter) size() uint64 { return 64 * uint64(len(f.Bits)) }

// convert turns a code into positions, in the room of dst.
func (f *Filter) convert(dst []uint64, code uint64) []uint64 {
	dst = scratch.Resize(dst, f.Hashes)
	size, step := f.size(), text.Mix(code)
	for i := range dst {
		dst[i], _ = bits.Mul64(code, size)
		code += step
	}
	return dst
}

// A Probe holds one term, to be added or tested at many locations. Each goroutine needs its own. Many may test one
// filter at once, but not while another adds to it.
type Probe struct {
	filter    *Filter
	joined    []byte
	code      uint64
	positions []uint64
}

// Set aims the probe at a filter and a term, and does the work that does not depend on the location.
func (p *Probe) Set(f *Filter, term []byte) {
	if f.Architecture != Original {
		p.SetCode(f, murmur3.Sum64WithSeed(term, termSeed))
		return
	}
	// Without the length, ("a1", "2") would be ("a", "12").
	p.filter, p.joined = f, append(binary.AppendUvarint(p.joined[:0], uint64(len(term))), term...)
}

// SetCode is Set for terms that are already well-mixed hashes. Use only one of the two with a filter.
func (p *Probe) SetCode(f *Filter, code uint64) {
	switch p.filter, p.code = f, code; f.Architecture {
	case ModiII:
		p.positions = f.convert(p.positions, code)
	case Original:
		p.joined = binary.LittleEndian.AppendUint64(p.joined[:0], code)
	}
}

// noShift is what the architectures that have already joined term and location add to their positions.
var noShift [64]uint64

// meet leaves in p.positions, and returns, the two parts whose sums are the positions of the pair.
func (p *Probe) meet(location int) (shifts []uint64) {
	f, at := p.filter, &p.filter.Locations[location]
	switch f.Architecture {
	case ModiII:
		return at.Positions
	case ModiI:
		p.positions = f.convert(p.positions, text.Mix(p.code^at.Code))
	default:
		pair := append(p.joined, at.Name...) //nolint:gocritic // the term stays as it is for the next location
		p.joined, p.positions = pair[:len(p.joined)], f.convert(p.positions, murmur3.Sum64WithSeed(pair, termSeed))
	}
	return noShift[:]
}

func addModulo(a, b, size uint64) uint64 { return min(a+b, a+b-size) }

// Add records that the term is at a location.
func (p *Probe) Add(location int) {
	shifts, f := p.meet(location), p.filter
	for i, position := range p.positions {
		bit := addModulo(position, shifts[i], f.size())
		f.Bits[bit/64] |= 1 << (bit % 64)
	}
}

// Has reports whether the term may be at a location.
func (p *Probe) Has(location int) bool {
	shifts, f := p.meet(location), p.filter
	all, words, size := uint64(1), f.Bits, f.size()
	for i, position := range p.positions {
		bit := addModulo(position, shifts[i], size)
		// Whether the first bit is clear cannot be predicted, but one of the first two nearly always is.
		if all &= words[bit/64] >> (bit % 64); i > 0 && all == 0 {
			return false
		}
	}
	return all != 0
}

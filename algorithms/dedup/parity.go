package dedup

import (
	"math/bits"

	"example.com/simjoin/algorithms/ratio"
)

// A parity has a bit for each of 512 classes of shingles, which says whether a set has an odd number of them. Shared
// shingles cancel, so two sets differ in at least as many shingles as their parities do in bits (Sandes, Teodoro and Melo,
// "Bitmap filter: Speeding up exact set similarity joins with bitwise operations", 2020).
type parity [8]uint64

func parityOf(set []uint64) (p parity) {
	for _, shingle := range set {
		p[shingle>>6%8] ^= 1 << (shingle % 64)
	}
	return p
}

// firstNearPortable returns the position in list of the first parity that is within a distance, or the length of the list.
func (p *parity) firstNearPortable(parities []parity, list []int32, most int) int {
	for at, k := range list {
		other := &parities[k]
		if bits.OnesCount64(p[0]^other[0])+bits.OnesCount64(p[1]^other[1])+bits.OnesCount64(p[2]^other[2])+bits.OnesCount64(p[3]^other[3])+
			bits.OnesCount64(p[4]^other[4])+bits.OnesCount64(p[5]^other[5])+bits.OnesCount64(p[6]^other[6])+bits.OnesCount64(p[7]^other[7]) <= most {
			return at
		}
	}
	return len(list)
}

// mostUnshared bounds the shingles in which a set of that size differs from any that reaches the threshold with it.
func mostUnshared(threshold ratio.Ratio, size int) int {
	return int(float64(size)/threshold.Float()) + 1 - size // the 1 covers rounding
}

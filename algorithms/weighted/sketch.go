package weighted

import (
	"math"

	"example.com/simjoin/algorithms/text"
)

// Bins is the number of minima that a [Sketch] keeps at each scale. An estimate's standard error is at most 0.035.
const Bins = 200

const (
	// leastNorm puts ten points in the average bin, so that few bins are empty and rounding adds little bias.
	leastNorm = 2000
	emptyBin  = math.MaxUint32
)

// A Sketch is that of Haeupler, Manasse and Talwar, "Consistent Weighted Sampling Made Fast, Small, and Easy" (2014).
//
// The weights are scaled by a power of two until they add up to a few thousand, and are rounded at random to whole
// numbers of points. Each point is hashed to a bin, which keeps its least hash. Bags whose norms differ by more than a
// factor of two have a similarity below 1/2, so two neighbouring scales are enough for any pair above that to share one.
type Sketch struct {
	// Scale is the exponent of the first scale. The second is one more.
	Scale  int
	Minima [2][Bins]uint32
}

// Fill sketches a bag, in time linear in its tokens plus at most 12,000 hashes. Only sketches with one seed can be
// compared. It is an error for a bag to weigh nothing.
func (s *Sketch) Fill(b *Bag, seed uint64) error {
	norm, err := b.check()
	if err != nil {
		return err
	}
	_, exponent := math.Frexp(norm / leastNorm)
	s.Scale = 1 - exponent
	for k := range s.Minima {
		fillBins(&s.Minima[k], b, s.Scale+k, seed)
	}
	return nil
}

func fillBins(bins *[Bins]uint32, b *Bag, scale int, seed uint64) {
	for k := range bins {
		bins[k] = emptyBin
	}
	factor, salt := math.Ldexp(1, scale), text.Mix(text.Mix(seed)+uint64(scale))
	for i, token := range b.Tokens {
		random, weight := newStream(token, salt), b.Weights[i]*factor
		points := int64(weight)
		// Every bag tosses the same coin for this point of this token, so the heavier one never has fewer.
		if random.uniform(^uint64(points)) < weight-float64(points) {
			points++
		}
		for point := range uint64(points) {
			hash := random.at(point)
			bin := &bins[hash>>32*Bins>>32]
			*bin = min(*bin, uint32(hash))
		}
	}
}

// Similarity estimates the similarity of the sketched bags, with a bias below 1/2000. If they share no scale, it
// returns false: the similarity is then below 1/2.
func (s *Sketch) Similarity(other *Sketch) (estimate float64, ok bool) {
	equal, filled := 0, 0
	for k := range s.Minima {
		theirs := s.Scale + k - other.Scale
		if theirs < 0 || theirs >= len(other.Minima) {
			continue
		}
		for bin, least := range s.Minima[k] {
			if least != other.Minima[theirs][bin] {
				filled++
			} else if least != emptyBin {
				equal, filled = equal+1, filled+1
			}
		}
	}
	return float64(equal) / float64(max(filled, 1)), filled > 0
}

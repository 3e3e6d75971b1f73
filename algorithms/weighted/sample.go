package weighted

import (
	"math"

	"example.com/simjoin/algorithms/text"
)

// Sample fills samples by consistent weighted sampling, in the form of Ioffe, "Improved Consistent Sampling, Weighted
// Minhash and L1 Sketching" (2010). With one seed, two bags agree in each sample with a probability that is their
// similarity, independently of the other samples.
//
// A sample is the hash of a token and of a level at or below its weight. It is an error for a bag to weigh nothing.
func Sample(samples []uint64, b *Bag, seed uint64) error {
	if _, err := b.check(); err != nil {
		return err
	}
	least := make([]float64, len(samples))
	for k := range least {
		least[k] = math.Inf(1)
	}
	salt := text.Mix(seed + 1)
	for i, token := range b.Tokens {
		if b.Weights[i] == 0 {
			continue
		}
		random, logWeight := newStream(token, salt), math.Log(b.Weights[i])
		for k := range samples {
			at := 5 * uint64(k)
			// A token's score is at least c*exp(-r)/weight, and c is at least 1-u, which spares most of the logarithms.
			expMinusR, u := random.uniform(at)*random.uniform(at+1), random.uniform(at+2)*random.uniform(at+3)
			if (1-u)*expMinusR >= least[k]*b.Weights[i] {
				continue
			}
			r, c, beta := -math.Log(expMinusR), -math.Log(u), random.uniform(at+4)
			level := math.Floor(logWeight/r + beta)
			if score := c * math.Exp(-r*(level-beta+1)); score < least[k] {
				least[k], samples[k] = score, text.Mix(uint64(random)+uint64(int64(level)))
			}
		}
	}
	return nil
}

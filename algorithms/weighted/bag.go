// Package weighted sketches weighted sets, so that their weighted Jaccard similarity can be estimated: the sum of the
// smaller weight of each token, over the sum of the larger.
//
// It has the two sketches of Manasse's note on syntactic similarity. [Sample] is consistent weighted sampling, which is
// unbiased at any similarity and takes time for each token and each sample. [Sketch] takes time for each token only, but
// tells nothing about similarities below 1/2 unless the norms are close.
package weighted

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/text"
)

// A Bag is a weighted set. The zero value is empty.
type Bag struct {
	// Tokens are hashes, distinct and increasing.
	Tokens []uint64
	// Weights has a finite weight for each token. None is negative.
	Weights []float64

	sorter text.Sorter
	starts []uint32
}

// Fill makes b the bag of some evenly spread hashes, reusing its memory. The weights of a repeated hash add up.
// If weights is nil, each occurrence weighs 1.
func (b *Bag) Fill(hashes []uint64, weights []float64) {
	b.Tokens = b.sorter.Set(append(b.Tokens[:0], hashes...))
	b.Weights = append(b.Weights[:0], make([]float64, len(b.Tokens))...)

	// The top bits of a hash lead to a run of about one token.
	width := bits.Len(uint(len(b.Tokens)))
	b.starts = append(b.starts[:0], make([]uint32, 1<<width+1)...)
	for _, token := range b.Tokens {
		b.starts[token>>(64-width)+1]++
	}
	for k := 1; k < len(b.starts); k++ {
		b.starts[k] += b.starts[k-1]
	}
	for k, hash := range hashes {
		run := b.starts[hash>>(64-width):]
		i, _ := slices.BinarySearch(b.Tokens[run[0]:run[1]], hash)
		weight := 1.0
		if weights != nil {
			weight = weights[k]
		}
		b.Weights[int(run[0])+i] += weight
	}
}

// Norm returns the sum of the weights.
func (b *Bag) Norm() (sum float64) {
	for _, w := range b.Weights {
		sum += w
	}
	return sum
}

// Jaccard returns the weighted Jaccard similarity of two bags in floating point, or 0 if both are empty.
func Jaccard(a, b *Bag) float64 {
	var least float64
	for i, token := range a.Tokens {
		if j, found := slices.BinarySearch(b.Tokens, token); found {
			least += min(a.Weights[i], b.Weights[j])
		}
	}
	if least == 0 {
		return 0
	}
	return least / (a.Norm() + b.Norm() - least)
}

// check returns the norm of a bag that can be sketched.
func (b *Bag) check() (norm float64, err error) {
	if len(b.Weights) != len(b.Tokens) {
		return 0, fmt.Errorf("a bag has %d tokens but %d weights", len(b.Tokens), len(b.Weights))
	}
	for _, w := range b.Weights {
		if !(w >= 0) {
			return 0, fmt.Errorf("a weight is %v, but must be a number that is not negative", w)
		}
		norm += w
	}
	const lightest = 1e-300
	if norm < lightest || norm > math.MaxFloat64 {
		return 0, fmt.Errorf("the weights add up to %v, but their sum must be finite and at least %v", norm, lightest)
	}
	return norm, nil
}

// A stream is a run of random numbers that depends only on where it starts. It is Wang Yi's wyrand.
type stream uint64

func newStream(token, salt uint64) stream { return stream(text.Mix(token ^ salt)) }

// at returns the number with the given index.
func (s stream) at(index uint64) uint64 {
	state := uint64(s) + index*0xa0761d6478bd642f
	hi, lo := bits.Mul64(state, state^0xe7037ed1a0b428db)
	return hi ^ lo
}

// uniform returns the number with the given index as a fraction strictly between 0 and 1.
func (s stream) uniform(index uint64) float64 {
	return (float64(int64(s.at(index)>>12)) + 0.5) / (1 << 52)
}

package weighted

import (
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/text"
)

// A Bag is a weighted set. The zero value is empty.
type Bag struct {
	// Tokens are hashes, distinct and increasing.
	Tokens []uint64
	// Weights has a positive, finite weight for each token.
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

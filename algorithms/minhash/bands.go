package minhash

import (
	"fmt"
	"math"

	"example.com/simjoin/algorithms/text"
)

// Bands cuts a sketch into Count bands of Rows bins. Two sets are nominated if they agree on Needed whole bands.
type Bands struct{ Count, Rows, Needed int }

// Supershingles are AltaVista's bands, as Manasse describes them: two of six must agree, each of fourteen bins.
var Supershingles = Bands{Count: 6, Rows: 14, Needed: 2}

const (
	// usualBins bounds a sketch where it can. Longer bands nominate fewer dissimilar pairs, but need more bands, and each
	// band is a row of the shuffle. At 0.8 this gives 16 bands of 6, where bands of 8 would need 26.
	usualBins = 128
	// leastRows keeps texts that share only a stock phrase from being nominated.
	leastRows = 3
	maxBins   = 1024
)

// ChooseBands returns bands that nominate a pair of the given similarity with at least the given probability.
func ChooseBands(similarity, recall float64) (Bands, error) {
	for rows := usualBins / 2; rows >= 1; rows-- {
		count := max(1, math.Ceil(math.Log1p(-recall)/math.Log1p(-math.Pow(similarity, float64(rows)))))
		if bins := count * float64(rows); bins <= usualBins || rows <= leastRows && bins <= maxBins {
			return Bands{Count: int(count), Rows: rows, Needed: 1}, nil
		}
	}
	return Bands{}, fmt.Errorf("recall %v at threshold %v needs more than %d hashes: raise the threshold or lower the recall", recall, similarity, maxBins)
}

// Bins returns the size of sketch that the bands cover.
func (b Bands) Bins() int { return b.Count * b.Rows }

// Recall returns the probability that a pair of the given similarity is nominated.
func (b Bands) Recall(similarity float64) float64 {
	agree := math.Pow(similarity, float64(b.Rows))
	missed, ways := 0.0, 1.0
	for n := range b.Needed {
		missed += ways * math.Pow(agree, float64(n)) * math.Pow(1-agree, float64(b.Count-n))
		ways *= float64(b.Count-n) / float64(n+1)
	}
	return 1 - missed
}

// Append appends a hash of each band of sketch to dst. Bands at different positions hash differently.
func (b Bands) Append(dst, sketch []uint64) []uint64 {
	for band := range b.Count {
		sum := uint64(band)
		for _, value := range sketch[band*b.Rows:][:b.Rows] {
			sum = sum*0x9e3779b97f4a7c15 + value
		}
		dst = append(dst, text.Mix(sum))
	}
	return dst
}

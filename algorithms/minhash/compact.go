package minhash

import (
	"encoding/binary"
	"math/bits"

	"example.com/simjoin/algorithms/text"
)

// A Compact is a sketch small enough to store with every document of a search index: 4 bits from each of 128 bins.
// The zero value is the sketch of an empty set, and is similar to nothing.
type Compact [64]byte

const compactBins = 2 * len(Compact{})

// NewCompact sketches a set of shingle hashes.
func NewCompact(shingles []uint64) (c Compact) {
	for i, value := range NewSketcher(compactBins).Sketch(shingles) {
		c[i/2] |= byte(text.Mix(value)>>60) << (i % 2 * 4)
	}
	return c
}

// Similarity estimates the Jaccard similarity of two sets, allowing for bins that agree by chance.
// Its standard error is about 0.037 at similarity 0.8, and 0.02 at 0.95.
func (c *Compact) Similarity(other *Compact) float64 {
	if *c == (Compact{}) || *other == (Compact{}) {
		return 0
	}
	differing := 0
	for i := 0; i < len(c); i += 8 {
		x := binary.LittleEndian.Uint64(c[i:]) ^ binary.LittleEndian.Uint64(other[i:])
		differing += bits.OnesCount64((x | x>>1 | x>>2 | x>>3) & 0x1111111111111111)
	}
	const chance = 1.0 / 16
	return max(0, 1-float64(differing)/float64(compactBins)/(1-chance))
}

// Distinct returns the hits, best first, that do not repeat a better hit that it returns. It stops at limit hits.
//
// This is the result-time deduplication that Manasse describes: removing copies while indexing can lose the only one
// that answers a query. A repeat is judged by estimate, with no proof, so pairs near the threshold fall either way.
func Distinct[Hit any](hits []Hit, sketchOf func(Hit) *Compact, threshold float64, limit int) []Hit {
	var shown []Hit
	var sketches []*Compact
hits:
	for _, hit := range hits {
		if len(shown) >= limit {
			break
		}
		sketch := sketchOf(hit)
		for _, better := range sketches {
			if sketch.Similarity(better) >= threshold {
				continue hits
			}
		}
		shown, sketches = append(shown, hit), append(sketches, sketch)
	}
	return shown
}

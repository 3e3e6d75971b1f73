package dedup

import (
	"fmt"

	"example.com/simjoin/algorithms/minhash"
	"example.com/simjoin/algorithms/simhash"
	"example.com/simjoin/algorithms/text"
)

// A nominator is one method's sketch, with scratch space for one goroutine.
type nominator interface {
	fmt.Stringer
	// appendSketch sketches shingles, of which there is at least one. It may reorder them unless they are a sorted set.
	appendSketch(dst, shingles []uint64) []uint64
	// appendKeys appends keys of which nominated sketches share at least one, or none if the method has no such keys.
	appendKeys(dst, sketch []uint64) []uint64
	nominates(a, b []uint64) bool
	recall(similarity float64) float64
}

func (p Plan) newNominator() nominator {
	if p.Settings.Recall == 1 {
		return p.newPrefixes()
	}
	switch p.Method {
	case Weighted:
		return p.newWeightedBands()
	case SimHash:
		return &fingerprints{bits: p.Bits, distance: p.Distance}
	case Exact:
		return wholeText{}
	default:
		return banded{p.Bands, minhash.NewSketcher(p.Bands.Bins())}
	}
}

// banded sketches are the hashes of MinHash bands.
type banded struct {
	bands    minhash.Bands
	sketcher *minhash.Sketcher
}

func (n banded) appendSketch(dst, shingles []uint64) []uint64 {
	return n.bands.Append(dst, n.sketcher.Sketch(shingles))
}

func (n banded) appendKeys(dst, sketch []uint64) []uint64 {
	if n.bands.Needed == 1 {
		return append(dst, sketch...)
	}
	for i, first := range sketch {
		for _, second := range sketch[i+1:] {
			dst = append(dst, text.Mix(first+second))
		}
	}
	return dst
}

func (n banded) nominates(a, b []uint64) bool      { return minhash.Agreements(a, b) >= n.bands.Needed }
func (n banded) recall(similarity float64) float64 { return n.bands.Recall(similarity) }

func (n banded) String() string {
	if n.bands.Needed > 1 {
		return fmt.Sprintf("%d of %d bands of %d", n.bands.Needed, n.bands.Count, n.bands.Rows)
	}
	return fmt.Sprintf("%d bands of %d", n.bands.Count, n.bands.Rows)
}

// fingerprints are SimHashes.
type fingerprints struct {
	bits, distance int
	sorter         text.Sorter
}

func (n *fingerprints) appendSketch(dst, shingles []uint64) []uint64 {
	return simhash.Append(dst, n.sorter.Set(shingles), n.bits/64)
}

func (n *fingerprints) appendKeys(dst, _ []uint64) []uint64 { return dst }
func (n *fingerprints) nominates(a, b []uint64) bool        { return simhash.Distance(a, b) <= n.distance }

func (n *fingerprints) recall(similarity float64) float64 {
	return simhash.Recall(n.bits, n.distance, similarity)
}

func (n *fingerprints) String() string {
	return fmt.Sprintf("%d bits within distance %d", n.bits, n.distance)
}

// wholeText sketches are the one hash that stands for a text.
type wholeText struct{}

func (wholeText) appendSketch(dst, shingles []uint64) []uint64 { return append(dst, shingles...) }
func (wholeText) appendKeys(dst, sketch []uint64) []uint64     { return append(dst, sketch...) }
func (wholeText) nominates(a, b []uint64) bool                 { return a[0] == b[0] }
func (wholeText) recall(float64) float64                       { return 1 }
func (wholeText) String() string                               { return "a hash of the whole text" }

package dedup

import (
	"fmt"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/algorithms/weighted"
)

// occurrences turns a bag of shingles into a plain set, in which the second occurrence of a shingle is an element of its
// own, and so on. The Jaccard similarity of such sets is the weighted one of their bags, so proofs need nothing new.
type occurrences struct {
	bag      weighted.Bag
	sorter   text.Sorter
	elements []uint64
}

func (o *occurrences) set(shingles []uint64) []uint64 {
	o.bag.Fill(shingles, nil)
	o.elements = o.elements[:0]
	for i, shingle := range o.bag.Tokens {
		for repeat := range uint64(o.bag.Weights[i]) {
			o.elements = append(o.elements, text.Mix(shingle+repeat))
		}
	}
	return o.sorter.Set(o.elements)
}

// weightedBands are the bands of a weighted sketch.
type weightedBands struct {
	banded
	// scaled chooses the fast sketch of two scales. It has few bins, and may miss any pair below one half.
	scaled bool

	bag     weighted.Bag
	sketch  weighted.Sketch
	samples []uint64
}

func (p Plan) newWeightedBands() *weightedBands {
	return &weightedBands{
		banded:  banded{bands: p.Bands},
		scaled:  2*p.Threshold.Num >= p.Threshold.Den && p.Bands.Bins() <= weighted.Bins,
		samples: make([]uint64, p.Bands.Bins()),
	}
}

func (n *weightedBands) appendSketch(dst, shingles []uint64) []uint64 {
	n.bag.Fill(shingles, nil)
	if !n.scaled {
		mustSketch(weighted.Sample(n.samples, &n.bag, 0))
		return n.bands.Append(dst, n.samples)
	}
	mustSketch(n.sketch.Fill(&n.bag, 0))
	// The even scale comes first, so that a scale that two sketches share is at the same place in both.
	for parity := range 2 {
		minima := &n.sketch.Minima[(n.sketch.Scale^parity)&1]
		for bin := range n.samples {
			n.samples[bin] = uint64(minima[bin])
		}
		dst = n.bands.Append(dst, n.samples)
	}
	return dst
}

func mustSketch(err error) {
	if err != nil {
		panic(fmt.Sprint("counts of at least one shingle are always a valid bag, but: ", err))
	}
}

func (n *weightedBands) String() string {
	if n.scaled {
		return n.banded.String() + " at each of two scales"
	}
	return n.banded.String() + " by consistent sampling"
}

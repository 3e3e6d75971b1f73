package dedup

import (
	"example.com/simjoin/algorithms/sets"
	"example.com/simjoin/algorithms/text"
)

// prefixes are the keys of the exact prefix join, which every pair that reaches the threshold shares.
type prefixes struct {
	metric sets.Metric
	toSet  func(shingles []uint64) []uint64
}

func (p Plan) newPrefixes() prefixes {
	if p.Method == Weighted {
		return prefixes{sets.Metric{Threshold: p.Threshold}, new(occurrences).set}
	}
	return prefixes{sets.Metric{Threshold: p.Threshold}, new(text.Sorter).Set}
}

func (n prefixes) appendSketch(dst, shingles []uint64) []uint64 {
	return append(dst, n.metric.PrefixKeys(n.toSet(shingles))...)
}

// appendKeys scrambles the keys, since a prefix holds the smallest hashes and cells are chosen by the top bits.
func (prefixes) appendKeys(dst, sketch []uint64) []uint64 {
	for _, shingle := range sketch {
		dst = append(dst, text.Mix(shingle))
	}
	return dst
}

func (prefixes) nominates(a, b []uint64) bool { return overlap(a, b, 1).Shared > 0 }
func (prefixes) recall(float64) float64       { return 1 }
func (prefixes) String() string               { return "replaced by the keys of the exact join" }

// MeanKeys is like [Plan.Keys], but also serves where the number depends on the document.
func (p Plan) MeanKeys(sample [][]byte) float64 {
	if p.Settings.Recall < 1 {
		return float64(p.Keys())
	}
	// With no sample, the guess is a page of text.
	const typicalShingles = 500
	s, keys := p.NewSketcher(), 1+(1-p.Threshold.Float())*typicalShingles
	for _, document := range sample {
		keys += float64(len(s.Sketch(document)))
	}
	return keys / float64(len(sample)+1)
}

package editdist

import (
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
)

// whole returns the number by which a similarity divides the distance of strings of these lengths.
func (m *Metric) whole(short, long int) int {
	if m.Measure == Indel {
		return short + long
	}
	return long
}

// limit returns the greatest distance at which strings of these lengths match. It grows with both.
func (m *Metric) limit(short, long int) int {
	if m.Similarity.IsZero() {
		return m.Distance
	}
	whole := m.whole(short, long)
	return whole - m.Similarity.Ceil(whole)
}

// lengthRatio returns the least ratio of two lengths that can reach the similarity.
func (m *Metric) lengthRatio() (num, den int64) {
	if m.Measure == Indel {
		return m.Similarity.Num, 2*m.Similarity.Den - m.Similarity.Num
	}
	return m.Similarity.Num, m.Similarity.Den
}

// shortest returns the least length of a partner of a string. The two also have a common subsequence that long.
func (m *Metric) shortest(length int) int {
	if m.Similarity.IsZero() {
		return max(length-m.Distance, 0)
	}
	num, den := m.lengthRatio()
	return int((int64(length)*num + den - 1) / den)
}

// longest returns the greatest length of a partner of a string.
func (m *Metric) longest(length int) int {
	if m.Similarity.IsZero() {
		return length + m.Distance
	}
	num, den := m.lengthRatio()
	return int(min(int64(length)*den/num, int64(max(length, MaxLength))))
}

// reach returns the greatest distance between a string and any partner.
func (m *Metric) reach(length int) int { return m.limit(length, m.longest(length)) }

// deletions returns the most symbols that a string must lose to become a subsequence of any partner.
func (m *Metric) deletions(length int) int { return length - m.shortest(length) }

// swapGap returns the number of extra symbols that one edit can touch.
func (m *Metric) swapGap() int {
	if m.Measure == OSA {
		return 1
	}
	return 0
}

// Under a distance threshold, the score is the distance. Under a similarity, it is distance/whole as a binary fraction,
// and then the distance. Both are below 2^21, so 42 bits tell any two fractions apart and give back the denominator.
const (
	distanceBits = 21
	fractionBits = 2 * distanceBits
)

// Score returns the score of two strings of the given lengths at the given distance.
func (m *Metric) Score(distance, lengthA, lengthB int) uint64 {
	if m.Similarity.IsZero() || distance == 0 {
		return uint64(distance)
	}
	whole := m.whole(min(lengthA, lengthB), max(lengthA, lengthB))
	return uint64(distance)<<fractionBits/uint64(whole)<<distanceBits | uint64(distance)
}

// Distances reads a score. The similarity is 0 unless the threshold is a similarity.
func (m *Metric) Distances(score uint64) (distance int, similarity float64) {
	switch {
	case m.Similarity.IsZero():
		return int(score), 0
	case score == 0:
		return 0, 1
	}
	edits := score % (1 << distanceBits)
	whole := edits << fractionBits / (score >> distanceBits)
	return int(edits), float64(whole-edits) / float64(whole)
}

func (m *Metric) layout(cells int) join.Layout {
	if m.Similarity.IsZero() {
		return join.Layout{Cells: cells, ScoreBytes: int(blocks.UintFor(uint64(m.Distance)))}
	}
	return join.Layout{Cells: cells, ScoreBytes: 8, DetailBits: distanceBits}
}

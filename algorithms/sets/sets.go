// Package sets joins sets, plain or weighted, by their similarity.
//
// It follows Afrati et al., "Fuzzy Joins Using MapReduce", sections VI and VII and appendix G. Every algorithm reports
// each pair that reaches the threshold exactly once. Floating point only ever rules out pairs, with room to spare; the
// last word on a pair is spoken in integers.
//
// An [Encoder] makes the values that the algorithms compare.
package sets

import (
	"errors"
	"fmt"
	"math"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/ratio"
)

// The names of the algorithms.
const (
	// Naive compares every pair.
	Naive = "naive"
	// Length compares the sets whose sizes allow a match.
	Length = "length"
	// Prefix compares the sets that share one of their rarest tokens.
	Prefix = "prefix"
	// Subsequence compares the sets that share a large enough subset. It suits only small sets.
	Subsequence = "subsequence"
)

// Algorithms lists every algorithm, Naive first.
var Algorithms = []string{Naive, Length, Prefix, Subsequence}

// Metric matches the sets whose similarity is at least Threshold. It implements [join.Metric].
type Metric struct {
	Measure   Measure
	Threshold ratio.Ratio
	// Universe is the number of tokens that exist. It is required by the measures that count the tokens in neither
	// set, and refused by the others.
	Universe int64
}

// MaxUniverse keeps the numerator and denominator of every similarity within an int64.
const MaxUniverse = 1 << 48

// Check returns an error if a setting is out of range, or if the settings do not go together.
func (m Metric) Check() error {
	if m.Threshold.IsZero() {
		return errors.New("a threshold is required, such as 0.8")
	}
	if err := errors.Join(m.Threshold.Check(), m.Measure.check()); err != nil {
		return err
	}
	s := m.Measure.coefficients()
	switch {
	case s.Y == 0 && m.Universe != 0:
		return fmt.Errorf("the measure %s takes no universe", m.Measure)
	case s.Y != 0 && (m.Universe < 1 || m.Universe > MaxUniverse):
		return fmt.Errorf("the measure %s needs a universe: the number of tokens that exist, from 1 to 2^48", m.Measure)
	case m.Threshold.Reached(s.Z, s.ZPrime):
		return fmt.Errorf("the measure %s is never below %d/%d, so threshold %s would match every pair", m.Measure, s.Z, s.ZPrime, m.Threshold)
	}
	return nil
}

// Algorithms implements [join.Metric].
func (Metric) Algorithms() []string { return Algorithms }

// Plan implements [join.Metric].
func (m Metric) Plan(algorithm string, in *join.Input) (join.Candidate, error) {
	if err := m.Check(); err != nil {
		return join.Candidate{}, err
	}
	switch algorithm {
	case Naive:
		return m.planNaive(newSample(in, smallSample)), nil
	case Length:
		return m.planLength(newSample(in, smallSample)), nil
	case Prefix:
		return m.planPrefix(newSample(in, wholeSample)), nil
	case Subsequence:
		return m.planSubsequence(newSample(in, wholeSample))
	}
	return join.Candidate{}, fmt.Errorf("unknown algorithm %q", algorithm)
}

// A score is the number of float64 values between a similarity and 1. Division is correctly rounded, so equal
// fractions have equal scores, and scores are in the order of their fractions.
const (
	oneBits    = 0x3ff << 52
	scoreBytes = 8
)

func scoreOf(part, whole int) uint64 {
	return oneBits - math.Float64bits(float64(part)/float64(whole))
}

// Similarity returns the similarity that a score stands for. Equal sets have score 0.
func (m Metric) Similarity(score uint64) float64 {
	similarity := math.Float64frombits(oneBits - score)
	if m.Measure.Kind == Cosine {
		return math.Sqrt(similarity)
	}
	return similarity
}

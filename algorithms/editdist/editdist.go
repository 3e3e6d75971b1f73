// Package editdist joins strings by edit distance.
//
// It has the six algorithms of Afrati et al., "Fuzzy Joins Using MapReduce", section V, for strings of mixed lengths.
// Each reports every pair within the threshold exactly once. A value is UTF-8 text, and a symbol is a code point; see
// [Normalizer]. [Metric.Distances] reads a pair's score.
//
// The number of keys of Subsequence, the balls and the anchors grows steeply with the length of a string. Each of them
// therefore takes the pairs up to some length, and leaves the longer ones to Splitting, so that one long record cannot
// stall a join.
package editdist

import (
	"errors"
	"fmt"
	"slices"

	"example.com/simjoin/algorithms/ratio"
)

// The names of the algorithms.
const (
	Naive       = "naive"
	Subsequence = "subsequence"
	Splitting   = "splitting"
	// Mixed is Subsequence for short strings and Splitting for long ones, divided where that is forecast to be fastest.
	Mixed   = "mixed"
	Ball1   = "ball1"
	Ball2   = "ball2"
	Anchors = "anchors"
)

// Algorithms lists every algorithm, Naive first.
var Algorithms = []string{Naive, Subsequence, Splitting, Mixed, Ball1, Ball2, Anchors}

// A Measure says which edits are allowed. Each costs 1.
type Measure string

const (
	// Levenshtein inserts, deletes or replaces a symbol.
	Levenshtein Measure = "levenshtein"
	// Indel only inserts and deletes.
	Indel Measure = "indel"
	// OSA is optimal string alignment. It may also swap two neighbours, and edits no symbol twice.
	OSA Measure = "osa"
)

// Measures lists every measure.
var Measures = []Measure{Levenshtein, Indel, OSA}

// MaxLength is the greatest number of symbols in a value. It lets a score hold a distance and an exact similarity.
const MaxLength = 1_000_000

// Metric is a measure with its threshold. It implements [join.Metric].
type Metric struct {
	// Measure defaults to Levenshtein.
	Measure Measure
	// Distance is the greatest number of edits between two strings that match.
	Distance int
	// Similarity, if set, takes the place of Distance. It is the least value of 1 - distance/n, where n is the length of
	// the longer string, or for Indel the sum of both lengths.
	Similarity ratio.Ratio
}

// Check returns an error if the measure is unknown or the threshold is out of range.
func (m Metric) Check() error {
	switch {
	case m.Measure != "" && !slices.Contains(Measures, m.Measure):
		return fmt.Errorf("unknown metric %q: choose %s, %s or %s", m.Measure, Levenshtein, Indel, OSA)
	case m.Distance < 0:
		return fmt.Errorf("the distance must be 0 or more, not %d", m.Distance)
	case m.Similarity.IsZero():
		return nil
	case m.Distance != 0:
		return errors.New("give either a distance or a similarity, not both")
	default:
		return m.Similarity.Check()
	}
}

// Algorithms implements [join.Metric].
func (Metric) Algorithms() []string { return Algorithms }

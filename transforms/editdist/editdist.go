// Package editdist finds the pairs of strings within an edit distance, in any Beam pipeline.
//
// Each transform takes a PCollection<KV<int64, string>> of ids and UTF-8 text in the global window, and returns a
// PCollection<Pair>. Every pair within the threshold comes out exactly once, in no particular order, whichever algorithm
// finds it. A symbol is a code point after NFC, and an empty string matches nothing. Use [Join] unless you are studying
// the algorithms.
package editdist

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/editdist"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/transforms/join"
)

func init() { join.Register[string, Pair](codec{}) }

// A Pair is the ids of two strings, and how far apart they are.
type Pair struct {
	Left, Right int64
	Distance    int
	// Similarity is set only if the threshold is a similarity.
	Similarity float64
}

// Params says what to join.
type Params struct {
	// Measure says which edits count. Default: [editdist.Levenshtein].
	Measure editdist.Measure
	// Distance is the most edits between a pair. Default: 0, for equal strings. Raising it costs time steeply.
	Distance int
	// Similarity excludes Distance. It is the least value of 1 - distance/n, where n is the length of the longer string,
	// or for [editdist.Indel] the sum of both lengths.
	Similarity ratio.Ratio
	// IgnoreCase and IgnoreAccents are those of [editdist.Normalizer].
	IgnoreCase, IgnoreAccents bool
	join.Params[string]
}

// Join uses the algorithm that is forecast to be fastest for the size and the sample. Without a sample it cannot tell
// words from paragraphs, so give one.
func Join(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("editdist.Join"), input, "", params)
}

// Naive compares every pair, in a triangle of reducers. A pair is owned by the reducer of its two buckets.
func Naive(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("editdist.Naive"), input, editdist.Naive, params)
}

// Ball1 keys a string on the strings within the distance. A pair is owned by one of its own two strings.
func Ball1(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("editdist.Ball1"), input, editdist.Ball1, params)
}

// Ball2 keys a string on the strings within half the distance. A pair is owned by one fixed midpoint.
func Ball2(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("editdist.Ball2"), input, editdist.Ball2, params)
}

// Subsequence keys a string on what remains after up to Distance deletions. A pair is owned by one fixed alignment.
func Subsequence(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("editdist.Subsequence"), input, editdist.Subsequence, params)
}

// Splitting keys a string on each of Distance+1 pieces. A pair is owned by the first piece of the shorter string that the
// longer one holds.
func Splitting(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("editdist.Splitting"), input, editdist.Splitting, params)
}

// Mixed is Subsequence up to the length at which Splitting is forecast to become faster, and Splitting from there on.
func Mixed(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("editdist.Mixed"), input, editdist.Mixed, params)
}

// AnchorPoints gives every string a shorter one as its home, and keys a string on the homes of its subsequences. A pair is
// owned by the home of its common subsequence.
func AnchorPoints(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("editdist.AnchorPoints"), input, editdist.Anchors, params)
}

func run(s beam.Scope, input beam.PCollection, algorithm string, params Params) (beam.PCollection, error) {
	c := codec{
		editdist.Metric{Measure: params.Measure, Distance: params.Distance, Similarity: params.Similarity},
		editdist.Normalizer{IgnoreCase: params.IgnoreCase, IgnoreAccents: params.IgnoreAccents},
	}
	if err := c.Metric.Check(); err != nil {
		return beam.PCollection{}, err
	}
	return join.Pairs[string, Pair](s, input, c.Metric, algorithm, c, params.Params)
}

type codec struct {
	Metric     editdist.Metric
	Normalizer editdist.Normalizer
}

func (codec) Width() int { return 0 }

func (c codec) NewEncoder(int) func(dst []byte, value string) ([]byte, error) {
	return func(dst []byte, value string) ([]byte, error) { return c.Normalizer.Append(dst, []byte(value)) }
}

func (c codec) Pair(left, right int64, score uint64) Pair {
	distance, similarity := c.Metric.Distances(score)
	return Pair{left, right, distance, similarity}
}

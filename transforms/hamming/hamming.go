// Package hamming finds the pairs of bit strings within a Hamming distance, in any Beam pipeline.
//
// Each transform takes a PCollection<KV<int64, []byte>> of ids and fingerprints in the global window, and returns a
// PCollection<Pair>. Every pair within the distance comes out exactly once, in no particular order, whichever algorithm
// finds it. Use [Join] unless you are studying the algorithms.
package hamming

import (
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/hamming"
	"example.com/simjoin/transforms/join"
)

func init() { join.Register[[]byte, Pair](codec{}) }

// A Pair is the ids of two fingerprints, and the number of bits in which they differ.
type Pair struct {
	Left, Right int64
	Distance    int
}

// Params says what to join.
type Params struct {
	// Bits is the width of a fingerprint, from 1 to 4096. Required. A fingerprint is a big-endian number in just enough
	// bytes; any other value fails the job, except an empty one, which matches nothing.
	Bits int
	// Distance is the most bits in which a pair may differ. Raising it costs time steeply.
	Distance int
	join.Params[[]byte]
}

// Join uses the algorithm that is forecast to be fastest for the size and the sample.
func Join(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("hamming.Join"), input, "", params)
}

// Naive compares every pair, in a triangle of reducers. A pair is owned by the reducer of its two buckets.
func Naive(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("hamming.Naive"), input, hamming.Naive, params)
}

// Ball1 sends a string to every smaller string within the distance. A pair is owned by the smaller of its strings.
func Ball1(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("hamming.Ball1"), input, hamming.Ball1, params)
}

// Ball2 sends a string to every string within half the distance. A pair is owned by one fixed midpoint.
func Ball2(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("hamming.Ball2"), input, hamming.Ball2, params)
}

// Splitting keys a string on each of Distance+1 equal pieces. A pair is owned by the first piece on which it agrees.
func Splitting(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("hamming.Splitting"), input, hamming.Splitting, params)
}

// Pieces is Splitting with pieces that are balanced on the sample and may have a radius, and that are split again where
// a group is large. A pair is owned by the first piece on which it is within the radius.
func Pieces(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("hamming.Pieces"), input, hamming.Pieces, params)
}

// HammingCode is AnchorPoints with the words of one Hamming code as the anchors. Distance must be 1.
func HammingCode(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) { //nolint:revive // the paper's name for it
	return run(s.Scope("hamming.HammingCode"), input, hamming.HammingCode, params)
}

// AnchorPoints gives every string a nearby anchor as its home, and sends it to the homes of the strings within the
// distance. A pair is owned by the home of its smaller string.
func AnchorPoints(s beam.Scope, input beam.PCollection, params Params) (beam.PCollection, error) {
	return run(s.Scope("hamming.AnchorPoints"), input, hamming.Anchors, params)
}

func run(s beam.Scope, input beam.PCollection, algorithm string, params Params) (beam.PCollection, error) {
	metric := hamming.Metric{Bits: params.Bits, Distance: params.Distance}
	if err := metric.Check(); err != nil {
		return beam.PCollection{}, err
	}
	return join.Pairs[[]byte, Pair](s, input, metric, algorithm, codec{metric}, params.Params)
}

type codec struct{ Metric hamming.Metric }

func (c codec) Width() int { return c.Metric.Width() }

func (c codec) NewEncoder(int) func(dst, value []byte) ([]byte, error) {
	bits := c.Metric.Bits
	return func(dst, value []byte) ([]byte, error) {
		if len(value) == 0 {
			return dst, nil
		}
		if len(value) != (bits+7)/8 || value[0]>>((bits-1)%8)>>1 != 0 {
			return nil, fmt.Errorf("want a fingerprint of %d bits in %d bytes, got %.40x", bits, (bits+7)/8, value)
		}
		dst = append(dst, value...)
		slices.Reverse(dst[len(dst)-len(value):])
		return append(dst, make([]byte, c.Width()-len(value))...), nil
	}
}

func (codec) Pair(left, right int64, score uint64) Pair { return Pair{left, right, int(score)} }

// Package hamming joins bit strings by Hamming distance.
//
// It has the six algorithms of Afrati et al., "Fuzzy Joins Using MapReduce", section IV, and [Pieces], a
// generalisation of their Splitting algorithm that is the fastest on most large inputs. Each reports every pair within
// the distance exactly once, with the distance as its score.
package hamming

import (
	"fmt"

	"example.com/simjoin/algorithms/join"
)

// The names of the algorithms.
const (
	Naive       = "naive"
	Pieces      = "pieces"
	Splitting   = "splitting"
	Ball1       = "ball1"
	Ball2       = "ball2"
	HammingCode = "hamming_code"
	Anchors     = "anchors"
)

// Algorithms lists every algorithm, Naive first.
var Algorithms = []string{Naive, Pieces, Splitting, Ball1, Ball2, HammingCode, Anchors}

// MaxBits is the greatest width of a value.
const MaxBits = 4096

// Metric matches strings of Bits bits that differ in at most Distance of them. It implements [join.Metric].
type Metric struct{ Bits, Distance int }

// Width returns the size of a value in bytes. A value is a number in little-endian 64-bit words, with the unused high
// bits zero.
func (m Metric) Width() int { return 8 * m.words() }

func (m Metric) words() int { return (m.Bits + 63) / 64 }

// Check returns an error if the width or the distance is out of range.
func (m Metric) Check() error {
	if m.Bits < 1 || m.Bits > MaxBits {
		return fmt.Errorf("a value must have 1 to %d bits, not %d", MaxBits, m.Bits)
	}
	if m.Distance < 0 {
		return fmt.Errorf("the distance must be 0 or more, not %d", m.Distance)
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
	m.Distance = min(m.Distance, m.Bits)
	return m.first(algorithm, in)
}

// layout describes cells that hold whole values.
func (m Metric) layout(cells int) join.Layout {
	scoreBytes := 1
	if m.Distance > 0xff {
		scoreBytes = 2
	}
	return join.Layout{Cells: cells, Width: m.Width(), ScoreBytes: scoreBytes}
}

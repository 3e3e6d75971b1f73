// Package hamming joins bit strings by Hamming distance.
//
// It has the six algorithms of Afrati et al., "Fuzzy Joins Using MapReduce", section IV, and [Pieces], a
// generalisation of their Splitting algorithm that is the fastest on most large inputs. Each reports every pair within
// the distance exactly once, with the distance as its score.
package hamming

import (
	"fmt"
	"math/bits"

	"example.com/simjoin/algorithms/hamming/scan"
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

func (m Metric) strings(values *join.Values) scan.Strings {
	return scan.Strings{Words: values.Words(), Width: m.words()}
}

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
	switch algorithm {
	case Naive:
		return m.planNaive(in), nil
	case Pieces:
		return m.planPieces(in)
	case Splitting:
		return m.planSplitting(in), nil
	case Ball1:
		return m.planBall1(in)
	case Ball2:
		return m.planBall2(in)
	case HammingCode:
		return m.planHammingCode(in)
	case Anchors:
		return m.planAnchors(in)
	}
	return join.Candidate{}, fmt.Errorf("unknown algorithm %q", algorithm)
}

// layout describes cells that hold whole values.
func (m Metric) layout(cells int) join.Layout {
	scoreBytes := 1
	if m.Distance > 0xff {
		scoreBytes = 2
	}
	return join.Layout{Cells: cells, Width: m.Width(), ScoreBytes: scoreBytes}
}

func distance(a, b []uint64) (d int) {
	b = b[:len(a)]
	for i, word := range a {
		d += bits.OnesCount64(word ^ b[i])
	}
	return d
}

// ball returns the number of strings within a radius of one that has the given width: the paper's B(d).
func ball(width, radius int) float64 {
	size, shell := 1.0, 1.0
	for r := range min(radius, width) {
		shell = shell * float64(width-r) / float64(r+1)
		size += shell
	}
	return size
}

// flips appends to dst every XOR of base with at most radius of the given changes.
func flips(dst []uint64, base uint64, changes []uint64, radius int) []uint64 {
	dst = append(dst, base)
	if radius > 0 {
		for i, change := range changes {
			dst = flips(dst, base^change, changes[:i], radius-1)
		}
	}
	return dst
}

// singleBits returns the first n powers of two.
func singleBits(n int) []uint64 {
	powers := make([]uint64, n)
	for bit := range powers {
		powers[bit] = 1 << bit
	}
	return powers
}

package sets

import (
	"math"

	"example.com/simjoin/algorithms/internal/sweep"
	"example.com/simjoin/algorithms/join"
)

// A sample is as much of a planner's sample as can be studied in a few milliseconds. It is never empty.
type sample struct {
	*join.Input
	sets  []set   // in order of size
	scale float64 // the records that each set stands for
	// The means of a set.
	tokens, bytes float64
}

// The order of tokens gains from all of a sample, but the other algorithms can be judged on a little of it.
const wholeSample, smallSample = 1 << 16, 1 << 10

func newSample(in *join.Input, mostSets int) *sample {
	const mostBytes = 2 << 20
	step := max(len(in.Sample.Data)/mostBytes, in.Sample.Len()/mostSets) + 1
	rows := new(sweep.Sorter).Sort((in.Sample.Len()+step-1)/step, func(k int) float64 { return Size(in.Sample.At(k * step)) })
	s := &sample{Input: in, sets: make([]set, len(rows))}
	for k, row := range rows {
		s.sets[k].parse(in.Sample.At(row.ID * step))
	}
	if len(s.sets) == 0 {
		typical := set{codes: make([]uint64, 10), size: 10}
		s.sets = append(s.sets, typical)
	}
	n := float64(len(s.sets))
	for i := range s.sets {
		s.tokens += float64(len(s.sets[i].codes)) / n
		s.bytes += s.sets[i].bytes() / n
	}
	s.scale = in.Records() / n
	return s
}

func (s *set) bytes() float64 { return float64(2 + 8*(len(s.codes)+len(s.weights)) + len(s.names)) }

// pairScale returns the pairs of the input that each pair of the sample stands for.
func (s *sample) pairScale() float64 {
	n := float64(len(s.sets))
	return s.Pairs() / max(n*(n-1)/2, 1)
}

// secondsPerScan is the time to test a pair's 64-bit bitmaps. All times here were fitted on an AMD EPYC.
const secondsPerScan = 0.3e-9

// secondsPerPair returns the mean time to decide a pair, which depends on the first filter that can.
func (s *sample) secondsPerPair(b bound) (seconds float64) {
	const quantiles = 32
	for q := range quantiles {
		x, other := &s.sets[(2*q+1)*len(s.sets)/(2*quantiles)], &s.sets[join.CellOf(uint64(q), len(s.sets))]
		need := b.need(min(x.size, other.size), max(x.size, other.size))
		tokens := float64(len(x.codes))
		switch words := b.wideWords(x.size, x.size/tokens, len(x.codes)); {
		case x != other && weightedOverlap(x, other, 0, 0, need) >= need:
			seconds += secondsPerMerge(s.tokens)
		case words > 1:
			seconds += 3e-9 + 0.5e-9*float64(words)
		case b.spread(x.size, x.size)*tokens/x.size > 32:
			seconds += secondsPerMerge(s.tokens)
		}
	}
	return secondsPerScan + seconds/quantiles
}

func secondsPerMerge(tokens float64) float64 { return 20e-9 + 2e-9*tokens }

// The time for a reducer to get a row ready.
const secondsPerRow, secondsPerByte = 30e-9, 0.5e-9

// price completes a forecast, given the bytes of the values that are shuffled and the time to compare them.
func (s *sample) price(c *join.Candidate, bytes, compareSeconds float64) {
	c.MapCost = c.Communication / max(s.Records(), 1)
	c.ShuffleBytes, c.CPUSeconds = join.ShuffleCost(c.Communication, bytes/max(c.Communication, 1))
	c.CPUSeconds += c.Communication*secondsPerRow + bytes*secondsPerByte + compareSeconds
}

// A hotKey is the key with the most pairs.
type hotKey struct{ rows, pairs float64 }

// maxRows asks to cut any cell that would hold much of the work, by its rows or by the pairs of one key. It spares the
// ordinary cell, which has the given number of rows.
func (s *sample) maxRows(c *join.Candidate, hot hotKey, ordinary float64) int {
	const manySeconds, manyPairs, shares = 0.005, 1e6, 8
	rows := s.Records() / 3
	if share := hot.pairs / c.ReducerCost; hot.pairs > manyPairs && share > 1.0/shares {
		rows = min(rows, hot.rows/math.Sqrt(2*shares*share))
	} else if c.CPUSeconds < manySeconds {
		return 0
	}
	return int(max(rows, 1.5*ordinary)) + 1
}

// floors cuts the sizes into bands that are just wide enough for a set to reach no more than two. They go on past the
// sample, so that rare long sets do not fall in with the short ones.
func (s *sample) floors(b bound) []float64 {
	const narrowest, mostBands, pastSample = 1.4, 256, 1 << 20
	floors := []float64{0}
	// A sample of a few very long sets cannot show how full several cells are. The skeleton knows how full one is.
	const fewSets, longSet = 256, 1000
	if s.Sample.Len() < fewSets && s.tokens > longSet {
		return floors
	}
	next := func(size float64) float64 { return max(narrowest*size, b.largest(size)) }
	for size := next(s.sets[0].size); size < pastSample*s.sets[len(s.sets)-1].size && len(floors) < mostBands; size = next(size) {
		floors = append(floors, size)
	}
	return floors
}

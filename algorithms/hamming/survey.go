package hamming

import (
	"math"
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/algorithms/join"
)

// A survey is what a sample tells of the strings. Real fingerprints have lopsided bits, which their weights capture,
// and clusters, which show only when the sample's pairs are counted.
type survey struct {
	Metric
	sample scan.Strings
	// weights has the collision entropy of each bit: two strings agree on it with chance 2^-weight.
	weights     []float64
	totalWeight float64
	whole       piece

	order    []uint32
	table    scan.Table
	keyMaker keyMaker
}

// The sizes of the samples of an input and of a large bucket. Their pairs are scanned many times.
const inputSample, bucketSample = 512, 96

func (m Metric) survey(in *join.Input) *survey {
	return m.surveyOf(m.strings(&in.Sample), min(inputSample, inputSample*1024/m.Bits))
}

// closeSurvey takes a larger sample of a large input, in which clusters too small for survey to see can cost much.
func (m Metric) closeSurvey(in *join.Input) *survey {
	const recordsPerRow, scanSeconds = 400, 40e-6
	affordable := math.Sqrt(2 * scanSeconds / scan.SecondsPerPair(1))
	size := int(max(min(math.Sqrt(2*in.Pairs())/recordsPerRow, affordable), inputSample))
	return m.surveyOf(m.strings(&in.Sample), min(size, size*1024/m.Bits))
}

// surveyOf samples distinct values, since a reducer sees equal ones as one.
func (m Metric) surveyOf(values scan.Strings, size int) *survey {
	s := &survey{Metric: m, sample: scan.Strings{Width: values.Width}, weights: make([]float64, m.Bits), whole: newPiece(0, m.Bits, 0)}
	size = min(size, values.Len())
	seen, ones := make(map[uint64]bool, size), make([]int, 64*values.Width)
	for i := range size {
		value := values.At(uint32(i * values.Len() / size))
		hash := s.whole.hash(value)
		if seen[hash] {
			continue
		}
		seen[hash] = true
		s.sample.Words, s.order = append(s.sample.Words, value...), append(s.order, uint32(len(s.order)))
		for w, word := range value {
			for ; word != 0; word &= word - 1 {
				ones[64*w+bits.TrailingZeros64(word)]++
			}
		}
	}
	for bit := range s.weights {
		differ := 0.5
		if len(s.order) > 1 {
			differ = min(float64(ones[bit]*(len(s.order)-ones[bit]))/s.pairs(), differ)
		}
		s.weights[bit] = -math.Log2(1 - differ)
	}
	s.totalWeight = sum(s.weights)
	return s
}

// within returns a survey of a typical large bucket of a piece, and its share of the strings, given the share of pairs
// that agree on the piece. That is the sample's largest bucket, if it holds many of those pairs. Otherwise the strings are
// supposed to be like the rest but for the piece.
func (s *survey) within(p *piece, agreeing float64) (inner *survey, share float64) {
	const enough = 24
	buckets, largest := map[uint64][]uint64{}, scan.Strings{Width: s.sample.Width}
	blanked := scan.Strings{Words: slices.Clone(s.sample.Words), Width: s.sample.Width}
	for _, i := range s.order {
		key := p.hash(s.sample.At(i))
		if buckets[key] = append(buckets[key], s.sample.At(i)...); len(buckets[key]) > len(largest.Words) {
			largest.Words = buckets[key]
		}
		for _, field := range p.Bits {
			blanked.At(i)[field.Word] &^= field.Mask
		}
	}
	if share = float64(largest.Len()) / float64(len(s.order)); largest.Len() >= enough && share*share > agreeing/4 {
		return s.surveyOf(largest, bucketSample), share
	}
	return s.surveyOf(blanked, bucketSample), agreeing
}

func (s *survey) pairs() float64 { return shape{rest: float64(len(s.order)), self: true}.pairs() }

func (s *survey) weight(p *piece) float64 { return sum(s.weights[p.From:p.To]) }

func sum(terms []float64) (total float64) {
	for _, term := range terms {
		total += term
	}
	return total
}

// passing returns the share of the sample's pairs whose sketches pass a filter, and the share that are also within the
// radius on a piece.
func (s *survey) passing(values scan.Strings, f filter, p *piece) (pass, both float64) {
	const enough = 500 // passing pairs to try on the piece
	if len(s.order) < 2 {
		return 0, 0
	}
	s.table.Reset(len(s.order), f.Planes)
	s.table.Fold(0, values, f.Bits)
	s.table.Arrange(s.order)
	var passed, tried, near int
	for tile, hit := range s.table.Within(len(s.order), f.Limit) {
		if passed += hit.Len(); tried < enough {
			for i, j := range hit.Pairs(tile) {
				if tried++; p.Bits.Distance(s.sample.At(i), s.sample.At(j)) <= p.Radius {
					near++
				}
			}
		}
	}
	// One pair may be chance, and in a large input would stand for a great many.
	pass = float64(max(passed-1, 0)) / s.pairs()
	return pass, float64(max(near-1, 0)*passed) / float64(max(tried, 1)) / s.pairs()
}

// excess returns the share of pairs that have near keys on a piece, beyond what its weight explains.
func (s *survey) excess(p *piece) float64 {
	keyBits := 31
	if p.Radius > 0 {
		keyBits = min(max(p.To-p.From, 1), 16)
	}
	keys, words := make([]uint32, len(s.order)), make([]uint64, len(s.order))
	if len(keys) > 0 {
		s.keyMaker.reset(p, keyBits)
		s.keyMaker.fill(keys, s.sample)
	}
	for i, key := range keys {
		words[i] = uint64(key)
	}
	near, _ := s.passing(scan.Strings{Words: words, Width: 1}, filter{scan.Selection{}.And(0, keyBits), p.Radius, 1}, &piece{})
	return near - nearShare(min(s.weight(p), float64(keyBits)), p.Radius)
}

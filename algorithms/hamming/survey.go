package hamming

import (
	"fmt"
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
	sample list
	// weights has the collision entropy of each bit: two strings agree on it with chance 2^-weight.
	weights []float64
	// planes is the size of a sketch, and passRate the share of pairs whose sketches are within the distance.
	planes   int
	passRate float64

	rows  []uint32
	table scan.Table
	keyMaker
}

// The sizes of the samples of an input and of a large bucket. Their pairs are scanned several times.
const inputSample, bucketSample = 512, 128

// survey samples distinct values, since a reducer sees equal ones as one.
func (m Metric) survey(in *join.Input) *survey {
	n := in.Sample.Len()
	take := min(n, inputSample, max(inputSample*512/m.Bits, bucketSample))
	all, sample := list{in.Sample.Words(), m.words()}, list{width: m.words()}
	seen := map[string]bool{}
	for i := range take {
		row := i * n / take
		if value := string(in.Sample.At(row)); !seen[value] {
			seen[value] = true
			sample.words = append(sample.words, all.at(uint32(row))...)
		}
	}
	s := m.surveyOf(sample, 0)
	s.choosePlanes()
	return s
}

func (m Metric) surveyOf(sample list, planes int) *survey {
	s := &survey{Metric: m, sample: sample, planes: planes, weights: make([]float64, m.Bits)}
	ones := make([]int, 64*sample.width)
	for row := range uint32(sample.len()) {
		s.rows = append(s.rows, row)
		for w, word := range sample.at(row) {
			for ; word != 0; word &= word - 1 {
				ones[64*w+bits.TrailingZeros64(word)]++
			}
		}
	}
	for bit := range s.weights {
		differ := 0.5
		if s.pairs() > 0 {
			differ = min(float64(ones[bit]*(sample.len()-ones[bit]))/s.pairs(), differ)
		}
		s.weights[bit] = -math.Log2(1 - differ)
	}
	return s
}

func (s *survey) pairs() float64 { return shape{rest: float64(len(s.rows)), self: true}.pairs() }

// nearRate returns the share of the sample's pairs whose sketches are within a limit, less one pair for chance.
func (s *survey) nearRate(values list, planes, limit int) float64 {
	s.table.Fold(values.words, values.width, planes)
	s.table.Arrange(s.rows)
	return float64(max(s.table.Count(len(s.rows), limit)-1, 0)) / max(s.pairs(), 1)
}

// choosePlanes weighs the time to scan a sketch against the time to measure the pairs that it lets through.
func (s *survey) choosePlanes() {
	// Pairs that share a key are more alike than the sample's, and pass more often.
	const caution = 3
	whole, best := (s.Bits+31)/32, math.Inf(1)
	// Start where the sketches of random strings are more than three standard deviations beyond the distance.
	planes := 1
	for planes < whole && float64(16*planes-s.Distance) < 3*math.Sqrt(float64(8*planes)) {
		planes++
	}
	for ; scan.SecondsPerPair(planes) < best; planes = min(planes+1+planes/4, whole) {
		rate := s.nearRate(s.sample, planes, s.Distance)
		if seconds := scan.SecondsPerPair(planes) + caution*rate*verifySeconds; seconds < best {
			best, s.planes, s.passRate = seconds, planes, rate
		}
		if planes == whole {
			break
		}
	}
}

func (s *survey) scanDetail() string {
	return fmt.Sprintf(", %s scan of %d bits", scan.Kernel(), min(32*s.planes, s.Bits))
}

func (s *survey) weight(p *piece) float64 { return sum(s.weights[p.From:p.To]) }

func sum(terms []float64) (total float64) {
	for _, term := range terms {
		total += term
	}
	return total
}

// A split is pieces that between them find every pair.
type split struct {
	pieces []piece
	// excess is the share of pairs that are near on a piece beyond what its weight explains.
	excess float64
}

// splits returns the ways worth trying to cut the strings: with no radius, and then with ever fewer pieces.
func (s *survey) splits() (all []split) {
	const maxRadius = 3
	last := 0
	for radius := range min(maxRadius, s.Distance) + 1 {
		count := (s.Distance + 1 + radius) / (radius + 1)
		// A piece that has less weight than this lets most pairs through.
		if count != last && sum(s.weights) > 1.5*float64(s.Distance+1) {
			all = append(all, s.measure(s.cut(count)))
		}
		last = count
	}
	return all
}

// cut makes a number of pieces that let about the same share of pairs through.
func (s *survey) cut(count int) []piece {
	total, spare := sum(s.weights), s.Distance+1-count
	// A radius greater by one takes about three more bits to make up for.
	bonus := min(3, total/float64(count)/2)
	pieces := make([]piece, count)
	bit, owed := 0, 0.0
	for i := range pieces {
		radius, from := (spare+i)/count, bit
		owed += total/float64(count) + bonus*(float64(radius)-float64(spare)/float64(count))
		for bit < s.Bits && (owed > s.weights[bit]/2 || i == count-1) {
			owed -= s.weights[bit]
			bit++
		}
		if pieces[i] = newPiece(from, bit, radius); radius > 0 {
			pieces[i].rank(s.weights)
		}
	}
	return pieces
}

// measure counts the sample's pairs that are near on a few of the pieces.
func (s *survey) measure(pieces []piece) split {
	const probes = 4
	result, tried := split{pieces: pieces}, min(probes, len(pieces))
	keys, wide := make([]uint32, len(s.rows)), list{make([]uint64, len(s.rows)), 1}
	for i := range tried {
		p, keyBits := &pieces[(2*i+1)*len(pieces)/(2*tried)], 31
		if p.Radius > 0 {
			keyBits = min(max(p.To-p.From, 1), 16)
		}
		s.keyMaker.keys(keys, p, keyBits, s.sample, s.rows)
		for row, key := range keys {
			wide.words[row] = uint64(key)
		}
		expected := nearShare(min(s.weight(p), float64(keyBits)), p.Radius)
		result.excess += (s.nearRate(wide, 1, p.Radius) - expected) / float64(tried)
	}
	result.excess = max(result.excess, 0)
	return result
}

// within returns a survey of the strings that agree on a piece, supposing that they are otherwise like the rest.
func (s *survey) within(p *piece) *survey {
	sample := list{slices.Clone(s.sample.words), s.sample.width}
	for _, row := range s.rows {
		for i, mask := range p.Masks {
			sample.at(row)[p.From>>6+i] &^= mask
		}
	}
	inner := &survey{Metric: s.Metric, sample: sample, weights: slices.Clone(s.weights), planes: s.planes, rows: s.rows}
	clear(inner.weights[p.From:p.To])
	return inner
}

// String describes the pieces in a few words.
func (s split) String() string {
	span := func(of func(p piece) int) string {
		least, most := math.MaxInt, 0
		for _, p := range s.pieces {
			least, most = min(least, of(p)), max(most, of(p))
		}
		if least == most {
			return fmt.Sprint(most)
		}
		return fmt.Sprintf("%d to %d", least, most)
	}
	text := fmt.Sprintf("%d pieces of %s bits", len(s.pieces), span(func(p piece) int { return p.To - p.From }))
	if len(s.pieces) == 1 {
		text = "1 piece"
	}
	if radii := span(func(p piece) int { return p.Radius }); radii != "0" {
		text += " with radius " + radii
	}
	return text
}

package hamming

import (
	"math"
	"slices"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/algorithms/join"
)

// The times of a reducer's steps, fitted on an AMD EPYC.
const (
	sortSeconds      = 2e-9  // to key a row and put it in its bucket
	lookupSeconds    = 1e-9  // to look at a bucket
	tileSeconds      = 12e-9 // to start on a tile
	spanSeconds      = 4e-9  // to start on a span of queries
	numberingSeconds = 10e-9 // to look up a key of plain Splitting
)

// A shape is the size of a batch. In a self-join few is 0.
type shape struct {
	few, rest float64
	self      bool
}

func shapeOf(in *join.Input) shape {
	return shape{float64(min(in.Left, in.Right)), float64(max(in.Left, in.Right)), !in.Across}
}

func (s shape) rows() float64 { return s.few + s.rest }

func (s shape) pairs() float64 {
	if s.self {
		return s.rest * max(s.rest-1, 0) / 2
	}
	return s.few * s.rest
}

func (s shape) over(parts float64) shape { return shape{s.few / parts, s.rest / parts, s.self} }

// work is a forecast of what reducers do.
type work struct{ keys, comparisons, seconds float64 }

func (w *work) add(times float64, other work) {
	w.keys += times * other.keys
	w.comparisons += times * other.comparisons
	w.seconds += times * other.seconds
}

// occupied returns how many of a number of keys have some of the rows that are thrown at them.
func occupied(keys, rows float64) float64 { return -keys * math.Expm1(-rows/keys) }

// nearShare returns the share of random pairs that are within a radius on that many bits.
func nearShare(weight float64, radius int) float64 {
	return min(ball(int(math.Round(weight)), radius)*math.Exp2(-weight), 1)
}

// passSeconds is the time of one pass over a word or a byte of a row. Wide rows make poor use of the cache.
func (m Metric) passSeconds() float64 { return 0.4e-9 + 0.08e-9*float64(min(m.words(), 8)) }

// sketchSeconds is the time to sketch a row and arrange it.
func (m Metric) sketchSeconds(f *filter) float64 {
	return float64(len(f.Bits)+f.Planes) * m.passSeconds()
}

// measureSeconds is the time to measure the pairs that pass the scan, and if asked to find their owners.
func (m Metric) measureSeconds(passed, compared float64, owned bool) float64 {
	words := float64(m.words())
	each, rareShare := 5e-9+0.5e-9*words, 1e-3
	if owned {
		// Buckets also scatter the values.
		each, rareShare = each+12e-9, 1e-2
	}
	// Rare passes cost more, as each upsets the scan's branches and finds its values out of cache.
	return passed*each + min(passed, rareShare*compared)*(50e-9+3e-9*words)
}

// largePairs returns the number of pairs that take several times as long to scan as a bucket takes to survey.
func (m Metric) largePairs(planes int) float64 {
	return (200e-6 + 1e-6*float64(m.Bits)) / scan.SecondsPerPair(planes)
}

// bestKeyBits returns the length of key with which a batch is joined fastest on a piece of that weight. Longer keys mean
// fewer comparisons, but in buckets too small to fill the scan's tiles.
func (m Metric) bestKeyBits(p *piece, s shape, weight float64) (keyBits int, best work) {
	const maxKeyBits = 22
	longest := min(int(math.Log2(s.rows()+1))+1, maxKeyBits)
	if p.Radius > 0 {
		longest = min(longest, p.To-p.From)
	}
	for k := max(longest, 1); k >= 1; k-- {
		w := m.bucketWork(p, s, k, weight)
		if keyBits > 0 && w.seconds > best.seconds {
			break
		}
		keyBits, best = k, w
	}
	return keyBits, best
}

// bucketWork forecasts joinPiece on evenly spread keys.
func (m Metric) bucketWork(p *piece, s shape, keyBits int, weight float64) (w work) {
	buckets := math.Exp2(float64(keyBits))
	used, share := occupied(buckets, math.Exp2(min(weight, 64))), nearShare(min(weight, float64(keyBits)), p.Radius)
	if p.Radius == 0 {
		share = min(1/buckets+math.Exp2(-weight), 1)
	}
	w.keys, w.comparisons = occupied(used, s.rows()), share*s.pairs()

	filled, queries, met := occupied(used, s.rest), s.few, max(share*used, 1)
	if s.self {
		queries, met = s.rest, met/2
	}
	tiles := max(filled, s.rest/scan.Lanes+filled/2)
	spans := tiles * met * occupied(used, queries) / used
	steps := tiles*met*queries/used + spans*(scan.Burst-1)/2
	perRow := sortSeconds + m.sketchSeconds(&p.Chain) + float64(len(p.Bits)-1)*2*m.passSeconds()
	if p.Radius > 0 {
		perRow += float64(p.To-p.From) / 8 * m.passSeconds()
	}
	w.seconds = s.rows()*perRow + (buckets+filled*ball(keyBits, p.Radius))*lookupSeconds +
		tiles*tileSeconds + spans*spanSeconds + steps*scan.Lanes*scan.SecondsPerPair(p.Chain.Planes)
	return w
}

// price forecasts the joining of a batch on every piece, when each piece's keys are spread over a number of cells.
func (s *survey) price(split split, whole shape, cells float64, refine bool) (total work) {
	count := float64(len(split.pieces))
	// Pieces are alike but for their radii, which rise.
	greater := float64(len(split.pieces) - slices.IndexFunc(split.pieces, func(p piece) bool {
		return p.Radius == split.pieces[len(split.pieces)-1].Radius
	}))
	for i, times := range []float64{count - greater, greater} {
		p := &split.pieces[i*(len(split.pieces)-1)]
		used := min(cells, math.Exp2(min(s.weight(p), 64)))
		_, w := s.bestKeyBits(p, whole.over(used), s.weight(p)-math.Log2(used))
		total.add(used*times, w)
	}
	comparison := work{comparisons: 1, seconds: scan.SecondsPerPair(split.planes)}
	total.add(split.excess*whole.pairs()*count, comparison)
	each, refined := work{}, 0.0
	if refine {
		each, refined = s.priceRefined(split, whole)
	}
	compared := total.comparisons
	total.add(-refined*compared, comparison)
	total.add(refined*compared, each)
	total.seconds += (1 - refined) * s.measureSeconds(split.passed(count*whole.pairs(), compared), compared, true)
	return total
}

// priceRefined forecasts the share of a split's comparisons that fall in buckets which will be split again, and the
// work that takes the place of each.
func (s *survey) priceRefined(split split, whole shape) (each work, refined float64) {
	p, large := &split.pieces[split.crowded], s.largePairs(split.planes)
	agreeing := math.Exp2(-s.weight(p)) + split.excess
	// Only the pairs within a bucket are split again, and with a radius they are the lesser part.
	if p.Radius > 0 || whole.pairs()*agreeing < large {
		return each, 0
	}
	inner, share := s.within(p, agreeing)
	bucket := whole.over(1 / share)
	if bucket.pairs() < large {
		return each, 0
	}
	pieces, w := inner.bestSplit(bucket, split.planes)
	if pieces == nil {
		return each, 0
	}
	each.add(1/bucket.pairs(), w)
	// Buckets vary in size, so near the threshold only some are large.
	return each, 1 - large/bucket.pairs()
}

// bestSplit returns the fastest pieces for a batch, or none if it is better scanned with sketches of that many planes.
func (s *survey) bestSplit(batch shape, planes int) (pieces []piece, best work) {
	// A split must promise a clear gain, since the sample is small.
	const margin = 1.3
	sieve, _ := s.bestSieve([]piece{{}}, 0, 1, false)
	best.seconds = batch.pairs() * (scan.SecondsPerPair(planes) + s.measureSeconds(sieve.alike, 1, true)) / margin
	for _, split := range s.splits() {
		if w := s.price(split, batch, 1, false); w.seconds < best.seconds {
			pieces, best = split.pieces, w
		}
	}
	return pieces, best
}

package hamming

import (
	"math"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/algorithms/join"
)

// The times of a reducer's steps, fitted on an AMD EPYC.
const (
	sortSeconds      = 1.5e-9 // to key a row and put it in its bucket
	planeSeconds     = 0.4e-9 // to move one plane of its sketch
	lookupSeconds    = 1e-9   // to look at a bucket, or at a byte of a piece with a radius
	tileSeconds      = 12e-9  // to start on a tile
	spanSeconds      = 4e-9   // to start on a span of queries
	verifySeconds    = 10e-9  // to measure a pair that passes the scan
	numberingSeconds = 10e-9  // to look up a key of plain Splitting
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

func (s *survey) pairSeconds() float64 { return scan.SecondsPerPair(s.planes) }

// foldSeconds is the time to sketch a row.
func (s *survey) foldSeconds() float64 { return float64(s.words()) * 2 * planeSeconds }

// largePairs returns the number of pairs that take several times as long to scan as a bucket takes to survey.
func (m Metric) largePairs(planes int) float64 {
	return (200e-6 + 1e-6*float64(m.Bits)) / scan.SecondsPerPair(planes)
}

// bestKeyBits returns the length of key with which a batch is joined fastest on a piece of that weight. Longer keys mean
// fewer comparisons, but in buckets too small to fill the scan's tiles.
func bestKeyBits(p *piece, s shape, planes int, weight float64) (keyBits int, best work) {
	const maxKeyBits = 22
	longest := min(int(math.Log2(s.rows()+1))+1, maxKeyBits)
	if p.Radius > 0 {
		longest = min(longest, p.To-p.From)
	}
	for k := max(longest, 1); k >= 1; k-- {
		w := bucketWork(p, s, planes, k, weight)
		if keyBits > 0 && w.seconds > best.seconds {
			break
		}
		keyBits, best = k, w
	}
	return keyBits, best
}

// bucketWork forecasts joinPiece on evenly spread keys.
func bucketWork(p *piece, s shape, planes, keyBits int, weight float64) (w work) {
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
	perRow := sortSeconds + float64(planes)*planeSeconds + float64(len(p.Masks)-1)*planeSeconds
	if p.Radius > 0 {
		perRow += float64(p.To-p.From) / 8 * lookupSeconds / 2
	}
	w.seconds = s.rows()*perRow + (buckets+filled*ball(keyBits, p.Radius))*lookupSeconds +
		tiles*tileSeconds + spans*spanSeconds + steps*scan.Lanes*scan.SecondsPerPair(planes)
	return w
}

// price forecasts the joining of a batch on every piece, when each piece's keys are spread over a number of cells.
func (s *survey) price(split split, whole shape, cells float64, refine bool) (total work) {
	cell := whole.over(cells)
	// The pieces are alike, so the first and the last can stand for all.
	for _, p := range []*piece{&split.pieces[0], &split.pieces[len(split.pieces)-1]} {
		weight := s.weight(p)
		used := min(cells, math.Exp2(min(weight, 64)))
		if used < cells {
			cell = whole.over(used)
		}
		_, w := bestKeyBits(p, cell, s.planes, weight-math.Log2(used))
		total.add(used*float64(len(split.pieces))/2, w)
	}
	clustered := split.excess * whole.pairs() * float64(len(split.pieces))
	total.add(clustered, work{comparisons: 1, seconds: s.pairSeconds()})

	if p := &split.pieces[0]; refine && p.Radius == 0 {
		bucket := whole.over(1 / (math.Exp2(-s.weight(p)) + split.excess))
		if bucket.pairs() > s.largePairs(s.planes) {
			_, inner := s.within(p).bestSplit(bucket)
			buckets := total.comparisons / bucket.pairs()
			total.add(-total.comparisons, work{comparisons: 1, seconds: s.pairSeconds()})
			total.add(buckets, inner)
		}
	}
	// A matching pair is met on about a third of the pieces.
	verified := min(s.passRate*whole.pairs()*max(float64(len(split.pieces))/3, 1), total.comparisons)
	total.seconds += verified * verifySeconds
	return total
}

// bestSplit returns the fastest pieces for a batch, or none if it is better scanned whole.
func (s *survey) bestSplit(batch shape) (pieces []piece, best work) {
	// A split must promise a clear gain, since it measures the matching pairs more than once.
	const margin = 1.3
	best = work{comparisons: batch.pairs(), seconds: batch.pairs() * s.pairSeconds()}
	for _, split := range s.splits() {
		if w := s.price(split, batch, 1, false); margin*w.seconds < best.seconds || pieces != nil && w.seconds < best.seconds {
			pieces, best = split.pieces, w
		}
	}
	return pieces, best
}

package hamming

import (
	"encoding/gob"
	"fmt"
	"math"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
)

func init() { gob.Register(splitScheme{}) }

// splitScheme is the Splitting algorithm (Afrati et al., IV-B). Two strings within distance d agree on one of d+1 pieces,
// so a record has a key for each piece. Its cost is the pairs that share a key: (d+1) / 2^(b/(d+1)) of all pairs, if
// the strings are random.
type splitScheme struct {
	Metric Metric
	Pieces []piece
	// CellsPerPiece is the number of cells that each piece's keys are hashed to.
	CellsPerPiece int
	// Refine lets reducers merge small keys and split large ones, as [Pieces] does.
	Refine bool
}

func (m Metric) planSplitting(in *join.Input) join.Candidate {
	s, count := m.survey(in), m.Distance+1
	pieces := make([]piece, count)
	for i := range pieces {
		pieces[i] = newPiece(i*m.Bits/count, (i+1)*m.Bits/count, 0)
	}
	c := s.planRouted(s.measure(pieces, false), in, false)
	c.CPUSeconds += c.Communication * numberingSeconds
	return c
}

// planRouted forecasts a splitScheme.
func (s *survey) planRouted(split split, in *join.Input, refine bool) (c join.Candidate) {
	count := len(split.pieces)
	c.Detail = fmt.Sprintf("%s, %s", split, split.sieve)
	c.MapCost = float64(count)
	c.Communication = c.MapCost * in.Records()
	c.ShuffleBytes, c.CPUSeconds = join.ShuffleCost(c.Communication, float64(s.Width()))
	cells := (join.CellsFor(c.ShuffleBytes) + count - 1) / count
	c.Scheme = splitScheme{s.Metric, split.pieces, cells, refine}

	whole := shapeOf(in)
	for i := range split.pieces {
		p := &split.pieces[i]
		c.Reducers += occupied(math.Exp2(min(s.weight(p), 64)), in.Records())
		c.ReducerCost += whole.pairs() * (math.Exp2(-s.weight(p)) + split.excess)
	}
	work := s.price(split, whole, float64(cells), refine)
	if refine {
		c.ReducerCost = work.comparisons
	}
	c.CPUSeconds += work.seconds
	return c
}

func (s splitScheme) Layout() join.Layout { return s.Metric.layout(len(s.Pieces) * s.CellsPerPiece) }

func (s splitScheme) NewWorker() join.Worker {
	return &splitWorker{scheme: s, splitter: splitter{comparer: comparer{Metric: s.Metric}}, buckets: map[uint64]uint32{}}
}

type splitWorker struct {
	scheme splitScheme
	splitter
	buckets map[uint64]uint32
}

func (w *splitWorker) Map(values *join.Values, out *join.Routes) {
	all, cells := w.strings(values), uint64(w.scheme.CellsPerPiece)
	for i := range w.scheme.Pieces {
		p, first := &w.scheme.Pieces[i], len(out.Hops)
		out.Hops = scratch.Extend(out.Hops, all.Len())
		route(out.Hops[first:], p, all, uint64(i)*cells, cells)
	}
}

// route picks cells by the high half of a piece's hash, leaving the low half for the reducer's buckets.
func route(hops []join.Hop, p *piece, all scan.Strings, firstCell, cells uint64) {
	hop := func(record int, hash uint64) join.Hop {
		return join.Hop{Record: uint32(record), Cell: uint32(firstCell + hash>>32*cells>>32)}
	}
	if all.Width == 1 && len(p.Bits) == 1 {
		mask := p.Bits[0].Mask
		for i, word := range all.Words[:len(hops)] {
			hops[i] = hop(i, stir(word&mask))
		}
		return
	}
	for i := range hops {
		hops[i] = hop(i, p.hash(all.At(uint32(i))))
	}
}

func (w *splitWorker) Reduce(cell int, g *join.Group, out *join.Matches) {
	w.out = out
	all, index := w.batchOf(g), cell/w.scheme.CellsPerPiece
	if w.scheme.Refine {
		w.joinPiece(all, w.scheme.Pieces, index)
		return
	}
	// Each distinct key has a bucket of its own, so that the counts of work are the paper's.
	p := &w.scheme.Pieces[index]
	clear(w.buckets)
	w.keys = w.keys[:0]
	w.sketch(all, &p.Chain, func(_ int, chunk scan.Strings) {
		for i := range uint32(chunk.Len()) {
			key := p.hash(chunk.At(i))
			bucket, ok := w.buckets[key]
			if !ok {
				bucket = uint32(len(w.buckets))
				w.buckets[key] = bucket
			}
			w.keys = append(w.keys, bucket)
		}
	})
	w.claims = append(w.claims[:0], claim{w.scheme.Pieces, index})
	w.joinBuckets(len(w.buckets), nil, math.Inf(1))
}

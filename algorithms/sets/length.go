package sets

import (
	"encoding/gob"
	"fmt"

	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(lengthScheme{}) }

// lengthScheme has a cell for each band of sizes, whose reducer tests every pair that the length filter allows.
// With one band, it is the Naive algorithm.
type lengthScheme struct {
	Metric  Metric
	Bands   bands
	MaxRows int
}

func (s lengthScheme) Layout() join.Layout {
	return join.Layout{Cells: s.Bands.cells(), ScoreBytes: scoreBytes, MaxRows: s.MaxRows}
}

func (s lengthScheme) NewWorker() join.Worker {
	return &lengthWorker{bands: s.Bands, rows: rows{verifier: newVerifier(s.Metric)}}
}

type lengthWorker struct {
	rows
	bands bands
	sides [2]window
}

// A window lists the rows of one side that the reducer has passed. Those before start are too small for the rest.
type window struct {
	rows    []int
	bitmaps []uint64
	start   int
}

func (w *lengthWorker) Map(values *join.Values, out *join.Routes) {
	for i := range values.Len() {
		for _, b := range w.bands.reaching(w.bound, Size(values.At(i))) {
			out.Add(i, b.First)
		}
	}
}

func (w *lengthWorker) Reduce(cell int, g *join.Group, out *join.Matches) {
	_, ceiling := w.bands.ofCell(cell)
	w.load(g)
	out.Keys++
	for side, past := range w.sides {
		w.sides[side] = window{rows: past.rows[:0], bitmaps: past.bitmaps[:0]}
	}
	for k := range w.all {
		large, sieve := &w.all[k], w.sieve(k)
		own, others := &w.sides[0], &w.sides[0]
		if !g.Self {
			own, others = &w.sides[count(large.id >= g.Left)], &w.sides[count(large.id < g.Left)]
		}
		for others.start < len(others.rows) && w.all[others.rows[others.start]].size < w.smallest(large.size) {
			others.start++
		}
		candidates := others.rows[others.start:]
		out.Comparisons += int64(len(candidates))
		for i := range w.scanner.Near(others.bitmaps[others.start:], sieve.bitmap, sieve.limit(w.smallest(large.size), large.size)) {
			if small := &w.all[candidates[i]]; !sieve.rejects(w.outlines[candidates[i]]) && !w.rejectsWide(&sieve, small, large) {
				if score, ok := w.verify(&small.set, &large.set, 0, 0); ok {
					out.Add(small.id, large.id, score)
				}
			}
		}
		if large.size < ceiling {
			own.rows, own.bitmaps = append(own.rows, k), append(own.bitmaps, sieve.bitmap)
		}
	}
}

func (m Metric) planNaive(s *sample) join.Candidate {
	c, maxRows := join.PlanNaive(s.Input, s.bytes, s.secondsPerPair(m.bound()))
	c.Scheme = lengthScheme{m, bands{}.add(0, 1), maxRows}
	return c
}

func (m Metric) planLength(s *sample) join.Candidate {
	b := m.bound()
	c, maxRows := join.PlanNaive(s.Input, s.bytes, s.secondsPerPair(b))
	scheme := lengthScheme{Metric: m, MaxRows: maxRows}
	for _, floor := range s.floors(b) {
		scheme.Bands = scheme.Bands.add(floor, 1)
	}
	received, fitting := make([]float64, len(scheme.Bands)), 0
	for k, from := 0, 0; k < len(s.sets); k++ {
		for _, band := range scheme.Bands.reaching(b, s.sets[k].size) {
			received[band.First] += s.scale
		}
		for s.sets[from].size < b.smallest(s.sets[k].size) {
			from++
		}
		fitting += k - from
	}
	c.Communication, c.Reducers = 0, 0
	for _, rows := range received {
		c.Reducers += float64(count(rows > 0))
		c.Communication += rows * max(rows/float64(maxRows), 1)
	}
	c.Scheme, c.Detail = scheme, fmt.Sprintf("%.0f bands of sizes", c.Reducers)
	c.ReducerCost = float64(fitting) * s.pairScale()
	s.price(&c, c.Communication*s.bytes, c.ReducerCost*s.secondsPerPair(b))
	return c
}

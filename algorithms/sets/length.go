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
	bands   bands
	bitmaps []uint64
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
	w.bitmaps = w.bitmaps[:0]
	from, to := 0, 0
	for k := range w.all {
		large, sieve := &w.all[k], w.sieve(k)
		for from < to && w.all[from].size < w.smallest(large.size) {
			from++
		}
		out.Comparisons += int64(to - from)
		for i := range w.scanner.Near(w.bitmaps[from:to], sieve.bitmap, sieve.limit(w.all[from].size, large.size)) {
			if sieve.rejects(w.outlines[from+i]) {
				continue
			}
			if small := &w.all[from+i]; g.Wants(small.id, large.id) && !w.rejectsWide(small, large) {
				if score, ok := w.verify(&small.set, &large.set, 0, 0); ok {
					out.Add(small.id, large.id, score)
				}
			}
		}
		w.bitmaps, to = append(w.bitmaps, sieve.bitmap), to+count(large.size < ceiling)
	}
}

func (m Metric) planNaive(s *sample) join.Candidate {
	c, maxRows := join.PlanNaive(s.Input, s.bytes, s.secondsPerPair())
	c.Scheme = lengthScheme{m, bands{}.add(0, 1), maxRows}
	return c
}

func (m Metric) planLength(s *sample) join.Candidate {
	b := m.bound()
	c, maxRows := join.PlanNaive(s.Input, s.bytes, s.secondsPerPair())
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
	s.price(&c, c.Communication*s.bytes, c.ReducerCost*s.secondsPerPair())
	return c
}

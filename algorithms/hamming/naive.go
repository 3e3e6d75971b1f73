package hamming

import (
	"encoding/gob"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(naiveScheme{}) }

// naiveScheme compares every pair. The scan makes that the best way for small inputs and for wide distances.
type naiveScheme struct {
	Metric Metric
	Filter filter
	Shape  join.Layout
}

func (m Metric) planNaive(in *join.Input) join.Candidate {
	// Its filter is the chain of an empty piece, on which all pairs are near.
	s, pieces := m.survey(in), []piece{{}}
	sieve, reach := s.bestSieve(pieces, 0, 1, false)
	whole, _ := s.chain(pieces, 0, sieve.planes, reach)
	perPair := scan.SecondsPerPair(sieve.planes) + m.measureSeconds(sieve.passed(1, 1), 1, false)
	c, maxRows := join.PlanNaive(in, float64(m.Width()), m.sketchSeconds(&whole), perPair)
	scheme := naiveScheme{m, whole, m.layout(1)}
	scheme.Shape.MaxRows = maxRows
	c.Scheme = scheme
	c.Detail += ", " + sieve.String()
	return c
}

func (s naiveScheme) Layout() join.Layout { return s.Shape }

func (s naiveScheme) NewWorker() join.Worker {
	return &naiveWorker{comparer: comparer{Metric: s.Metric}, filter: s.Filter}
}

type naiveWorker struct {
	join.NaiveMap
	comparer
	filter filter
}

func (w *naiveWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	out.Keys++
	w.out = out
	w.compareAll(w.batchOf(g), &w.filter)
}

package hamming

import (
	"encoding/gob"

	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(naiveScheme{}) }

// naiveScheme compares every pair. The scan makes that the best way for small inputs and for wide distances.
type naiveScheme struct {
	Metric Metric
	Planes int
	Shape  join.Layout
}

func (m Metric) planNaive(in *join.Input) join.Candidate {
	s := m.survey(in)
	c, maxRows := join.PlanNaive(in, float64(m.Width()), s.pairSeconds()+s.passRate*verifySeconds)
	scheme := naiveScheme{m, s.planes, m.layout(1)}
	scheme.Shape.MaxRows = maxRows
	c.Scheme = scheme
	c.Detail += s.scanDetail()
	return c
}

func (s naiveScheme) Layout() join.Layout { return s.Shape }

func (s naiveScheme) NewWorker() join.Worker {
	return &naiveWorker{comparer: comparer{Metric: s.Metric, planes: s.Planes}}
}

type naiveWorker struct {
	join.NaiveMap
	comparer
}

func (w *naiveWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	out.Keys++
	w.compareAll(w.begin(g, out))
}

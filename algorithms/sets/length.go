package sets

import (
	"encoding/gob"
	"fmt"
	"math"

	"example.com/simjoin/algorithms/internal/sweep"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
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

func (s lengthScheme) NewWorker() join.Worker { return s.newWorker() }

func (s lengthScheme) newWorker() *lengthWorker {
	w := &lengthWorker{bands: s.Bands, verifier: newVerifier(s.Metric)}
	w.sweeper.Measure = w
	return w
}

// lengthWorker is a [sweep.Measure] whose sketches are the bitmaps of the sets.
type lengthWorker struct {
	verifier
	bands   bands
	sweeper sweep.Sweeper
	sorter  sweep.Sorter

	sets     []set
	lightest float64 // the least weight of a token
	heft     float64 // the mean weight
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
	out.Keys++
	w.sets = scratch.Resize(w.sets, g.Len())
	for id := range w.sets {
		w.sets[id].parse(g.At(id))
	}
	w.sweeper.Sweep(g, w.weigh(), ceiling, out)
}

// weigh looks over the sets, and returns them in order of size.
func (w *lengthWorker) weigh() []sweep.Row {
	w.lightest, w.heft = math.Inf(1), 0
	for id := range w.sets {
		x := &w.sets[id]
		w.lightest = min(w.lightest, x.lightest())
		w.heft += x.size / float64(len(x.codes)) / float64(len(w.sets))
	}
	return w.sorter.Sort(len(w.sets), func(id int) float64 { return w.sets[id].size })
}

func (w *lengthWorker) Smallest(size float64) float64 { return w.smallest(size) }

func (*lengthWorker) Kinds() int { return 1 }

func (w *lengthWorker) Features(spare []uint32, _, id int) []uint32 {
	codes := w.sets[id].codes
	features := scratch.Resize(spare, len(codes))
	for i, code := range codes {
		features[i] = uint32(code)
	}
	return features
}

// Limit takes the greatest spread, which is linear in both sizes and so lies at a corner.
func (w *lengthWorker) Limit(_ int, small, large sweep.Range) float64 {
	return max(w.spread(small.Least, large.Least), w.spread(small.Least, large.Most),
		w.spread(small.Most, large.Least), w.spread(small.Most, large.Most)) / w.lightest
}

func (w *lengthWorker) Seconds(size float64) (sketch, decide float64) {
	const secondsPerFlip = 2e-9
	return secondsPerFlip * size / w.heft, secondsPerMerge(size / w.heft)
}

func (w *lengthWorker) Decide(large int, smaller []int, out *join.Matches) {
	out.Poll()
	for _, small := range smaller {
		if score, ok := w.verify(&w.sets[small], &w.sets[large], 0, 0); ok {
			out.Add(small, large, score)
		}
	}
}

// sweepCost forecasts the reducer.
func (m Metric) sweepCost(s *sample) sweep.Cost {
	w := lengthScheme{Metric: m}.newWorker()
	w.sets = s.sets
	cost := w.sweeper.Forecast(w.weigh())
	cost.PerRow += secondsPerRow
	return cost
}

func (m Metric) planNaive(s *sample) join.Candidate {
	cost := m.sweepCost(s)
	c, maxRows := join.PlanNaive(s.Input, s.bytes, cost.PerRow, cost.PerPair)
	c.Scheme = lengthScheme{m, bands{}.add(0, 1), maxRows}
	return c
}

func (m Metric) planLength(s *sample) join.Candidate {
	b, cost := m.bound(), m.sweepCost(s)
	c, maxRows := join.PlanNaive(s.Input, s.bytes, cost.PerRow, cost.PerPair)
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
	c.Scheme, c.Detail = scheme, fmt.Sprintf("bands of sizes: %.0f", c.Reducers)
	c.ReducerCost = float64(fitting) * s.pairScale()
	s.price(&c, c.Communication*s.bytes, c.Communication*cost.PerRow+s.Pairs()*cost.PerPair)
	return c
}

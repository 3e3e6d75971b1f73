package hamming

import (
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"runtime"

	"example.com/simjoin/algorithms/join"
)

// Pieces is Splitting with its weaknesses mended. Plain Splitting suffers when its d+1 pieces are short or their bits
// lopsided, so here pieces are cut to equal entropy, may be fewer and longer if they have a radius (as in the multi-index
// hashing of Norouzi, Punjani and Fleet), and are cut afresh inside any bucket that is still large.
//
// Records reach their reducers in one of two ways. Routed, they go by the hash of each of d+1 pieces, as in Splitting.
// But a piece with a radius cannot be routed by its hash, and d+1 copies can be too many. So, pooled, they are cut into
// buckets as in Naive, and each reducer does the splitting within its own group.

func init() { gob.Register(pooledScheme{}) }

// pooledScheme sends every record to every cell, for the skeleton to cut. The pieces are dealt among the cells, of
// which there are only as many as it takes to share the work.
type pooledScheme struct {
	Metric Metric
	Pieces []piece
	Shape  join.Layout
}

func (m Metric) planPieces(in *join.Input) (join.Candidate, error) {
	s := m.closeSurvey(in)
	var best join.Candidate
	consider := func(c join.Candidate) {
		if best.Scheme == nil || c.CPUSeconds < best.CPUSeconds {
			best = c
		}
	}
	for _, split := range s.splits() {
		if len(split.pieces) > m.Distance {
			consider(s.planRouted(split, in, true))
		}
		for _, c := range s.planPooled(split, in) {
			consider(c)
		}
	}
	if best.Scheme == nil {
		return best, errors.New("too few bits vary for so great a distance")
	}
	return best, nil
}

// planPooled forecasts a split with the largest buckets allowed, and with smaller ones while the groups are too few.
func (s *survey) planPooled(split split, in *join.Input) (plans []join.Candidate) {
	const placeBytes, groupSeconds = 6, 0.002
	whole := shapeOf(in)
	buckets := math.Ceil(max(whole.rest*float64(s.Width()+placeBytes)/(in.GroupBytes()/2), 1))
	for ; ; buckets = math.Ceil(1.3 * buckets) {
		// A little slack keeps the number of buckets from depending on rounding.
		maxRows := math.Ceil(whole.rest/buckets) + 1
		total, groups, rows := s.pricePool(split, whole, maxRows)
		wanted := math.Ceil(min(total.seconds/groupSeconds, float64(2*runtime.GOMAXPROCS(0))) / groups)
		cells := min(max(int(wanted), 1), len(split.pieces))

		var c join.Candidate
		c.Detail = fmt.Sprintf("%s in buckets of %.0f records, %s", split, maxRows, split.sieve)
		c.Communication, c.Reducers, c.ReducerCost = float64(cells)*rows, total.keys, total.comparisons
		c.MapCost = c.Communication / max(in.Records(), 1)
		c.ShuffleBytes, c.CPUSeconds = join.ShuffleCost(c.Communication, float64(s.Width()))
		c.CPUSeconds += total.seconds
		scheme := pooledScheme{s.Metric, split.pieces, s.layout(cells)}
		scheme.Shape.MaxRows = int(maxRows)
		c.Scheme = scheme
		if cells >= int(wanted) {
			plans = append(plans, c)
		}
		if wanted <= 1 || len(plans) == 3 {
			return plans
		}
	}
}

// pricePool forecasts a cell that is cut into buckets of maxRows, and counts its groups and their rows.
func (s *survey) pricePool(split split, whole shape, maxRows float64) (total work, groups, rows float64) {
	add := func(count float64, group shape) {
		if count > 0 {
			// Each piece sorts the whole group, which slows down as that outgrows a core's own caches.
			const cacheBytes, secondsPerDoubling = 2 << 20, 2e-9
			w := s.price(split, group, 1, true)
			w.seconds += group.rows() * float64(len(split.pieces)) * secondsPerDoubling * max(math.Log2(group.rows()*float64(s.Width())/cacheBytes), 0)
			total.add(count, w)
			groups, rows = groups+count, rows+count*group.rows()
		}
	}
	few, rest := max(math.Ceil(whole.few/maxRows), 1), max(math.Ceil(whole.rest/maxRows), 1)
	if whole.self {
		add(rest, whole.over(rest))
		add(rest*(rest-1)/2, shape{few: whole.rest / rest, rest: whole.rest / rest})
	} else {
		add(few*rest, shape{few: whole.few / few, rest: whole.rest / rest})
	}
	return total, groups, rows
}

func (s pooledScheme) Layout() join.Layout { return s.Shape }

func (s pooledScheme) NewWorker() join.Worker {
	return &pooledWorker{s, splitter{comparer: comparer{Metric: s.Metric}}}
}

type pooledWorker struct {
	scheme pooledScheme
	splitter
}

func (w *pooledWorker) Map(values *join.Values, out *join.Routes) {
	for cell := range w.scheme.Shape.Cells {
		for i := range values.Len() {
			out.Add(i, cell)
		}
	}
}

func (w *pooledWorker) Reduce(cell int, g *join.Group, out *join.Matches) {
	w.out = out
	all := w.batchOf(g)
	for i := cell; i < len(w.scheme.Pieces); i += w.scheme.Shape.Cells {
		w.joinPiece(all, w.scheme.Pieces, i)
	}
}

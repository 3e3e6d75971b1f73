package hamming

import (
	"encoding/gob"
	"errors"
	"math/bits"

	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(plain{}) }

// plain is Splitting with the given number of pieces, or Naive with none.
type plain struct {
	Metric
	Pieces int
	Shape  join.Layout
}

func (m Metric) first(algorithm string, in *join.Input) (join.Candidate, error) {
	switch algorithm {
	case Naive:
		c, rows := join.PlanNaive(in, float64(m.Width()), 1e-9)
		s := plain{Metric: m, Shape: m.layout(1)}
		s.Shape.MaxRows = rows
		c.Scheme = s
		return c, nil
	case Splitting:
		var c join.Candidate
		c.MapCost = float64(m.Distance + 1)
		c.Communication = c.MapCost * in.Records()
		c.ShuffleBytes, c.CPUSeconds = join.ShuffleCost(c.Communication, float64(m.Width()))
		c.CPUSeconds += in.Pairs() * 1e-8 * c.MapCost / float64(uint64(1)<<min(40, m.Bits/(m.Distance+1)))
		c.Scheme = join.Keyed{Rule: plain{Metric: m, Pieces: m.Distance + 1}, Shape: m.layout(join.CellsFor(c.ShuffleBytes))}
		return c, nil
	}
	return join.Candidate{}, errors.New("it is not available")
}

func (p plain) Layout() join.Layout    { return p.Shape }
func (p plain) NewWorker() join.Worker { return plainWorker{}.with(p) }
func (p plain) NewKeyer() join.Keyer   { return p }

type plainWorker struct {
	join.NaiveMap
	limit int
}

func (w plainWorker) with(p plain) plainWorker { w.limit = p.Distance; return w }

func differ(a, b []byte) (n int) {
	for i := range a {
		n += bits.OnesCount8(a[i] ^ b[i])
	}
	return n
}

func (w plainWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	out.Keys++
	for i := range g.Left {
		for j := i + 1; j < g.Len(); j++ {
			if g.Wants(i, j) {
				out.Comparisons++
				if d := differ(g.At(i), g.At(j)); d <= w.limit {
					out.Add(i, j, uint64(d))
				}
			}
		}
	}
}

func (p plain) key(v []byte, i int) uint64 {
	key := join.Mix(uint64(i + 1))
	for b := i * p.Bits / p.Pieces; b < (i+1)*p.Bits/p.Pieces; b++ {
		key = join.Mix(key + 1 + uint64(v[b/8]>>(b%8)&1))
	}
	return key
}

func (p plain) Keys(dst []uint64, v []byte) []uint64 {
	for i := range p.Pieces {
		dst = append(dst, p.key(v, i))
	}
	return dst
}

func (p plain) Compare(a, b []byte) (score, owner uint64, ok bool) {
	d := differ(a, b)
	if d > p.Distance {
		return 0, 0, false
	}
	i := 0
	for p.key(a, i) != p.key(b, i) {
		i++
	}
	return uint64(d), p.key(a, i), true
}

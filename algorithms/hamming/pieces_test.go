package hamming

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/join/jointest"
)

// families draws strings whose set bits are among the given ones, in families of near relatives.
func families(random *rand.Rand, m Metric, n int, varying []int) join.Values {
	values := join.Values{Width: m.Width(), Data: make([]byte, n*m.Width())}
	all := m.strings(&values)
	for i := range uint32(n) {
		changes := 2 * len(varying)
		if i > 0 && random.IntN(2) == 0 {
			copy(all.At(i), all.At(random.Uint32N(i)))
			changes = m.Distance + random.IntN(3)
		}
		for range changes {
			bit := varying[random.IntN(len(varying))]
			all.At(i)[bit/64] ^= 1 << (bit % 64)
		}
	}
	return values
}

func caseOf(m Metric, all join.Values, left int) jointest.Case {
	c := jointest.Case{Metric: m, Across: left < all.Len(), Oracle: func(i, j int) (uint64, bool) {
		d := 0
		for k, b := range all.At(i) {
			for differ := b ^ all.At(j)[k]; differ != 0; differ &= differ - 1 {
				d++
			}
		}
		return uint64(d), d <= m.Distance
	}}
	all.Window(0, left, &c.Left)
	all.Window(left, all.Len(), &c.Right)
	return c
}

func run(t *testing.T, c *jointest.Case, scheme join.Scheme, want []jointest.Pair) join.Work {
	t.Helper()
	got, work, err := c.Run(scheme)
	if err == nil {
		err = jointest.Check(got, want)
	}
	if err != nil {
		t.Fatalf("%+v, %+v: %v", c.Metric, scheme, err)
	}
	return work
}

// The planner reaches few of the possible splits on small inputs, so these are made at random.
func TestAnySplitFindsEveryPairOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 400 {
		m := Metric{Bits: 1 + random.IntN([]int{20, 70, 300}[random.IntN(3)])}
		m.Distance = random.IntN(min(m.Bits, 24) + 1)
		const n = 90
		all := families(random, m, n, random.Perm(m.Bits)[random.IntN(m.Bits):])
		c := caseOf(m, all, min(random.IntN(2*n), n))

		s := m.survey(c.Input(1))
		pieces := s.cut(m.Distance + 1 - random.IntN(m.Distance*3/4+1))
		planes, reach := 1+random.IntN(3), random.Float64()*s.totalWeight
		for i := range pieces {
			pieces[i].Chain, _ = s.chain(pieces, i, planes, reach)
		}
		run(t, &c, pooledScheme{m, pieces, m.layout(1 + random.IntN(3))}, c.Want())
		if len(pieces) > m.Distance {
			run(t, &c, splitScheme{m, pieces, 3, random.IntN(2) == 0}, c.Want())
		}
	}
}

// The pieces are planned without a sample, so most of them fall on constant bits and make one bucket of everything.
func TestLargeBucketsAreSplitAgain(t *testing.T) {
	const n = 12_000
	m := Metric{Bits: 256, Distance: 2}
	all := families(rand.New(rand.NewPCG(9, 10)), m, n, rand.New(rand.NewPCG(1, 1)).Perm(60))
	for _, left := range []int{n, n * 3 / 5} {
		c := caseOf(m, all, left)
		want, _, err := c.Run(m.planNaive(c.Input(1)).Scheme)
		if err != nil {
			t.Fatal(err)
		}
		slices.SortFunc(want, func(a, b jointest.Pair) int { return cmp.Or(a.Left-b.Left, a.Right-b.Right) })
		for _, split := range m.survey(&join.Input{}).splits() {
			work := run(t, &c, pooledScheme{m, split.pieces, m.layout(1)}, want)
			if most := c.Input(1).Pairs() / 10; split.pieces[0].Radius == 0 && float64(work.Comparisons) > most {
				t.Errorf("%v: %d comparisons, want at most %.0f", split, work.Comparisons, most)
			}
		}
	}
}

func TestPiecesAreBalancedOnTheBitsThatVary(t *testing.T) {
	m, varying := Metric{Bits: 128, Distance: 3}, []int{}
	for bit := 60; bit < 100; bit++ {
		varying = append(varying, bit)
	}
	s := m.survey(&join.Input{Sample: families(rand.New(rand.NewPCG(2, 3)), m, 2000, varying)})
	for _, p := range s.cut(4) {
		if math.Abs(s.weight(&p)-10) > 1 {
			t.Errorf("bits %d to %d weigh %.1f, want about 10", p.From, p.To, s.weight(&p))
		}
	}
}

func uniform(m Metric, n int) join.Values {
	random, values := rand.New(rand.NewPCG(4, 5)), join.Values{Width: m.Width(), Data: make([]byte, n*m.Width())}
	for i := range uint32(n) {
		for _, field := range (scan.Selection{}).And(0, m.Bits) {
			m.strings(&values).At(i)[field.Word] = random.Uint64() & field.Mask
		}
	}
	return values
}

func TestForecastsMatchTheCountsOnRandomStrings(t *testing.T) {
	const n = 3000
	for _, m := range []Metric{{14, 1}, {16, 2}} {
		c := caseOf(m, uniform(m, n), n)
		for _, plan := range join.Survey(m, c.Input(1)) {
			if plan.Unfit != "" || plan.Algorithm == Naive || plan.Algorithm == Pieces {
				continue
			}
			_, work, err := c.Run(plan.Scheme)
			if err != nil {
				t.Fatal(err)
			}
			for _, count := range [][2]float64{{plan.Reducers, float64(work.Keys)}, {plan.ReducerCost, float64(work.Comparisons)}} {
				if ratio := count[0] / count[1]; ratio < 0.8 || ratio > 1.25 {
					t.Errorf("%+v by %s: forecast %.0f, counted %.0f", m, plan.Algorithm, count[0], count[1])
				}
			}
		}
	}
}

func TestThePlannersChoice(t *testing.T) {
	for _, c := range []struct {
		Metric
		records int64
		want    string
	}{
		{Metric{64, 3}, 100, Naive},
		{Metric{64, 3}, 10_000_000, Pieces},
		{Metric{256, 31}, 1_000_000, Pieces},
		{Metric{64, 30}, 1_000_000, Naive},
		{Metric{4096, 5000}, 1_000_000, Naive},
	} {
		got, err := join.Choose(c.Metric, join.Auto, &join.Input{Sample: uniform(c.Metric, 100), Left: c.records})
		if err != nil || got.Algorithm != c.want {
			t.Errorf("%+v on %d records: got %s, %v; want %s", c.Metric, c.records, got.Algorithm, err, c.want)
		}
	}
}

// A third of the strings share half their bits, which puts them under one key on two pieces.
func TestAHotPrefixIsForeseen(t *testing.T) {
	m := Metric{64, 3}
	in := &join.Input{Sample: uniform(m, 3000), Left: 2_000_000}
	for i := 0; i < in.Sample.Len(); i += 3 {
		in.Sample.Words()[i] >>= 32
	}
	pieces, err := m.Plan(Pieces, in)
	if plain := m.planSplitting(in); err != nil || pieces.ReducerCost > plain.ReducerCost/20 {
		t.Errorf("%s: forecast %.2g comparisons, %v; Splitting's are %.2g", pieces.Detail, pieces.ReducerCost, err, plain.ReducerCost)
	}
}

func BenchmarkPlan(b *testing.B) {
	for name, m := range map[string]Metric{"64": {64, 3}, "256": {256, 31}, "2048": {2048, 100}, "4096": {4096, 1000}} {
		in := &join.Input{Sample: uniform(m, 2000), Left: 10_000_000}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				join.Survey(m, in)
			}
		})
	}
}

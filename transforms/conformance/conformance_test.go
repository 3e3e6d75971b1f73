// Package conformance holds every algorithm of every join to a brute-force oracle, through the skeleton, on the direct
// runner and on prism. A metric adds itself with one call of conform; its algorithms are found by asking it.
package conformance

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/join/jointest"
	"example.com/simjoin/internal/beamtest"
	skeleton "example.com/simjoin/transforms/join"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*collectFn]()) }

func TestMain(m *testing.M) { beamtest.Main(m) }

// A trial is one join of a case.
type trial struct {
	name string
	c    jointest.Case
	plan *skeleton.Plan
	want []jointest.Pair
}

// conform runs each case in one pipeline on each runner. Every algorithm finds its pairs; one of them, in turn, also finds
// its groups, its best partners and its pairs under blocking.
func conform(t *testing.T, cases []jointest.Case) {
	tried := map[string]int{}
	for i, c := range cases {
		var trials []trial
		want := c.Want()
		for k, algorithm := range c.Metric.Algorithms() {
			if plan := newPlan(c, skeleton.Options{Algorithm: algorithm}, i+k); plan != nil {
				trials = append(trials, trial{algorithm, c, plan, want})
				tried[algorithm]++
			}
		}
		options := skeleton.Options{Algorithm: trials[i%len(trials)].name}
		with := func(goal join.Goal) *skeleton.Plan {
			options.Goal = goal
			return newPlan(c, options, i/2)
		}
		best, blocked := 1+i%3, withBlocks(c)
		trials = append(trials,
			trial{options.Algorithm + " blocked", blocked, newPlan(blocked, options, i/2), blocked.Want()},
			trial{options.Algorithm + " groups", c, with(join.Goal{Groups: true}), groupsOf(want)},
			trial{options.Algorithm + " best", c, with(join.Goal{Best: best}), bestOf(want, best, c.Across, trials[0].plan.Scheme.Layout().DetailBits)})
		trials = slices.DeleteFunc(trials, func(tr trial) bool { return tr.plan == nil })
		t.Run(c.Name, func(t *testing.T) {
			beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) { check(t, trials, runner) })
		})
	}
	for _, algorithm := range cases[0].Metric.Algorithms() {
		if tried[algorithm] < 3 {
			t.Errorf("only %d cases suit %s", tried[algorithm], algorithm)
		}
	}
}

// scaled plans as if the input were larger, which brings out the schemes that large inputs get.
type scaled struct {
	join.Metric
	factor int64
}

func (m scaled) Plan(algorithm string, in *join.Input) (join.Candidate, error) {
	large := *in
	large.Left, large.Right = m.factor*in.Left, m.factor*in.Right
	large.MaxGroupBytes = 0 // the small bound is for the real size
	c, err := m.Metric.Plan(algorithm, &large)
	c.ShuffleBytes /= float64(m.factor)
	return c, err
}

// newPlan varies the scale and the bound on groups with variant. It returns nil if the algorithm does not suit the case.
func newPlan(c jointest.Case, options skeleton.Options, variant int) *skeleton.Plan {
	const mostRows = 100_000
	metric, in := scaled{c.Metric, []int64{1, 1, 3000}[variant%3]}, c.Input(1)
	if variant%2 == 0 {
		in.MaxGroupBytes = max(len(in.Sample.Data), 1000) // cuts any cell that holds most of the records
	}
	candidate, err := join.Choose(metric, options.Algorithm, in)
	if err != nil || candidate.MapCost*in.Records() > mostRows && options.Algorithm != c.Metric.Algorithms()[0] {
		return nil
	}
	options.MaxPlace = uint64(in.Records()) << (variant % 2 * 32)
	plan, err := skeleton.NewPlan(metric, in, options)
	if err != nil {
		panic(err)
	}
	return plan
}

func check(t *testing.T, trials []trial, runner beamtest.Runner) {
	pipeline, s := beam.NewPipelineWithRoot()
	for _, tr := range trials {
		pairs, _, err := skeleton.Blocks(s, beam.CreateList(s, pack(tr.c)), tr.plan)
		if err != nil {
			t.Fatal(err)
		}
		beam.ParDo0(s, &collectFn{Trial: t.Name() + tr.name, Format: tr.plan.PairFormat()}, pairs)
	}
	if err := runner.Run(t.Context(), pipeline); err != nil {
		t.Fatal(err)
	}
	for _, tr := range trials {
		if err := jointest.Check(collected.take(t.Name()+tr.name), tr.want); err != nil {
			t.Errorf("%s (%s): %v", tr.name, tr.plan.Detail, err)
		}
	}
}

// pack makes several blocks of a case, with each record's number as its place.
func pack(c jointest.Case) [][]byte {
	const recordsPerBlock = 97
	packed, all := [][]byte{}, c.All()
	var records skeleton.Records
	records.Reset(0, all.Width)
	for i := range all.Len() {
		records.Places = append(records.Places, uint64(i))
		records.Values.Append(all.At(i))
		if next := i + 1; next%recordsPerBlock == 0 || next == c.Left.Len() || next == all.Len() {
			packed = append(packed, records.Pack())
			records.Reset(min(next/max(c.Left.Len(), 1), 1), all.Width)
		}
	}
	return packed
}

// Both runners run DoFns in this process.
var collected = store{pairs: map[string][]jointest.Pair{}}

type store struct {
	sync.Mutex
	pairs map[string][]jointest.Pair
}

func (s *store) take(trial string) []jointest.Pair {
	s.Lock()
	defer s.Unlock()
	defer delete(s.pairs, trial)
	return s.pairs[trial]
}

type collectFn struct {
	Trial  string
	Format skeleton.PairFormat
}

func (fn *collectFn) ProcessElement(block []byte) {
	collected.Lock()
	defer collected.Unlock()
	for _, p := range fn.Format.Append(nil, block) {
		collected.pairs[fn.Trial] = append(collected.pairs[fn.Trial], jointest.Pair{Left: int(p.Left), Right: int(p.Right), Score: p.Score})
	}
}

// withBlocks puts the records of a case into three blocks.
func withBlocks(c jointest.Case) jointest.Case {
	key := func(i int) string { return []string{"a", "a", "ab", "b"}[join.CellOf(uint64(i), 4)] }
	blocked := jointest.Case{Metric: join.Blocked(c.Metric, c.Left.Width), Across: c.Across}
	all := c.All()
	for i := range all.Len() {
		side := &blocked.Left
		if i >= c.Left.Len() {
			side = &blocked.Right
		}
		side.Append(append(join.AppendBlockKey(nil, []byte(key(i))), all.At(i)...))
	}
	blocked.Oracle = func(i, j int) (uint64, bool) {
		if key(i) != key(j) {
			return 0, false
		}
		return c.Oracle(i, j)
	}
	return blocked
}

// groupsOf spreads the smallest number along the pairs until nothing changes.
func groupsOf(pairs []jointest.Pair) (members []jointest.Pair) {
	first := map[int]int{}
	for _, p := range pairs {
		first[p.Left], first[p.Right] = p.Left, p.Right
	}
	for changed := true; changed; {
		changed = false
		for _, p := range pairs {
			if a, b := first[p.Left], first[p.Right]; a != b {
				first[p.Left], first[p.Right], changed = min(a, b), min(a, b), true
			}
		}
	}
	for _, record := range slices.Sorted(maps.Keys(first)) {
		members = append(members, jointest.Pair{Left: record, Right: first[record]})
	}
	return members
}

func bestOf(pairs []jointest.Pair, k int, across bool, detailBits int) (best []jointest.Pair) {
	partners := map[int][]jointest.Pair{}
	for _, p := range pairs {
		partners[p.Left] = append(partners[p.Left], p)
		if !across {
			partners[p.Right] = append(partners[p.Right], jointest.Pair{Left: p.Right, Right: p.Left, Score: p.Score})
		}
	}
	for _, record := range slices.Sorted(maps.Keys(partners)) {
		list := partners[record]
		slices.SortFunc(list, func(a, b jointest.Pair) int {
			return cmp.Or(cmp.Compare(a.Score>>detailBits, b.Score>>detailBits), a.Right-b.Right)
		})
		list = list[:min(len(list), k)]
		slices.SortFunc(list, func(a, b jointest.Pair) int { return a.Right - b.Right })
		best = append(best, list...)
	}
	return best
}

package sets_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/join/jointest"
	"example.com/simjoin/algorithms/sets"
	"example.com/simjoin/algorithms/sets/setstest"
	"example.com/simjoin/algorithms/text"
)

var items = text.Tokens{Unit: text.Items}

// checkAll holds every algorithm to the oracle, under the plans of a small input, a large one and an unknown one.
// It returns the number of pairs.
func checkAll(t *testing.T, c jointest.Case) int {
	t.Helper()
	const affordableKeys = 100
	want := c.Want()
	blind := c.Input(1000)
	blind.Sample = join.Values{}
	for k, in := range []*join.Input{c.Input(1), c.Input(100_000), blind} {
		for _, plan := range join.Survey(c.Metric, in) {
			if plan.Algorithm == sets.Subsequence && (plan.Unfit != "" || plan.MapCost > affordableKeys || k > 0) {
				continue
			}
			if plan.Unfit != "" {
				t.Fatalf("%s: %s does not apply: %s", c.Name, plan.Algorithm, plan.Unfit)
			}
			got, _, err := c.Run(plan.Scheme)
			if err == nil {
				err = jointest.Check(got, want)
			}
			if err != nil {
				t.Errorf("%s, by %s (%s): %v", c.Name, plan.Algorithm, plan.Detail, err)
			}
			if k == 0 && len(want) > 0 && !c.Stops(plan.Scheme) {
				t.Errorf("%s: %s cannot be interrupted", c.Name, plan.Algorithm)
			}
		}
	}
	return len(want)
}

func TestEveryAlgorithmAgreesWithTheOracle(t *testing.T) {
	for _, c := range setstest.Cases() {
		if checkAll(t, c) == 0 {
			t.Errorf("%s has no pairs, so it tests little", c.Name)
		}
	}
}

var measures = []string{
	"jaccard", "dice", "anderberg", "hamming", "rogers_tanimoto", "cosine", "overlap", "containment", "weighted",
	"s:1,3,0,2", "s:5,0,1,200",
}

func metricFor(measure, threshold string, universe int64) sets.Metric {
	if m := setstest.Metric(measure, threshold, 0); m.Check() == nil {
		return m
	}
	return setstest.Metric(measure, threshold, universe)
}

func subsetsOf(tokens int) (all []setstest.Bag) {
	for mask := 1; mask < 1<<tokens; mask++ {
		bag := setstest.Bag{}
		for token := range tokens {
			if mask>>token&1 == 1 {
				bag[strconv.Itoa(token)] = 8
			}
		}
		all = append(all, bag)
	}
	return all
}

func TestAllSubsetsOfSevenTokens(t *testing.T) {
	for threshold, want := range map[string]int{"1/2": 2233, "3/5": 1071, "2/3": 651, "0.7": 336, "0.8": 154, "0.9": 0} {
		if got := checkAll(t, setstest.Self("subsets", setstest.Metric("jaccard", threshold, 0), subsetsOf(7))); got != want {
			t.Errorf("%d pairs at %s, want %d", got, threshold, want)
		}
	}
}

func TestEveryMeasureOnAllSubsetsOfFiveTokens(t *testing.T) {
	all := subsetsOf(5)
	for _, measure := range measures {
		for _, threshold := range []string{"0.01", "1/3", "0.5", "0.6", "0.75", "1"} {
			m := metricFor(measure, threshold, 5)
			checkAll(t, setstest.Self("subsets", m, all))
			checkAll(t, setstest.Across("subsets", m, all, all))
		}
	}
}

func TestRandomInputs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 8 * len(measures) {
		size := 1 << rng.IntN(8)
		universe := size * (4 << rng.IntN(5))
		m := metricFor(measures[round%len(measures)], strconv.Itoa(1+rng.IntN(20))+"/20", int64(universe))
		bags := setstest.Clusters(rng, 50, size, universe)
		if rng.IntN(2) == 0 {
			checkAll(t, setstest.Self("random", m, bags))
		} else {
			checkAll(t, setstest.Across("random", m, bags[:20], bags[20:]))
		}
	}
}

func TestItemsWithEqualHashesStayDifferent(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, measure := range measures {
		m := metricFor(measure, "0.75", 40)
		var bags []setstest.Bag
		for _, short := range setstest.Clusters(rng, 60, 5, 40) {
			bag := setstest.Bag{}
			for item, weight := range short {
				bag["#####"+item+item] = weight
			}
			bags = append(bags, bag)
		}
		encoder := sets.NewEncoder(m, items)
		encoder.SetHashOfLongItems(func(item []byte) uint64 { return join.Mix(uint64(item[len(item)-1] % 4)) })
		c := setstest.Self("colliding items", m, bags)
		c.Left = setstest.Encode(encoder, bags)
		checkAll(t, c)
	}
}

// Only a group of many rows makes the sweep try several widths of bitmap.
func TestLargeGroups(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for round, measure := range []string{"jaccard", "cosine", "overlap", "weighted", "containment", "hamming"} {
		m, bags := metricFor(measure, "0.75", 80), setstest.Clusters(rng, 330, 12, 80)
		c := setstest.Self("large", m, bags)
		if round%2 == 0 {
			c = setstest.Across("large", m, bags[:100], bags[100:])
		}
		checkAll(t, c)
	}
}

func TestAnItemIsTheSameHoweverItsAccentsWereTyped(t *testing.T) {
	encoder := sets.NewEncoder(metricFor("jaccard", "1", 0), items)
	encoder.AddText([]byte("café cafe\u0301"))
	err := encoder.Add([]byte("cafe\u0301"), 1)
	if value, failed := encoder.Finish(nil); err != nil || failed != nil || sets.Size(value) != 1 {
		t.Errorf("got %q, %v, %v; want one item", value, err, failed)
	}
}

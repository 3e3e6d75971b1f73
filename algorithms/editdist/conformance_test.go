package editdist_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/simjoin/algorithms/editdist"
	"example.com/simjoin/algorithms/editdist/editdisttest"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/join/jointest"
	"example.com/simjoin/algorithms/ratio"
)

func check(t *testing.T, c *jointest.Case, scheme join.Scheme, want []jointest.Pair) {
	t.Helper()
	got, _, err := c.Run(scheme)
	if err == nil {
		err = jointest.Check(got, want)
	}
	if err != nil {
		t.Fatalf("%s, by %T%+[2]v: %v", c.Name, scheme, err)
	}
}

// checkPlans runs every algorithm that applies and is affordable, and returns their names.
func checkPlans(t *testing.T, c *jointest.Case, in *join.Input, want []jointest.Pair) (ran []string) {
	t.Helper()
	const affordableKeys = 120_000
	for _, plan := range join.Survey(c.Metric, in) {
		if plan.Unfit == "" && (plan.Algorithm == editdist.Naive || plan.MapCost*float64(c.Left.Len()+c.Right.Len()) < affordableKeys) {
			check(t, c, plan.Scheme, want)
			if len(want) > 0 && !c.Stops(plan.Scheme) {
				t.Errorf("%s: %s cannot be interrupted", c.Name, plan.Algorithm)
			}
			ran = append(ran, plan.Algorithm)
		}
	}
	return ran
}

func TestEveryAlgorithmAgreesWithTheOracle(t *testing.T) {
	for _, c := range editdisttest.Cases() {
		want := c.Want()
		for _, scale := range []int64{1, 100_000} {
			ran := checkPlans(t, &c, c.Input(scale), want)
			if !slices.Contains(ran, editdist.Naive) || !slices.Contains(ran, editdist.Splitting) {
				t.Errorf("%s: only %v apply", c.Name, ran)
			}
		}
	}
}

func TestPairCountsOfAllShortStrings(t *testing.T) {
	for _, golden := range []struct {
		values []string
		pairs  map[editdist.Measure][3]int
	}{
		{editdisttest.Every("ab", 4), map[editdist.Measure][3]int{
			editdist.Indel: {64, 214, 336}, editdist.Levenshtein: {113, 325, 439}, editdist.OSA: {130, 342, 442},
		}},
		{editdisttest.Every("abc", 3), map[editdist.Measure][3]int{
			editdist.Indel: {81, 345, 534}, editdist.Levenshtein: {183, 594, 780}, editdist.OSA: {204, 612, 780},
		}},
	} {
		for measure, counts := range golden.pairs {
			for k, count := range counts {
				c := editdisttest.NewCase("every string", editdist.Metric{Measure: measure, Distance: k + 1}, golden.values, nil)
				want := c.Want()
				if len(want) != count {
					t.Errorf("%s: the oracle finds %d pairs, want %d", c.Name, len(want), count)
				}
				if ran := checkPlans(t, &c, c.Input(1), want); !slices.Equal(ran, editdist.Algorithms) {
					t.Errorf("%s: only %v apply", c.Name, ran)
				}
			}
		}
	}
}

func TestAMisleadingSampleDoesNotChangeTheAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := slices.Concat(editdisttest.Clusters(random, 40, "жяω語🙂", 0, 8, 1), editdisttest.Clusters(random, 30, "xyz", 58, 70, 1))
	for _, measure := range editdist.Measures {
		c := editdisttest.NewCase("unseen symbols and lengths", editdist.Metric{Measure: measure, Distance: 1}, values, nil)
		for _, sample := range [][]string{nil, {"aaab", "aaac", "aaad"}} {
			in := &join.Input{Sample: join.ValuesOf(0, sample...), Left: 1_000_000}
			if ran := checkPlans(t, &c, in, c.Want()); !slices.Equal(ran, editdist.Algorithms) {
				t.Errorf("%s: only %v apply", c.Name, ran)
			}
		}
	}
}

func TestTunedSchemesUnderRandomSettings(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(n ...int) int { return n[random.IntN(len(n))] }
	var manySymbols strings.Builder
	for r := range rune(600) {
		manySymbols.WriteRune('一' + r)
	}
	for round := range 240 {
		m := editdist.Metric{Measure: editdist.Measures[round%3], Distance: pick(0, 1, 2, 2, 3, 4, 5, 9)}
		edits := m.Distance
		// Subsequence takes five edits at most.
		maxShort := []int{64, 64, 64, 24, 14, 11, 9: -1}[edits]
		if round%4 == 0 {
			m.Distance, m.Similarity, maxShort = 0, ratio.MustParse([]string{"0.7", "0.8", "12/13", "1"}[random.IntN(4)]), 6
		}
		longest := pick(6, 12, 30, 70, 150)
		alphabet := []string{"ab", "aaaaab", "acgt", "abcdefghijklmnopqrstuvwxyz", "aąbß€", manySymbols.String()}[random.IntN(6)]
		values := editdisttest.Clusters(random, 40, alphabet, longest*pick(0, 3)/4, longest, edits)
		c := editdisttest.NewCase(fmt.Sprint("round ", round), m, values, nil)
		if round%5 == 0 {
			c = editdisttest.NewCase(c.Name, m, values[:15], values[15:])
		}
		want := c.Want()
		long := editdist.SplittingScheme{
			Metric: m, Head: pick(0, 0, 3), Tail: pick(0, 0, 2), CellGram: pick(1, 3, 8), Gram: pick(1, 2, 3, 5, 8), Cells: pick(1, 3, 1000),
		}
		check(t, &c, long, want)
		if maxShort >= 0 {
			short := editdist.SubsequenceScheme{
				Metric: m, MaxLength: pick(maxShort, maxShort/2), Cells: pick(1, 3, 1000), MaxEntries: pick(1<<20, 500),
				Window: editdist.Window{Offset: pick(0, 1, 5), Size: pick(0, 1, 2)},
			}
			long.MinLength = short.MaxLength + 1
			check(t, &c, editdist.ByLength{Short: short, Long: long}, want)
		}
	}
}

// Only a group of many rows makes Naive try every kind of sketch, and screen its pairs in batches.
func TestNaiveOnLargeGroups(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for round, shape := range []struct {
		alphabet                 string
		shortest, longest, edits int
		similarity               string
		count                    int
	}{
		{"abcdefghijklmnop", 0, 14, 3, "", 600}, {"aabcdeéf ", 8, 20, 5, "0.7", 500}, {"acgt", 30, 36, 2, "", 300},
		{"abcdefghijklmnopqrstuvwxyz", 60, 75, 16, "0.75", 160}, {"acgt", 125, 140, 13, "0.9", 110},
	} {
		for k, measure := range editdist.Measures {
			m := editdist.Metric{Measure: measure, Distance: shape.edits}
			if shape.similarity != "" {
				m.Distance, m.Similarity = 0, ratio.MustParse(shape.similarity)
			}
			values := editdisttest.Clusters(random, shape.count, shape.alphabet, shape.shortest, shape.longest, shape.edits)
			c := editdisttest.NewCase("large", m, values, nil)
			if (round+k)%2 == 0 {
				c = editdisttest.NewCase("large", m, values[:shape.count/3], values[shape.count/3:])
			}
			plan, err := m.Plan(editdist.Naive, c.Input(1))
			if err != nil {
				t.Fatal(err)
			}
			check(t, &c, plan.Scheme, c.Want())
		}
	}
}

func TestSketchesOfAMatchAreWithinTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for round := range 1500 {
		measure := editdist.Measures[round%3]
		values := editdisttest.Clusters(random, 3, []string{"ab", "abcdefghij\x00é"}[round%2], 0, 30, 1+round%4)
		a, b := values[1], values[2]
		m := editdist.Metric{Measure: measure, Distance: editdisttest.Distance(measure, []rune(a), []rune(b))}
		for differ, limit := range editdist.SketchDistances(m, a, b) {
			if differ > limit {
				t.Fatalf("%+v: the sketches of %q and %q differ in %d features, and the limit is %d", m, a, b, differ, limit)
			}
		}
	}
}

package hamming_test

import (
	"testing"

	"example.com/simjoin/algorithms/hamming"
	"example.com/simjoin/algorithms/hamming/hammingtest"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/join/jointest"
)

// check runs a scheme on a case.
func check(t *testing.T, c *jointest.Case, plan join.Candidate, want []jointest.Pair) {
	t.Helper()
	got, _, err := c.Run(plan.Scheme)
	if err == nil {
		err = jointest.Check(got, want)
	}
	if err != nil {
		t.Errorf("%s, by %s (%s): %v", c.Name, plan.Algorithm, plan.Detail, err)
	}
	if len(want) > 0 && !c.Stops(plan.Scheme) {
		t.Errorf("%s: %s cannot be interrupted", c.Name, plan.Algorithm)
	}
}

func TestEveryAlgorithmAgreesWithTheOracle(t *testing.T) {
	const affordableKeys = 700
	for _, c := range hammingtest.Cases() {
		want := c.Want()
		for _, scale := range []int64{1, 300, 100_000} {
			for _, plan := range join.Survey(c.Metric, c.Input(scale)) {
				switch {
				case plan.Unfit != "" && plan.Algorithm == hamming.Naive:
					t.Errorf("%s: Naive does not apply: %s", c.Name, plan.Unfit)
				case plan.Unfit == "" && (plan.MapCost < affordableKeys || plan.Algorithm == hamming.Naive):
					check(t, &c, plan, want)
				}
			}
		}
	}
}

func TestPairsAmongAllBytes(t *testing.T) {
	for i, pairs := range []int{1024, 4608, 11776, 20736} {
		c := hammingtest.NewCase("every string", hamming.Metric{Bits: 8, Distance: i + 1}, hammingtest.Every(8), nil)
		want := c.Want()
		if len(want) != pairs {
			t.Fatalf("%s: the oracle finds %d pairs, want %d", c.Name, len(want), pairs)
		}
		for _, plan := range join.Survey(c.Metric, c.Input(1)) {
			if plan.Unfit == "" {
				check(t, &c, plan, want)
			}
		}
	}
}

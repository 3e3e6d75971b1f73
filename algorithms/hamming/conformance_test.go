package hamming_test

import (
	"testing"

	"example.com/simjoin/algorithms/hamming"
	"example.com/simjoin/algorithms/hamming/hammingtest"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/join/jointest"
)

// check runs a scheme on a case, and returns what its reducers counted.
func check(t *testing.T, c *jointest.Case, plan join.Candidate, want []jointest.Pair) join.Work {
	t.Helper()
	got, work, err := c.Run(plan.Scheme)
	if err == nil {
		err = jointest.Check(got, want)
	}
	if err != nil {
		t.Errorf("%s, by %s (%s): %v", c.Name, plan.Algorithm, plan.Detail, err)
	}
	return work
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

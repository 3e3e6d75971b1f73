package dedup

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/text"
)

func countedOverlap(a, b []byte) (o Overlap) {
	counts := map[string][2]int{}
	for side, document := range [][]byte{a, b} {
		for item := range strings.FieldsSeq(string(document)) {
			both := counts[item]
			both[side]++
			counts[item] = both
		}
	}
	for _, both := range counts {
		o.Shared, o.Union = o.Shared+min(both[0], both[1]), o.Union+max(both[0], both[1])
	}
	return o
}

// exhaustiveWalk is the rule with every pair nominated, for documents that are already in order.
func exhaustiveWalk(threshold ratio.Ratio, documents []Document, compare func(a, b []byte) Overlap) map[uint64]verdict {
	removed := map[uint64]verdict{}
	var kept []Document
	for _, d := range documents {
		at := slices.IndexFunc(kept, func(k Document) bool {
			return !d.Reference && bytes.Equal(d.Block, k.Block) && compare(d.Text, k.Text).Reaches(threshold)
		})
		if at < 0 {
			kept = append(kept, d)
		} else {
			removed[d.Place] = verdict{kept[at].Place, compare(d.Text, kept[at].Text)}
		}
	}
	return removed
}

func TestRecallOneMissesNothing(t *testing.T) {
	random, removals := rand.New(rand.NewPCG(3, 4)), 0
	for method, compare := range map[string]func(a, b []byte) Overlap{MinHash: itemOverlap, Weighted: countedOverlap} {
		for _, threshold := range []string{"0.05", "0.55", "0.8", "1"} {
			for _, tokens := range []text.Tokens{items, {Unit: text.Words, K: 1}} {
				plan := mustPlan(t, Settings{Method: method, Tokens: tokens, Threshold: ratio.MustParse(threshold), Recall: 1})
				documents := mutants(random, 200)
				want := exhaustiveWalk(plan.Threshold, documents, compare)
				removals += len(want)
				if diff := cmp.Diff(want, walk(t, plan.NewWalker(), documents)); diff != "" {
					t.Fatalf("%s of %s at %s (-want +got):\n%s", method, tokens, threshold, diff)
				}
			}
		}
	}
	if removals < 500 {
		t.Errorf("only %d removals were tested", removals)
	}
}

func TestWeightedRemovalsHaveWeightedProofs(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, threshold := range []string{"0.3", "0.8"} {
		plan := mustPlan(t, Settings{Method: Weighted, Tokens: text.Tokens{Unit: text.Words, K: 1}, Threshold: ratio.MustParse(threshold)})
		documents, texts := mutants(random, 300), map[uint64][]byte{}
		for _, d := range documents {
			texts[d.Place] = d.Text
		}
		removed := walk(t, plan.NewWalker(), documents)
		for place, v := range removed {
			if want := countedOverlap(texts[place], texts[v.Kept]); v.Overlap != want || !want.Reaches(plan.Threshold) {
				t.Errorf("at %s, %q was removed for %q with the proof %v", threshold, texts[place], texts[v.Kept], v.Overlap)
			}
		}
		if all := len(exhaustiveWalk(plan.Threshold, documents, countedOverlap)); all == 0 || 20*len(removed) < 19*all {
			t.Errorf("at %s, %d documents were removed, and %d could be", threshold, len(removed), all)
		}
	}
}

// A bag inside another has the norms that are furthest apart. The tolerance is four standard errors.
func TestWeightedSketchesHaveTheirRecall(t *testing.T) {
	const trials = 600
	random := rand.New(rand.NewPCG(7, 8))
	for _, tenths := range []int{3, 5, 8} {
		threshold := ratio.Ratio{Num: int64(tenths), Den: 10}
		plan := mustPlan(t, Settings{Method: Weighted, Tokens: items, Threshold: threshold, Recall: 0.9})
		sketcher, nominated := plan.NewSketcher(), 0
		for trial := range trials {
			var occurrences []string
			for range 10 * (1 + random.IntN(500)) {
				occurrences = append(occurrences, fmt.Sprint(trial, ".", random.IntN(50)))
			}
			part := slices.Clone(sketcher.Sketch([]byte(strings.Join(occurrences[:len(occurrences)*tenths/10], " "))))
			if sketcher.Nominates(part, sketcher.Sketch([]byte(strings.Join(occurrences, " ")))) {
				nominated++
			}
		}
		want := plan.Recall(threshold.Float())
		if got := float64(nominated) / trials; got < want-4*math.Sqrt(want*(1-want)/trials) {
			t.Errorf("%s: recall %v at %s, want %v", plan, got, threshold, want)
		}
	}
}

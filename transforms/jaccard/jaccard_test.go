package jaccard_test

import (
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/sets"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/transforms/jaccard"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

func init() {
	beam.RegisterFunction(keyText)
	beam.RegisterFunction(keyBag)
}

func keyText(b basket) (int64, string) { return b.ID, strings.Join(b.Items, " ") }

// keyBag gives an item the weight of its position.
func keyBag(b basket) (int64, jaccard.Bag) {
	return b.ID, jaccard.Bag{Items: b.Items, Weights: []float64{1, 3, -1}[:len(b.Items)]}
}

func params[V jaccard.Value](kind sets.Kind, threshold string) jaccard.Params[V] {
	p := jaccard.Params[V]{Measure: sets.Measure{Kind: kind}, Threshold: ratio.MustParse(threshold)}
	p.Size = 10
	return p
}

func TestEveryTransformFindsThePairs(t *testing.T) {
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		pipeline, s := beam.NewPipelineWithRoot()
		expect := func(want ...any) func(beam.PCollection, error) {
			return func(pairs beam.PCollection, err error) {
				if err != nil {
					t.Fatal(err)
				}
				passert.Equals(s, pairs, want...)
			}
		}
		baskets := beam.Create(s, basket{1, []string{"x", "y"}}, basket{-2, []string{"y", "x"}}, basket{3, []string{"Y"}}, basket{4, nil}, basket{5, nil})
		lists := beam.ParDo(s, keyByID, baskets)
		for _, transform := range []func(beam.Scope, beam.PCollection, jaccard.Params[[]string]) (beam.PCollection, error){
			jaccard.Join[[]string], jaccard.Naive[[]string], jaccard.Length[[]string], jaccard.Prefix[[]string], jaccard.Subsequence[[]string],
		} {
			expect(pair(-2, 1, 1))(transform(s, lists, params[[]string](sets.Jaccard, "0.5")))
		}
		expect(pair(-2, 1, 1), pair(-2, 3, 0.5), pair(1, 3, 0.5))(
			jaccard.Join(s, beam.ParDo(s, keyText, baskets), params[string](sets.Jaccard, "0.5")))
		expect(pair(-2, 1, 1.0/3))(jaccard.Join(s, beam.ParDo(s, keyBag, baskets), params[jaccard.Bag](sets.Weighted, "1/3")))

		within := params[[]string](sets.Containment, "1")
		within.Against = beam.ParDo(s, keyByID, beam.Create(s, basket{7, []string{"x"}}, basket{8, []string{"Y", "z"}}))
		expect(pair(3, 8, 1))(jaccard.Join(s, lists, within))

		if err := runner.Run(t.Context(), pipeline); err != nil {
			t.Fatal(err)
		}
	})
}

func TestMistakesAreErrorsAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	bags := beam.ParDo(s, keyBag, beam.Create(s, basket{1, []string{"x"}}))
	split, uneven := params[jaccard.Bag](sets.Jaccard, "1"), params[jaccard.Bag](sets.Jaccard, "1")
	split.Tokens, uneven.Sample = text.Tokens{Unit: text.Chars, K: 3}, []jaccard.Bag{{Items: []string{"x"}}}
	for want, p := range map[string]jaccard.Params[jaccard.Bag]{
		"threshold is required": {}, "universe": params[jaccard.Bag](sets.Hamming, "1"), "only texts": split, "0 weights": uneven,
	} {
		if _, err := jaccard.Join(s, bags, p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one that says %q", err, want)
		}
	}
}

func TestANegativeWeightFailsTheJob(t *testing.T) {
	pipeline, s := beam.NewPipelineWithRoot()
	bags := beam.ParDo(s, keyBag, beam.Create(s, basket{42, []string{"x", "y", "z"}}))
	if _, err := jaccard.Join(s, bags, params[jaccard.Bag](sets.Weighted, "1")); err != nil {
		t.Fatal(err)
	}
	if err := beamtest.Direct.Run(t.Context(), pipeline); err == nil || !strings.Contains(err.Error(), "id 42") {
		t.Errorf("got error %v, want one that names the record", err)
	}
}

func pair(left, right int64, similarity float64) jaccard.Pair {
	return jaccard.Pair{Left: left, Right: right, Similarity: similarity}
}

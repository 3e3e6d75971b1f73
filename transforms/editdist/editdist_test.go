package editdist_test

import (
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/transforms/editdist"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

func TestEveryTransformFindsThePairs(t *testing.T) {
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		pipeline, s := beam.NewPipelineWithRoot()
		input := beam.ParDo(s, keyByID, beam.Create(s,
			customer{1, "río"}, customer{2, "ri\u0301o"}, customer{3, "roí"}, customer{4, "x"}, customer{5, ""}, customer{6, ""}))
		params := editdist.Params{Measure: "osa", Distance: 1}
		params.Size = 1_000_000
		for _, transform := range []func(beam.Scope, beam.PCollection, editdist.Params) (beam.PCollection, error){
			editdist.Join, editdist.Naive, editdist.Ball1, editdist.Ball2, editdist.Subsequence, editdist.Splitting, editdist.Mixed, editdist.AnchorPoints,
		} {
			pairs, err := transform(s, input, params)
			if err != nil {
				t.Fatal(err)
			}
			passert.Equals(s, pairs, editdist.Pair{Left: 1, Right: 2},
				editdist.Pair{Left: 1, Right: 3, Distance: 1}, editdist.Pair{Left: 2, Right: 3, Distance: 1})
		}
		if err := runner.Run(t.Context(), pipeline); err != nil {
			t.Fatal(err)
		}
	})
}

func TestMistakesAreErrorsAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	input := beam.ParDo(s, keyByID, beam.Create(s, customer{1, "oak"}))
	for want, params := range map[string]editdist.Params{
		"unknown metric":    {Measure: "jaro"},
		"not both":          {Distance: 1, Similarity: ratio.MustParse("0.8")},
		"distances up to 5": {Distance: 6},
	} {
		params.Size = 1
		if _, err := editdist.Subsequence(s, input, params); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one that says %q", err, want)
		}
	}
}

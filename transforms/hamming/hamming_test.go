package hamming_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/transforms/hamming"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

func sized(bits, distance int) hamming.Params {
	params := hamming.Params{Bits: bits, Distance: distance}
	params.Size = 10
	return params
}

func TestEveryTransformFindsThePairs(t *testing.T) {
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		pipeline, s := beam.NewPipelineWithRoot()
		input := beam.ParDo(s, keyByID, beam.Create(s,
			picture{math.MaxInt64, []byte{0x7f, 0xff}}, picture{-5, []byte{0x3f, 0xff}}, picture{0, []byte{0x3f, 0xff}},
			picture{7, []byte{0, 0}}, picture{8, nil}, picture{9, nil}))
		for _, transform := range []func(beam.Scope, beam.PCollection, hamming.Params) (beam.PCollection, error){
			hamming.Join, hamming.Naive, hamming.Ball1, hamming.Ball2, hamming.Splitting, hamming.Pieces, hamming.HammingCode, hamming.AnchorPoints,
		} {
			pairs, err := transform(s, input, sized(15, 1))
			if err != nil {
				t.Fatal(err)
			}
			passert.Equals(s, pairs, hamming.Pair{Left: -5, Right: 0},
				hamming.Pair{Left: -5, Right: math.MaxInt64, Distance: 1}, hamming.Pair{Left: 0, Right: math.MaxInt64, Distance: 1})
		}
		if err := runner.Run(t.Context(), pipeline); err != nil {
			t.Fatal(err)
		}
	})
}

func TestMistakesAreErrorsAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	pictures := beam.Create(s, picture{1, []byte{1}})
	good := beam.ParDo(s, keyByID, pictures)
	negativeBest, badSample := sized(8, 1), sized(8, 1)
	negativeBest.Best, badSample.Sample = -1, [][]byte{{1, 2}}
	for want, c := range map[string]struct {
		input  beam.PCollection
		params hamming.Params
	}{
		"4096":             {good, sized(5000, 1)},
		"-1":               {good, sized(8, -1)},
		"Size":             {good, hamming.Params{Bits: 8}},
		"best partners":    {good, negativeBest},
		"of the Sample":    {good, badSample},
		"must be KV<int64": {pictures, sized(8, 1)},
		"global window":    {beam.WindowInto(s, window.NewFixedWindows(time.Minute), good), sized(8, 1)},
		"valid":            {beam.PCollection{}, sized(8, 1)},
	} {
		if _, err := hamming.Join(s, c.input, c.params); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one that says %q", err, want)
		}
	}
}

func TestAValueOfTheWrongWidthFailsTheJob(t *testing.T) {
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		pipeline, s := beam.NewPipelineWithRoot()
		if _, err := hamming.Join(s, beam.ParDo(s, keyByID, beam.Create(s, picture{42, []byte{0x80}})), sized(7, 1)); err != nil {
			t.Fatal(err)
		}
		if err := runner.Run(t.Context(), pipeline); err == nil || !strings.Contains(err.Error(), "id 42") {
			t.Errorf("got error %v, want one that names the record", err)
		}
	})
}

package passages

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"example.com/simjoin/algorithms/bloom"
	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/algorithms/passages/passagestest"
	"example.com/simjoin/internal/beamtest"
)

func TestMain(m *testing.M) {
	beam.RegisterFunction(numberText)
	beam.RegisterFunction(collect)
	beamtest.Main(m)
}

// firstID is negative, since places are not.
const firstID = -3

func numberText(line string) (id int64, text string, err error) {
	number, text, _ := strings.Cut(line, " ")
	_, err = fmt.Sscan(number, &id)
	return id, text, err
}

func create(s beam.Scope, documents []passagestest.Document) beam.PCollection {
	var lines []string
	for i, d := range documents {
		lines = append(lines, fmt.Sprint(firstID+i, " ", d.Text))
	}
	return beam.ParDo(s, numberText, beam.CreateList(s, lines))
}

// collected is filled by workers in this process, as both local runners have.
var collected struct {
	sync.Mutex
	rows []passagestest.Row
}

func collect(p Passage) {
	collected.Lock()
	defer collected.Unlock()
	collected.rows = append(collected.rows, passagestest.Row{
		Left: int(p.Left - firstID), LeftStart: int(p.LeftStart), LeftEnd: int(p.LeftEnd),
		Right: int(p.Right - firstID), RightStart: int(p.RightStart), RightEnd: int(p.RightEnd), Words: int(p.Words),
	})
}

func TestEveryPlanAndRunnerAgreesWithBruteForce(t *testing.T) {
	for seed, settings := range []Settings{
		{},
		{Filter: bloom.Design{Architecture: bloom.Original, Rate: 0.3}},
		{Rule: passages.Rule{MinWords: 6, MaxSources: 3, Sensitive: true}},
		{Rule: passages.Rule{MinWords: 8, MaxSources: 2, Sensitive: true}, Filter: bloom.Design{Architecture: bloom.ModiI}},
	} {
		input := passagestest.Documents(rand.New(rand.NewPCG(uint64(seed), 2)), 30)
		var references []passagestest.Document
		if seed%2 == 1 {
			input, references = input[15:], input[:15]
		}
		find := func(runner beamtest.Runner, adjust func(*Plan)) []passagestest.Row {
			plan, err := NewPlan(settings, Sources{References: references != nil, Documents: 30, Bytes: 10_000, MaxPlace: math.MaxUint64})
			if err != nil {
				t.Fatal(err)
			}
			adjust(plan)
			pipeline, s := beam.NewPipelineWithRoot()
			var against beam.PCollection
			if references != nil {
				against = create(s, references)
			}
			beam.ParDo0(s, collect, plan.find(s, create(s, input), against))
			collected.rows = nil
			if err := runner.Run(t.Context(), pipeline); err != nil {
				t.Fatal(err)
			}
			return passagestest.Sort(collected.rows)
		}
		want := find(beamtest.Direct, func(*Plan) {})
		if err := passagestest.Check(settings.Rule, input, references, want); err != nil || len(want) < 10 {
			t.Errorf("%#v gives %d passages: %v", settings, len(want), err)
		}
		for _, runner := range []beamtest.Runner{beamtest.Direct, beamtest.Prism} {
			if got := find(runner, func(p *Plan) { p.Cells, p.Shards, p.SliceBytes = 5, 3, 1000 }); !slices.Equal(got, want) {
				t.Errorf("%#v in small parts on %s gives\n%v\nwant\n%v", settings, runner, got, want)
			}
		}
	}
}

func TestMistakesAreErrorsAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	good := create(s, nil)
	for want, c := range map[string]struct {
		documents beam.PCollection
		params    Params
	}{
		"Size is required": {good, Params{}},
		"from 1 to 1000":   {good, Params{Size: 1, Settings: Settings{Rule: passages.Rule{MinWords: -1}}}},
		"modi2":            {good, Params{Size: 1, Settings: Settings{Filter: bloom.Design{Architecture: "cuckoo"}}}},
		"KV<int64,string>": {good, Params{Size: 1, Against: beam.Create(s, "text")}},
		"window":           {beam.WindowInto(s, window.NewFixedWindows(1e9), good), Params{Size: 1}},
	} {
		if _, err := Find(s, c.documents, c.params); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

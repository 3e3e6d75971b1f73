package dedup_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	rule "example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/transforms/dedup"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

type page struct {
	ID   int64
	Text string
}

func keyByID(p page) (int64, string) { return p.ID, p.Text }

func printRemoval(r dedup.Removal) {
	fmt.Printf("%d repeats %d at %.2f\n", r.ID, r.KeptID, r.Similarity)
}

func init() {
	beam.RegisterType(reflect.TypeFor[page]())
	beam.RegisterFunction(keyByID)
	beam.RegisterFunction(printRemoval)
}

func ExampleRemovals() {
	pipeline, s := beam.NewPipelineWithRoot()
	pages := beam.ParDo(s, keyByID, beam.Create(s,
		page{1, "High water at the harbour is at six in the morning, and low water is just after noon."},
		page{2, "The ferry leaves the harbour on the hour, whatever the tide."},
		page{3, "HIGH WATER at the harbour is at six in the morning and low water is just after noon. Share!"},
	))

	removals, err := dedup.Removals(s, pages, dedup.Params{Size: 3})
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, printRemoval, removals)

	if _, err := beam.Run(context.Background(), "prism", pipeline); err != nil {
		log.Fatal(err)
	}
	// Output: 3 repeats 1 at 0.93
}

// With or without Beam's two shuffles, the walk must give the same answer.
func TestRemovalsEqualOneWalkOfEverything(t *testing.T) {
	const inputs, references = 500, 100
	random := rand.New(rand.NewPCG(1, 2))
	var pages [2][]page
	var documents []rule.Document
	for i := range inputs + references {
		var words []string
		for first, n := 1000*random.IntN(150)+random.IntN(8), 30+random.IntN(3); len(words) < n; {
			words = append(words, fmt.Sprint("w", first+len(words)))
		}
		// Ids are of both signs, and the references reuse those of the input.
		p := page{int64(i%inputs - 50), strings.Join(words, " ")}
		pages[i/inputs] = append(pages[i/inputs], p)
		d := rule.Document{Place: uint64(i % inputs), Reference: i >= inputs, Text: []byte(p.Text)}
		if !d.Reference {
			d.Rank = rule.Keep{Order: rule.Longest}.AppendRank(nil, d.Text, nil)
		}
		documents = append(documents, d)
	}
	for _, method := range rule.Methods {
		plan, err := rule.NewPlan(rule.Settings{Method: method})
		if err != nil {
			t.Fatal(err)
		}
		var want []dedup.Removal
		if err := plan.NewWalker().Walk(documents, func(r rule.Removal) {
			want = append(want, dedup.Removal{
				ID: int64(r.Removed.Place) - 50, KeptID: int64(r.Kept.Place) - 50, KeptReference: r.Kept.Reference,
				Shared: int64(r.Shared), Union: int64(r.Union), Similarity: r.Similarity(),
			})
		}, t.Context().Err); err != nil || len(want) < 20 {
			t.Fatalf("%s: %d removals, %v", method, len(want), err)
		}
		beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
			pipeline, s := beam.NewPipelineWithRoot()
			params := dedup.Params{Settings: rule.Settings{Method: method}, KeepLongest: true, Size: inputs + references}
			params.Against = beam.ParDo(s, keyByID, beam.CreateList(s, pages[1]))
			got, err := dedup.Removals(s, beam.ParDo(s, keyByID, beam.CreateList(s, pages[0])), params)
			if err != nil {
				t.Fatal(err)
			}
			passert.EqualsList(s, got, want)
			if err := runner.Run(t.Context(), pipeline); err != nil {
				t.Errorf("%s: %v", method, err)
			}
		})
	}
}

func TestMistakesAreErrorsAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	_, err := dedup.Removals(s, beam.Create(s, "no id"), dedup.Params{Settings: rule.Settings{Recall: 2}})
	for _, want := range []string{"recall must be", "KV<int64,string>", "Size"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want mention of %q", err, want)
		}
	}
}

func TestAComponentOverTheLimitIsRefusedWithItsSize(t *testing.T) {
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		pipeline, s := beam.NewPipelineWithRoot()
		pages := beam.ParDo(s, keyByID, beam.Create(s, page{1, "oak"}, page{2, "oak"}, page{3, "oak"}))
		if _, err := dedup.Removals(s, pages, dedup.Params{Size: 3, MaxComponentBytes: 8}); err != nil {
			t.Fatal(err)
		}
		if err := runner.Run(t.Context(), pipeline); err == nil || !strings.HasPrefix(err.Error(), "3 documents with 9 bytes") {
			t.Errorf("got %v", err)
		}
	})
}

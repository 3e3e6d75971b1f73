package dedup

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/simjoin/algorithms/dedup"
)

// Any size of portion must give the verdicts of one walk over the history and the batch together.
func TestAHistoryIsWalkedInPortions(t *testing.T) {
	defer func(usual int64) { portionBytes = usual }(portionBytes)
	rule, err := dedup.NewPlan(dedup.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	const stored, components, firstPlace = 900, 3, 1000
	plan, err := NewPlan(rule, stored, firstPlace, nil)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	window := func(component, starts int) []byte {
		var text strings.Builder
		for word, first := 0, 10_000*component+random.IntN(starts); word < 40; word++ {
			fmt.Fprint(&text, "w", first+word, " ")
		}
		return []byte(text.String())
	}
	var group [][]byte
	var earlier, all []dedup.Document
	router := plan.NewRouter(0, func(_ int, block []byte) { group = append(group, block) })
	for i := range stored {
		earlier = append(earlier, dedup.Document{Place: uint64(firstPlace + i), Reference: true, Text: window(i%components, 90)})
		router.AddCandidate(uint64(i%components), uint64(i))
	}
	for i := range 120 {
		// All of component 0 repeats the history, so the rest of its candidates are skipped.
		d := dedup.Document{Place: uint64(i), Reference: i >= 110, Text: window(i%components, 90+60*(i%components))}
		router.Add(uint64(i%components), &d)
		all = append(all, d)
	}
	router.Flush()

	want := map[uint64]uint64{}
	never := func() error { return context.Cause(t.Context()) }
	if err := rule.NewWalker().Walk(slices.Concat(all, earlier), func(r dedup.Removal) { want[r.Removed.Place] = r.Kept.Place }, never); err != nil {
		t.Fatal(err)
	}
	for _, portionBytes = range []int64{1, 30_000, 1 << 30} {
		w := walker{Walker: rule.NewWalker(), plan: plan}
		w.earlier.fetch = func(numbers []uint64) (documents []dedup.Document, _ error) {
			for _, number := range numbers {
				documents = append(documents, earlier[number])
			}
			return documents, nil
		}
		got := map[uint64]uint64{}
		err := w.walkGroup(slices.Clone(group), func(block []byte) {
			for v := range Verdicts(block) {
				got[v.Place] += v.KeptPlace // a second verdict would show
			}
		}, never)
		if diff := cmp.Diff(want, got); err != nil || diff != "" || len(want) < 60 {
			t.Errorf("in portions of %d bytes: %v, and %d removals differ by:\n%s", portionBytes, err, len(want), diff)
		}
	}
}

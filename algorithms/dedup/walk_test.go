package dedup

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/text"
)

var items = text.Tokens{Unit: text.Items}

func mustPlan(t testing.TB, s Settings) Plan {
	t.Helper()
	plan, err := NewPlan(s)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

type verdict struct {
	Kept uint64
	Overlap
}

func walk(t testing.TB, w *Walker, documents []Document) map[uint64]verdict {
	t.Helper()
	removed := map[uint64]verdict{}
	record := func(r Removal) { removed[r.Removed.Place] = verdict{r.Kept.Place, r.Overlap} }
	if err := w.Walk(slices.Clone(documents), record, func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	return removed
}

func itemOverlap(a, b []byte) (o Overlap) {
	sides := map[string]int{}
	for side, document := range [][]byte{a, b} {
		for _, item := range strings.Fields(string(document)) {
			sides[item] |= 1 << side
		}
	}
	for _, side := range sides {
		o.Shared += side / 3
	}
	return Overlap{o.Shared, len(sides)}
}

// plainWalk is the rule as it is stated, for documents of items that are already in order.
func plainWalk(plan Plan, documents []Document) map[uint64]verdict {
	sketcher, removed := plan.NewSketcher(), map[uint64]verdict{}
	var sketches [][]uint64
	for i, d := range documents {
		sketches = append(sketches, slices.Clone(sketcher.Sketch(d.Text)))
		for j, earlier := range documents[:i] {
			if _, gone := removed[earlier.Place]; gone || d.Reference || !bytes.Equal(d.Block, earlier.Block) || !sketcher.Nominates(sketches[i], sketches[j]) {
				continue
			}
			if o := itemOverlap(d.Text, earlier.Text); int64(o.Shared)*plan.Threshold.Den >= int64(o.Union)*plan.Threshold.Num {
				removed[d.Place] = verdict{earlier.Place, o}
				break
			}
		}
	}
	return removed
}

// mutants returns documents in order, each a few edits away from an earlier one, with shuffled places.
func mutants(random *rand.Rand, n int) []Document {
	universe, references, blocks := 10+random.IntN(200), random.IntN(n/4), 1+random.IntN(2)
	sets, places := [][]string{nil}, random.Perm(n)
	var documents []Document
	for i := range n {
		set := slices.Clone(sets[len(sets)-1-random.IntN(min(len(sets), 20))])
		for range random.IntN(5) {
			if at := random.IntN(50); at < len(set) {
				set = slices.Delete(set, at, at+1)
			} else {
				set = append(set, fmt.Sprint(random.IntN(universe)))
			}
		}
		sets = append(sets, set)
		documents = append(documents, Document{
			Place: uint64(places[i]), Reference: i < references, Rank: fmt.Appendf(nil, "%04d", i%(n-references+1)),
			Block: []byte{byte(random.IntN(blocks))}, Text: []byte(strings.Join(set, " ")),
		})
	}
	slices.SortFunc(documents, compareTurns)
	return documents
}

func TestWalkFollowsTheRuleWhicheverIndexItUses(t *testing.T) {
	random, removals := rand.New(rand.NewPCG(1, 2)), 0
	for _, method := range []string{MinHash, SimHash, Supershingle} {
		for _, threshold := range []string{"0.3", "2/3", "0.8", "0.95", "1"} {
			settings := Settings{Method: method, Tokens: items, Threshold: ratio.MustParse(threshold)}
			if method != Supershingle {
				settings.Recall = 0.6 // so that some similar pairs are not nominated
			}
			plan := mustPlan(t, settings)
			for range 6 {
				documents := mutants(random, 250)
				want := plainWalk(plan, documents)
				removals += len(want)
				random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
				w := plan.NewWalker()
				for _, limits := range [][3]int{{w.fewKept, w.fewCandidates, 1}, {1000, 0, 1}, {0, 1000000, 1}, {0, -1, 1000000}, {0, -1, 0}} {
					w.fewKept, w.fewCandidates, w.scanCost = limits[0], limits[1], float64(limits[2])
					if diff := cmp.Diff(want, walk(t, w, documents)); diff != "" {
						t.Fatalf("%s at %s, limits %v (-want +got):\n%s", method, threshold, limits, diff)
					}
				}
			}
		}
	}
	if removals < 1000 {
		t.Errorf("only %d removals were tested", removals)
	}
}

func words(prefix string, n int) (s string) {
	for i := range n {
		s += fmt.Sprint(prefix, "x", i, " ")
	}
	return s
}

func TestGiantComponentsTakeFewComparisons(t *testing.T) {
	const n = 5000
	template := words("t", 150)
	for name, c := range map[string]struct {
		own        func(i int) int
		references int
		removed    int
	}{
		"copies":                 {own: func(int) int { return 1 }, removed: n - 1},
		"copies of references":   {own: func(int) int { return 1 }, references: n / 2, removed: n / 2},
		"template":               {own: func(int) int { return 40 }},
		"template in the prefix": {own: func(int) int { return 19 }},
		"mixed lengths":          {own: func(i int) int { return 19 + i%60 }},
	} {
		documents := make([]Document, n)
		for i := range documents {
			documents[i] = Document{Place: uint64(i), Reference: i < c.references, Text: []byte(template + words(fmt.Sprint("d", i), c.own(i)))}
		}
		w := mustPlan(t, Settings{}).NewWalker()
		if removed := len(walk(t, w, documents)); removed != c.removed || w.Comparisons > 5*n {
			t.Errorf("%s: %d removed with %d comparisons, want %d with at most %d", name, removed, w.Comparisons, c.removed, 5*n)
		}
	}
}

// Forms with a few choices in each field have no rare shingle, and a third of their pairs share a band.
func TestFilledFormsTakeFewComparisons(t *testing.T) {
	const n, fields, choices = 3000, 8, 20
	random := rand.New(rand.NewPCG(5, 6))
	documents := make([]Document, n)
	for i := range documents {
		documents[i].Place = uint64(i)
		for field := range fields {
			documents[i].Text = fmt.Append(documents[i].Text, words(fmt.Sprint("f", field), 18), random.IntN(choices), " ")
		}
	}
	w := mustPlan(t, Settings{}).NewWalker()
	if removed := len(walk(t, w, documents)); removed == 0 || w.Comparisons > 5*n {
		t.Errorf("%d removed with %d comparisons, want some with at most %d", removed, w.Comparisons, 5*n)
	}
}

func TestExactComparesBytes(t *testing.T) {
	var documents []Document
	for i, s := range []string{"Oak", "oak", "oak.", "oak", " ", " "} {
		documents = append(documents, Document{Place: uint64(i), Text: []byte(s)})
	}
	got := walk(t, mustPlan(t, Settings{Method: Exact}).NewWalker(), documents)
	if diff := cmp.Diff(map[uint64]verdict{3: {1, Overlap{1, 1}}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCollidingHashesProveNothingOfItemsOrExactText(t *testing.T) {
	for _, s := range []Settings{{Tokens: items}, {Method: Exact}} {
		if got := mustPlan(t, s).NewSketcher().confirm(Overlap{1, 1}, []byte("oak"), []byte("ash")); got.Shared != 0 {
			t.Errorf("%+v: got %+v", s, got)
		}
	}
}

func TestItemsWithOneHashStayApart(t *testing.T) {
	table := itemTable{slots: make([]int32, 4)}
	table.find([]byte("oak"), 3).counts[0]++
	if ash, oak := table.find([]byte("ash"), 3).counts, table.find([]byte("oak"), 3).counts; ash[0] != 0 || oak[0] != 1 {
		t.Errorf("ash has %v and oak %v", ash, oak)
	}
}

func TestFirstNearAgreesWithItsPortableTwin(t *testing.T) {
	random, parities, list := rand.New(rand.NewPCG(7, 8)), make([]parity, 100), make([]int32, 100)
	for i := range parities {
		for word := range parities[i] {
			parities[i][word], list[i] = random.Uint64(), random.Int32N(100)
		}
	}
	for most := range 512 {
		own, some := &parities[most%100], list[most%101:]
		if got, want := own.firstNear(parities, some, most), own.firstNearPortable(parities, some, most); got != want {
			t.Errorf("within %d: got position %d, want %d", most, got, want)
		}
	}
}

func TestRanks(t *testing.T) {
	numbers := []string{"-1e9", "-2", "0", "0.5", "9", "10", "9007199254740992", "9007199254740993", "1e30"}
	texts := []string{"2020-01", "2020-01-05", "2024-01", "x"}
	backwards := func(s []string) []string { s = slices.Clone(s); slices.Reverse(s); return s }
	for spec, want := range map[string][]string{
		"min:f":   slices.Concat(numbers, texts, []string{""}),
		"max:f":   slices.Concat(backwards(numbers), backwards(texts), []string{""}),
		"longest": {"abc", "éé", "a"},
	} {
		keep, err := ParseKeep(spec)
		if err != nil || keep.String() != spec {
			t.Fatalf("ParseKeep(%q) = %v, %v", spec, keep, err)
		}
		for i, later := range want[1:] {
			if a, b := []byte(want[i]), []byte(later); bytes.Compare(keep.AppendRank(nil, a, a), keep.AppendRank(nil, b, b)) >= 0 {
				t.Errorf("%s: %q does not come before %q", spec, a, b)
			}
		}
	}
	for _, spec := range []string{"", "last", "max", "min:", "first:x"} {
		if _, err := ParseKeep(spec); err == nil {
			t.Errorf("ParseKeep(%q) succeeded", spec)
		}
	}
}

func TestSettingsThatAreRefused(t *testing.T) {
	for want, s := range map[string]Settings{
		"unknown method":  {Method: "lsh"},
		"below 1":         {Recall: 99},
		"fixed recall":    {Method: Supershingle, Recall: 0.9},
		"takes no tokens": {Method: Exact, Threshold: ratio.MustParse("0.8")},
		"bits must be":    {Bits: 64},
		"tokens must be":  {Tokens: text.Tokens{Unit: text.Words}},
	} {
		if _, err := NewPlan(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", s, err, want)
		}
	}
}

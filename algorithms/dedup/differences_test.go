package dedup

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDifferences(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want []Difference
	}{
		{"One, two.", "one two", []Difference{}},
		{"", "oak", []Difference{{{}, {Changed: "oak"}}}},
		{"a b c", "a b c d", []Difference{{{Before: "a b c"}, {"a b c ", "d", ""}}}},
		{"今天天气很好", "今天天气不好", []Difference{{{"今天天气", "很", "好"}, {"今天天气", "不", "好"}}}},
		{"x a b c d y", "a b c d z", []Difference{{{"", "x", " a b c d"}, {After: "a b c d"}}, {{"a b c d ", "y", ""}, {"a b c d ", "z", ""}}}},
	} {
		if diff := cmp.Diff(c.want, mustPlan(t, Settings{}).NewSketcher().Differences([]byte(c.a), []byte(c.b))); diff != "" {
			t.Errorf("%q and %q (-want +got):\n%s", c.a, c.b, diff)
		}
	}
}

func TestWhatIsNotADifferenceIsInBothTexts(t *testing.T) {
	random, sketcher := rand.New(rand.NewPCG(1, 2)), mustPlan(t, Settings{Tokens: items}).NewSketcher()
	for range 2000 {
		var texts [2][]string
		vocabulary := 2 + random.IntN(60)
		for range random.IntN(60) {
			word := fmt.Sprint(random.IntN(vocabulary))
			for side := range texts {
				if random.IntN(8) > 0 {
					texts[side] = append(texts[side], word)
				}
			}
		}
		differences := sketcher.Differences([]byte(strings.Join(texts[0], " ")), []byte(strings.Join(texts[1], " ")))
		for side := range texts {
			for _, d := range differences {
				texts[side] = append(texts[side], strings.Fields(d[1-side].Changed)...)
			}
			slices.Sort(texts[side])
		}
		if !slices.Equal(texts[0], texts[1]) {
			t.Fatalf("adding each text's changed words to the other gives %q and %q", texts[0], texts[1])
		}
	}
}

package jaccard

import (
	"bytes"
	"encoding/json"
	"math"
	"testing"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/sets"
	"example.com/simjoin/pipelines/records"
)

// A bag that is accepted is a whole value: it matches itself, and weighs what encoding/json says.
func FuzzWeightedBag(f *testing.F) {
	for _, seed := range []string{
		`{"oak": 0.25, "a long item": 3}`, `{"a":1,"a":2}`, `{"a":-1}`, `{"a":1e308,"b":1e308}`, `{"a":5e-324,"b":1}`,
		`{"a":null}`, `{"a":"2"}`, `{"\ud800":1}`, `{"":1}`, `{`, `oak oak ash`,
	} {
		f.Add([]byte(seed))
	}
	c, err := Comparison{Threshold: ratio.MustParse("1"), Measure: "weighted", Tokens: "items"}.parse()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		value, err := c.NewEncoder(0)(nil, text, records.Text)
		if err != nil || len(value) == 0 {
			return
		}
		if score, ok := c.Metric.Compare(value, value); !ok || score != 0 {
			t.Errorf("%q against itself: score %d, match %t", text, score, ok)
		}
		// A repeated key adds up here, and there replaces.
		var weights map[string]float64
		if text[0] != '{' || json.Unmarshal(text, &weights) != nil || bytes.Count(text, []byte(":")) != len(weights) || bytes.Contains(text, []byte(`""`)) {
			return
		}
		var want float64
		for _, weight := range weights {
			want += weight
		}
		if got := sets.Size(value); math.Abs(got-want) > 1e-9*want {
			t.Errorf("%q weighs %g, want %g", text, got, want)
		}
	})
}

func FuzzMeasure(f *testing.F) {
	for _, seed := range []string{"dice", "s:2,0,0,1", "s:1,1,1", "s:-1,0,0,1", "s:1,0,0,1,9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if m, err := sets.ParseMeasure(name); err == nil {
			if again, err := sets.ParseMeasure(m.String()); err != nil || again != m {
				t.Errorf("%q is read as %v, and that as %v, %v", name, m, again, err)
			}
		}
	})
}

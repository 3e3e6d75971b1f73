package sets_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/sets"
	"example.com/simjoin/algorithms/sets/setstest"
	"example.com/simjoin/algorithms/text"
)

func finish(t *testing.T, e *sets.Encoder) []byte {
	t.Helper()
	value, err := e.Finish(nil)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func encodeText(t *testing.T, m sets.Metric, tokens text.Tokens, s string) []byte {
	t.Helper()
	e := sets.NewEncoder(m, tokens)
	e.AddText([]byte(s))
	return finish(t, e)
}

func encodeWeights(t *testing.T, m sets.Metric, weights map[string]float64) []byte {
	t.Helper()
	e := sets.NewEncoder(m, items)
	for item, weight := range weights {
		if err := e.Add([]byte(item), weight); err != nil {
			t.Fatal(err)
		}
	}
	return finish(t, e)
}

// wantExactly checks that two values match at a threshold that is their similarity, and not at the next one above.
func wantExactly(t *testing.T, m sets.Metric, a, b []byte) {
	t.Helper()
	if score, ok := m.Compare(a, b); !ok || math.Abs(m.Similarity(score)-m.Threshold.Float()) > 1e-15 {
		t.Errorf("%s: similarity %v, match %v; want %s", m.Measure, m.Similarity(score), ok, m.Threshold)
	}
	m.Threshold = ratio.Ratio{Num: int64(m.Threshold.Floor(ratio.MaxDen)) + 1, Den: ratio.MaxDen}
	if _, ok := m.Compare(a, b); ok {
		t.Errorf("%s: a match at %s", m.Measure, m.Threshold)
	}
}

func TestPhillipsWorkedMeasures(t *testing.T) {
	for measure, want := range map[string]string{
		"jaccard": "3/8", "anderberg": "3/13", "dice": "6/11", "hamming": "1/2", "rogers_tanimoto": "1/3",
		"s:1,0,0,1": "3/8", "s:1,1,0,2": "1/3", "overlap": "3/5",
	} {
		m := metricFor(measure, want, 10)
		wantExactly(t, m, encodeText(t, m, items, "0 1 2 5 6"), encodeText(t, m, items, "0 2 3 5 7 9"))
	}
}

func TestPhillipsWorkedDocuments(t *testing.T) {
	documents := []string{"I am Sam.", "Sam I am.", "I do not like green eggs and ham.", "I do not like them, Sam I am."}
	bigrams := text.Tokens{Unit: text.Words, K: 2}
	for pair, want := range map[[2]int]string{{0, 1}: "1/3", {0, 2}: "", {0, 3}: "1/8", {1, 2}: "", {1, 3}: "2/7", {2, 3}: "3/11"} {
		m := setstest.Metric("jaccard", "0.000000001", 0)
		a, b := encodeText(t, m, bigrams, documents[pair[0]]), encodeText(t, m, bigrams, documents[pair[1]])
		if want != "" {
			wantExactly(t, setstest.Metric("jaccard", want, 0), a, b)
		} else if _, ok := m.Compare(a, b); ok {
			t.Errorf("documents %v share nothing, but match", pair)
		}
	}
	m, all := setstest.Metric("jaccard", "1", 0), strings.Join(documents, "\n")
	if got := sets.Size(encodeText(t, m, bigrams, all)); got != 15 {
		t.Errorf("the four lines have %v 2-grams, want 15", got)
	}
}

func TestCosineOnTheThreshold(t *testing.T) {
	m := setstest.Metric("cosine", "0.5", 0)
	wantExactly(t, m, encodeText(t, m, items, "a b"), encodeText(t, m, items, "a b c d e f g h"))
}

func TestWeights(t *testing.T) {
	type weights = map[string]float64
	for want, pair := range map[string][2]weights{
		"2/5": {{"x": 1, "y": 3}, {"x": 2, "y": 1}},
		"2/3": {{"a": 1, "b": 2, "c": 3, "d": 0}, {"a": 2, "b": 1, "c": 3, "d": 0.5}},
		// In floating point, 0.1 + 0.7 is less than 0.8.
		"0.8": {{"a": 0.1, "a long item": 0.7}, {"a": 0.1, "a long item": 0.7, "c": 0.2}},
		"1/3": {{"a": 1e-200}, {"a": 3e-200}},
		"1/4": {{"a": 1e200}, {"a": 1e200, "b": 3e200}},
	} {
		m := setstest.Metric("weighted", want, 0)
		wantExactly(t, m, encodeWeights(t, m, pair[0]), encodeWeights(t, m, pair[1]))
	}
	m, words := setstest.Metric("weighted", "2/5", 0), text.Tokens{Unit: text.Words, K: 1}
	wantExactly(t, m, encodeText(t, m, words, "x y Y y"), encodeText(t, m, words, "x, x, y"))
}

func TestEqualSetsHaveEqualValues(t *testing.T) {
	m := setstest.Metric("jaccard", "1", 0)
	if !bytes.Equal(encodeText(t, m, items, "a b first-long other-long"), encodeText(t, m, items, " other-long b\ta first-long b other-long")) {
		t.Error("order or repeats changed a value")
	}
	if _, ok := m.Compare(encodeText(t, m, items, "7 a"), encodeText(t, m, items, "07 a")); ok {
		t.Error("7 and 07 are one item")
	}
	if value := encodeText(t, m, items, " \t"); len(value) > 0 {
		t.Errorf("the empty set has the value %v", value)
	}
}

func TestBadSetsAreRefused(t *testing.T) {
	e := sets.NewEncoder(setstest.Metric("weighted", "1", 0), items)
	for _, weight := range []float64{-1, math.NaN(), math.Inf(1)} {
		if e.Add([]byte("x"), weight) == nil {
			t.Errorf("the weight %v was accepted", weight)
		}
	}
	if err := e.Add([]byte("x"), 1e300); err != nil {
		t.Fatal(err)
	}
	if _, err := e.Finish(nil); err == nil {
		t.Error("weights whose sums could overflow were accepted")
	}
	e = sets.NewEncoder(setstest.Metric("hamming", "0.5", 2), items)
	e.AddText([]byte("a b c"))
	if _, err := e.Finish(nil); err == nil || !strings.Contains(err.Error(), "universe") {
		t.Errorf("a set larger than its universe gave %v", err)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, name := range []string{"", "Jaccard", "s:1,0,0", "s:1,0,0,1,", "s:0,1,0,1", "s:1,0,1,1", "s:1,-1,0,1", "s:1001,0,0,1", "s:0.5,0,0,1"} {
		if _, err := sets.ParseMeasure(name); err == nil {
			t.Errorf("the measure %q was accepted", name)
		}
	}
	for want, m := range map[string]sets.Metric{
		"required":          {},
		"needs a universe":  setstest.Metric("hamming", "0.5", 0),
		"takes no universe": setstest.Metric("dice", "0.5", 9),
		"every pair":        setstest.Metric("s:1,0,1,2", "0.5", 0),
	} {
		if err := m.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want an error with %q", m, err, want)
		}
	}
}

package editdist_test

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/simjoin/algorithms/editdist"
	"example.com/simjoin/algorithms/editdist/editdisttest"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/ratio"
)

func TestKnownDistances(t *testing.T) {
	for pair, want := range map[[2]string][3]int{
		{"kitten", "sitting"}: {3, 5, 3},
		{"ab", "ba"}:          {2, 2, 1},
		{"ca", "abc"}:         {3, 3, 3},
		{"acba", "abca"}:      {2, 2, 1},
		{"río", "rio"}:        {1, 2, 1},
	} {
		for k, measure := range editdist.Measures {
			oracle := editdisttest.Distance(measure, []rune(pair[0]), []rune(pair[1]))
			if got := editdist.Measured(measure, pair[0], pair[1], 9); got != want[k] || oracle != want[k] {
				t.Errorf("%s of %q is %d, and %d by the oracle; want %d", measure, pair, got, oracle, want[k])
			}
		}
	}
}

func TestBitParallelDistanceAcrossStripesAndLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for round := range 1500 {
		edits := []int{1, 3, 10, 40, 150}[random.IntN(5)]
		values := editdisttest.Clusters(random, 3, []string{"ab", "abcdé"}[round%2], 0, 300, edits)
		for _, measure := range editdist.Measures {
			a, b := values[0], values[1+round%2]
			want := editdisttest.Distance(measure, []rune(a), []rune(b))
			for _, limit := range []int{max(want-1, 0), want, want + 1, random.IntN(2*want + 1), 2000} {
				if got := editdist.Measured(measure, a, b, limit); min(got, limit+1) != min(want, limit+1) {
					t.Fatalf("%s of %q and %q within %d is %d, want %d", measure, a, b, limit, got, want)
				}
			}
		}
	}
}

func TestAWideLimitOnTheLongestStrings(t *testing.T) {
	middle := editdisttest.Clusters(rand.New(rand.NewPCG(1, 1)), 1, "acgt", editdist.MaxLength-2, editdist.MaxLength-2, 0)[0]
	edited := middle[:400_000] + middle[400_001:]
	if got := editdist.Measured(editdist.Levenshtein, "<"+middle+">", "("+edited+")", editdist.MaxLength/2); got != 3 {
		t.Errorf("got distance %d, want 3", got)
	}
}

func TestScoresOrderBySimilarityAndGiveBackBothColumns(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	m := editdist.Metric{Measure: editdist.Indel, Similarity: ratio.MustParse("0.000001")}
	for range 20_000 {
		// Neighbouring fractions are the hardest to tell apart.
		half := 2 + random.IntN([]int{30, editdist.MaxLength - 1}[random.IntN(2)])
		d1 := random.IntN(2*half - 1)
		d2 := max(d1-random.IntN(2), 0)
		whole1, whole2 := 2*half, 2*half-1
		s1, s2 := m.Score(d1, half, half), m.Score(d2, half-1, half)
		if got, want := cmp.Compare(s1, s2), cmp.Compare(int64(d1)*int64(whole2), int64(d2)*int64(whole1)); got != want {
			t.Fatalf("%d/%d and %d/%d compare as %d", d1, whole1, d2, whole2, got)
		}
		if distance, similarity := m.Distances(s1); distance != d1 || similarity != float64(whole1-d1)/float64(whole1) {
			t.Fatalf("%d/%d came back as distance %d and similarity %v", d1, whole1, distance, similarity)
		}
	}
}

func TestNormalizer(t *testing.T) {
	plain, noCase := editdist.Normalizer{}, editdist.Normalizer{IgnoreCase: true}
	noAccents, neither := editdist.Normalizer{IgnoreAccents: true}, editdist.Normalizer{IgnoreCase: true, IgnoreAccents: true}
	for _, c := range []struct {
		editdist.Normalizer
		text, want string
	}{
		{plain, "Ri\u0301o", "Río"},
		{plain, "Río", "Río"},
		{plain, "\u1112\u1161\u11ab ﬁ", "한 ﬁ"},
		{noCase, "@AZ[ az", "@az[ az"},
		{noCase, "RI\u0301O Straße ΟΔΟΣ", "río strasse οδοσ"},
		{noAccents, "Łódź, Ørsted, Việt", "Lodz, Orsted, Viet"},
		{noAccents, "がき कुल 한", "がき कुल 한"},
		{noAccents, "a ≠ b ∉ c", "a ≠ b ∉ c"},
		{neither, "İSTANBUL ÉCOLE", "istanbul ecole"},
		{neither, "\u0301", ""},
	} {
		if got, err := c.Append([]byte("X"), []byte(c.text)); err != nil || string(got) != "X"+c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
	for text, cause := range map[string]string{"caf\xe9": "UTF-8", strings.Repeat("x", editdist.MaxLength+1): "1000001 characters"} {
		if got, err := plain.Append([]byte("X"), []byte(text)); string(got) != "X" || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %d bytes and %v, want an error with %q", len(got), err, cause)
		}
	}
	if _, err := plain.Append(nil, []byte(strings.Repeat("é", editdist.MaxLength))); err != nil {
		t.Errorf("the limit counts bytes: %v", err)
	}
}

func TestBadMetricsAreRefused(t *testing.T) {
	for cause, m := range map[string]editdist.Metric{
		"unknown metric": {Measure: "damerau"},
		"0 or more":      {Distance: -1},
		"not both":       {Distance: 1, Similarity: ratio.MustParse("0.5")},
		"at most 1":      {Similarity: ratio.Ratio{Num: 3, Den: 2}},
	} {
		if _, err := m.Plan(editdist.Naive, &join.Input{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v, want an error with %q", m, err, cause)
		}
	}
}

func TestPlannerPicksByTheShapeOfTheInput(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	draw := func(n, shortest, longest int) (values []string) {
		for range n {
			values = append(values, editdisttest.Clusters(random, 1, "abcdefghijklmnopqrst", shortest, longest, 0)...)
		}
		return values
	}
	for _, c := range []struct {
		name     string
		sample   []string
		records  int64
		distance int
		want     string
	}{
		{"a few words", draw(100, 4, 9), 100, 2, editdist.Naive},
		{"many words", draw(2000, 4, 9), 5_000_000, 2, editdist.Subsequence},
		{"long strings", draw(2000, 90, 110), 1_000_000, 8, editdist.Splitting},
		{"words and lines", append(draw(1000, 4, 7), draw(1000, 35, 45)...), 2_000_000, 3, editdist.Mixed},
	} {
		in := &join.Input{Sample: join.ValuesOf(0, c.sample...), Left: c.records}
		if got, err := join.Choose(editdist.Metric{Distance: c.distance}, join.Auto, in); err != nil || got.Algorithm != c.want {
			t.Errorf("%s: chose %s (%s), %v; want %s", c.name, got.Algorithm, got.Detail, err, c.want)
		}
	}
}

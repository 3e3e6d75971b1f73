package minhash_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/simjoin/algorithms/minhash"
	"example.com/simjoin/algorithms/text"
)

// overlapping returns two sets whose union and intersection have the given sizes.
func overlapping(random *rand.Rand, union, shared int) (a, b []uint64) {
	all := make([]uint64, union)
	for i := range all {
		all[i] = random.Uint64()
	}
	own := (union - shared) / 2
	return all[:own+shared], all[own:]
}

// Tolerances are five standard errors, so a sound sketch would fail for about one seed in a million.
func TestEstimatesAreUnbiasedAndRecallIsAsPromised(t *testing.T) {
	const trials, similarity = 10000, 0.8
	bands, err := minhash.ChooseBands(similarity, 0.99)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	left, right := minhash.NewSketcher(bands.Bins()), minhash.NewSketcher(bands.Bins())
	variance := similarity * (1 - similarity) / float64(bands.Bins())
	for _, union := range []int{5, 10, 30, 100, 300, 2000} {
		var bias, squares, recall float64
		for range trials {
			a, b := overlapping(random, union, union*4/5)
			x, y := left.Sketch(a), right.Sketch(b)
			miss := minhash.Similarity(x, y) - similarity
			bias, squares = bias+miss/trials, squares+miss*miss/trials
			if minhash.Agreements(bands.Append(nil, x), bands.Append(nil, y)) > 0 {
				recall += 1.0 / trials
			}
		}
		t.Logf("union %d: bias %+.5f, standard error %.4f, recall %.4f", union, bias, math.Sqrt(squares), recall)
		if math.Abs(bias) > 5*math.Sqrt(variance/trials) {
			t.Errorf("union %d: bias %.5f", union, bias)
		}
		if squares > variance*(1+5*math.Sqrt(2.0/trials)) {
			t.Errorf("union %d: variance %.5f, above the %.5f of independent hashes", union, squares, variance)
		}
		if want := bands.Recall(similarity); recall < want-5*math.Sqrt(want*(1-want)/trials) {
			t.Errorf("union %d: recall %.4f, promised %.4f", union, recall, want)
		}
	}
}

func TestOrderAndRepeatsDoNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, size := range []int{1, 2, 50, 5000} {
		set, _ := overlapping(random, size, size)
		repeated := slices.Repeat(set, 1+20000/size)
		slices.Reverse(repeated)
		if !slices.Equal(minhash.NewSketcher(96).Sketch(set), minhash.NewSketcher(96).Sketch(repeated)) {
			t.Errorf("size %d: the sketches differ", size)
		}
	}
}

func TestChooseBands(t *testing.T) {
	for _, similarity := range []float64{0.01, 0.1, 0.3, 0.5, 0.8, 0.95, 1} {
		for _, recall := range []float64{0.5, 0.99, 0.9999} {
			if bands, err := minhash.ChooseBands(similarity, recall); err != nil || bands.Recall(similarity) < recall {
				t.Errorf("ChooseBands(%v, %v) = %+v, %v", similarity, recall, bands, err)
			}
		}
	}
	if bands, err := minhash.ChooseBands(0.001, 0.99); err == nil {
		t.Errorf("a threshold of 0.001 gave %+v", bands)
	}
}

func TestSupershingleRecall(t *testing.T) {
	for similarity, want := range map[float64]float64{0.8: 0.0258, 0.9: 0.4151, 0.95: 0.8786, 0.99: 0.9998} {
		if got := minhash.Supershingles.Recall(similarity); math.Abs(got-want) > 0.00005 {
			t.Errorf("recall at %v is %.5f, want %v", similarity, got, want)
		}
	}
}

func TestCompactEstimatesAreUnbiased(t *testing.T) {
	const trials, largestError = 2000, 0.05
	random := rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct{ union, shared int }{{10, 8}, {10, 4}, {1000, 500}, {1000, 950}} {
		bias := -float64(c.shared) / float64(c.union)
		for range trials {
			a, b := overlapping(random, c.union, c.shared)
			x, y := minhash.NewCompact(a), minhash.NewCompact(b)
			bias += x.Similarity(&y) / trials
		}
		if math.Abs(bias) > 5*largestError/math.Sqrt(trials) {
			t.Errorf("%+v: bias %.4f", c, bias)
		}
	}
}

func TestDistinctDoesNotFollowChainsOrDropEmptyHits(t *testing.T) {
	all, _ := overlapping(rand.New(rand.NewPCG(7, 8)), 1400, 1400)
	// Neighbours in the chain are 0.67 similar, and its ends 0.43.
	sketches := []minhash.Compact{minhash.NewCompact(all[:1000]), minhash.NewCompact(all[200:1200]), minhash.NewCompact(all[400:]), {}, {}, {}}
	got := minhash.Distinct([]int{0, 1, 2, 3, 4, 5}, func(i int) *minhash.Compact { return &sketches[i] }, 0.55, 4)
	if want := []int{0, 2, 3, 4}; !slices.Equal(got, want) {
		t.Errorf("got hits %v, want %v", got, want)
	}
}

func ExampleDistinct() {
	type page struct {
		url    string
		sketch minhash.Compact // made once, while indexing
	}
	shingler := text.NewShingler(text.Tokens{Unit: text.Words, K: 2})
	index := func(url, body string) *page {
		return &page{url, minhash.NewCompact(shingler.Append(nil, []byte(body)))}
	}
	hits := []*page{
		index("a.example/tides", "High water at the harbour is at six in the morning, and low water is just after noon."),
		index("b.example/copy", "High water at the harbour is at six in the morning, and low water is just after noon. Share!"),
		index("c.example/ferry", "The ferry leaves the harbour on the hour, whatever the tide."),
	}
	for _, hit := range minhash.Distinct(hits, func(p *page) *minhash.Compact { return &p.sketch }, 0.8, 10) {
		fmt.Println(hit.url)
	}
	// Output:
	// a.example/tides
	// c.example/ferry
}

func BenchmarkSketch(b *testing.B) {
	for _, size := range []int{1, 30, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			elements, _ := overlapping(rand.New(rand.NewPCG(1, 2)), 64*size, 64*size)
			sketcher := minhash.NewSketcher(96)
			for i := 0; b.Loop(); i++ {
				sketcher.Sketch(elements[i%64*size:][:size])
			}
		})
	}
}

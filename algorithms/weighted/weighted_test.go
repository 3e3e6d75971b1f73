package weighted

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/simjoin/algorithms/text"
)

var trials = flag.Int("trials", 4000, "seeds for each pair in TestSketchBias")

// dense returns the bag of a vector.
func dense(weights ...float64) *Bag {
	hashes := make([]uint64, len(weights))
	for i := range hashes {
		hashes[i] = text.Mix(uint64(i))
	}
	var b Bag
	b.Fill(hashes, weights)
	return &b
}

func vector(n int, weight func(i int) float64) *Bag {
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = weight(i)
	}
	return dense(weights...)
}

func sketch(t testing.TB, b *Bag, seed uint64) *Sketch {
	t.Helper()
	var s Sketch
	if err := s.Fill(b, seed); err != nil {
		t.Fatal(err)
	}
	return &s
}

func TestFillAddsUpRepeats(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var b Bag
	for _, n := range []int{0, 1, 5, 1000, 3} {
		want, hashes := map[uint64]float64{}, []uint64{}
		for range n {
			hash := text.Mix(rng.Uint64N(200))
			want[hash]++
			hashes = append(hashes, hash)
		}
		b.Fill(hashes, nil)
		if len(b.Tokens) != len(want) || b.Norm() != float64(n) {
			t.Fatalf("%d tokens of norm %v, want %d of norm %d", len(b.Tokens), b.Norm(), len(want), n)
		}
		for i, token := range b.Tokens {
			if b.Weights[i] != want[token] {
				t.Errorf("weight %v, want %v", b.Weights[i], want[token])
			}
		}
	}
}

func TestJaccard(t *testing.T) {
	if got := Jaccard(dense(1, 2, 3, 0), dense(2, 1, 3, 0.5)); got != 2.0/3 {
		t.Errorf("got %v, want 2/3", got)
	}
}

func TestScales(t *testing.T) {
	for norm, want := range map[float64]int{1: 11, 1000: 1, 2000: 0, 3999: 0, 4000: -1, 1e6: -8} {
		if got := sketch(t, dense(norm), 0).Scale; got != want {
			t.Errorf("norm %v has scale %d, want %d", norm, got, want)
		}
	}
	for norm := 1e-290; norm < 1e290; norm *= 1234.567 {
		one := sketch(t, dense(norm), 0)
		if got, ok := one.Similarity(sketch(t, dense(2*norm), 0)); !ok || math.Abs(got-0.5) > 0.16 {
			t.Errorf("norm %v and twice that: %v, %v; want about 1/2", norm, got, ok)
		}
		if _, ok := one.Similarity(sketch(t, dense(4*norm), 0)); ok {
			t.Errorf("norm %v shares a scale with four times that", norm)
		}
	}
}

func TestBadBagsAreRefused(t *testing.T) {
	for _, b := range []*Bag{dense(), dense(0), dense(2, -1), dense(math.NaN()), dense(math.Inf(1)), {Weights: []float64{1}}} {
		if new(Sketch).Fill(b, 0) == nil || Sample(make([]uint64, 4), b, 0) == nil {
			t.Errorf("weights %v were sketched", b.Weights)
		}
	}
}

var pairs = []struct {
	name string
	a, b *Bag
}{
	{"4 tokens", dense(1, 2, 3, 0), dense(2, 1, 3, 0.5)},
	{"a bag and its double", dense(500, 1500), dense(1000, 3000)},
	{"Zipf weights", vector(500, func(i int) float64 { return 9 / float64(i+1) }), vector(600, func(i int) float64 { return 9 / float64(i+2) })},
	// Every weight is far below one point, so rounding decides everything.
	{"10,000 light tokens", vector(10_000, func(i int) float64 { return 0.1 + 0.1*float64(i%3) }), vector(10_000, func(int) float64 { return 0.2 })},
}

// The mean error may exceed the claimed bias by four standard errors, which chance does once in 16,000 runs.
// With -trials 100000 -v, the standard error is at most a fifth of the claim.
func TestSketchBias(t *testing.T) {
	const claimedBias, claimedDeviation = 1.0 / 2000, 0.0354
	for _, p := range pairs {
		want, n := Jaccard(p.a, p.b), float64(*trials)
		var sum, squares float64
		for seed := range uint64(*trials) {
			got, _ := sketch(t, p.a, seed).Similarity(sketch(t, p.b, seed))
			sum, squares = sum+got-want, squares+(got-want)*(got-want)
		}
		bias, deviation := sum/n, math.Sqrt(squares/n)
		t.Logf("%s: similarity %.4f, bias %+.5f ± %.5f, deviation %.4f", p.name, want, bias, deviation/math.Sqrt(n), deviation)
		if math.Abs(bias) > claimedBias+4*deviation/math.Sqrt(n) || deviation > 1.05*claimedDeviation {
			t.Errorf("%s: bias %v, deviation %v", p.name, bias, deviation)
		}
	}
}

func TestSamplesAgreeAsOftenAsBagsAreSimilar(t *testing.T) {
	check := func(a, b *Bag) {
		n := min(200_000, 20_000_000/len(b.Tokens))
		x, y := make([]uint64, n), make([]uint64, n)
		if Sample(x, a, 7) != nil || Sample(y, b, 7) != nil {
			t.Fatal("a bag was refused")
		}
		agree := 0
		for k := range x {
			if x[k] == y[k] {
				agree++
			}
		}
		want := Jaccard(a, b)
		if got := float64(agree) / float64(n); math.Abs(got-want) > 4*math.Sqrt(want*(1-want)/float64(n)) {
			t.Errorf("%v of the samples agree, want %v", got, want)
		}
	}
	for _, p := range pairs {
		check(p.a, p.b)
	}
	check(dense(1e-200, 2e-200), dense(1e-199, 1e-199))
	check(dense(1, 0), dense(0, 1))
}

func BenchmarkSketches(b *testing.B) {
	for _, tokens := range []int{100, 1000, 10_000} {
		bag := vector(tokens, func(i int) float64 { return float64(1 + i%10) })
		b.Run(fmt.Sprint("Sketch/", tokens), func(b *testing.B) {
			for b.Loop() {
				sketch(b, bag, 0)
			}
		})
		b.Run(fmt.Sprint("Sample/", tokens), func(b *testing.B) {
			samples := make([]uint64, Bins)
			for b.Loop() {
				if err := Sample(samples, bag, 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

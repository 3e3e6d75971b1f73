package simhash_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/simjoin/algorithms/simhash"
	"example.com/simjoin/algorithms/text"
)

// Tolerances are five standard errors.
func TestEveryBitIsSetInHalfOfRandomTexts(t *testing.T) {
	const texts = 10000
	random := rand.New(rand.NewPCG(1, 2))
	shingler := text.NewShingler(text.Tokens{Unit: text.Words, K: 5})
	for _, words := range []int{6, 300} {
		var set [128]int
		for range texts {
			var prose []byte
			for range words {
				prose = fmt.Appendf(prose, "w%d ", random.IntN(5000))
			}
			fingerprint := simhash.Append(nil, shingler.AppendSet(nil, prose), 2)
			for bit := range set {
				set[bit] += int(fingerprint[bit/64] >> (bit % 64) & 1)
			}
		}
		for bit, count := range set {
			if math.Abs(float64(count)-texts/2) > 5*math.Sqrt(texts)/2 {
				t.Errorf("%d words: bit %d is set in %d of %d", words, bit, count, texts)
			}
		}
	}
}

func TestRecallIsAsPromised(t *testing.T) {
	const trials, width = 4000, 128
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct {
		similarity float64
		// sizes counts the elements of the first set alone, of both, and of the second alone. The worst case leads.
		sizes [][3]int
	}{
		{0.8, [][3]int{{0, 4, 1}, {1, 8, 1}, {0, 8, 2}, {1, 12, 2}, {2, 16, 2}, {2, 20, 3}, {5, 40, 5}, {100, 800, 100}}},
		{0.95, [][3]int{{0, 20, 1}, {0, 19, 1}, {1, 38, 1}, {0, 38, 2}, {10, 380, 10}}},
	} {
		distance := simhash.ChooseDistance(width, c.similarity, 0.9)
		want := simhash.Recall(width, distance, c.similarity)
		if want < 0.9 || simhash.Recall(width, distance-1, c.similarity) >= 0.9 {
			t.Fatalf("distance %d, with recall %v, is not the least", distance, want)
		}
		for n, size := range c.sizes {
			recall, all := 0.0, make([]uint64, size[0]+size[1]+size[2])
			for range trials {
				for i := range all {
					all[i] = random.Uint64()
				}
				a, b := slices.Sorted(slices.Values(all[:size[0]+size[1]])), slices.Sorted(slices.Values(all[size[0]:]))
				if simhash.Distance(simhash.Append(nil, a, width/64), simhash.Append(nil, b, width/64)) <= distance {
					recall += 1.0 / trials
				}
			}
			if tolerance := 5 * math.Sqrt(want*(1-want)/trials); recall < want-tolerance || n == 0 && recall > want+tolerance {
				t.Errorf("sizes %v: recall %.3f, promised %.3f", size, recall, want)
			}
		}
	}
	if got := simhash.ChooseDistance(width, 1, 0.99); got != 0 {
		t.Errorf("equal sets need distance 0, not %d", got)
	}
}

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
	distance := simhash.ChooseDistance(width, 0.8, 0.9)
	want := simhash.Recall(width, distance, 0.8)
	if want < 0.9 || simhash.Recall(width, distance-1, 0.8) >= 0.9 {
		t.Fatalf("distance %d, with recall %v, is not the least", distance, want)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, union := range []int{10, 20, 50, 100, 1000} {
		recall, all := 0.0, make([]uint64, union)
		for range trials {
			for i := range all {
				all[i] = random.Uint64()
			}
			a, b := slices.Sorted(slices.Values(all[:union*9/10])), slices.Sorted(slices.Values(all[union/10:]))
			if simhash.Distance(simhash.Append(nil, a, width/64), simhash.Append(nil, b, width/64)) <= distance {
				recall += 1.0 / trials
			}
		}
		t.Logf("union %d: recall %.3f, promised %.3f", union, recall, want)
		if recall < want-5*math.Sqrt(want*(1-want)/trials) {
			t.Errorf("union %d: recall %.3f, promised %.3f", union, recall, want)
		}
	}
}

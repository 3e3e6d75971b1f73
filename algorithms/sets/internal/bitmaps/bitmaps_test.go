package bitmaps

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// Where there is a vector kernel, it and the portable loop each take a part of most lengths.
func TestNearAgreesWithAPlainLoop(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var s Scanner
	var bitmaps []uint64
	for range 2100 {
		query, limit := rng.Uint64(), []int{-1, 0, 28, 32, 64}[rng.IntN(5)]
		var want []int
		for k, bitmap := range bitmaps {
			if bits.OnesCount64(bitmap^query) <= limit {
				want = append(want, k)
			}
		}
		if got := slices.Collect(s.Near(bitmaps, query, limit)); !slices.Equal(got, want) {
			t.Fatalf("of %d bitmaps, within %d: got %v, want %v", len(bitmaps), limit, got, want)
		}
		bitmaps = append(bitmaps, rng.Uint64())
	}
}

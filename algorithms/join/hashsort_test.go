package join_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/simjoin/algorithms/join"
)

func TestSortHashesSortsAnyRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sorter join.Sorter
	for width := range 65 {
		pairs, start := make([]join.Pair, random.IntN(3000)), random.Uint64()
		for i := range pairs {
			pairs[i] = join.Pair{Left: start + random.Uint64()>>(64-width), Right: random.Uint64N(9)}
		}
		want := slices.SortedFunc(slices.Values(pairs), func(a, b join.Pair) int { return cmp.Or(cmp.Compare(a.Left, b.Left), cmp.Compare(a.Right, b.Right)) })
		if !slices.Equal(sorter.SortHashes(pairs), want) {
			t.Errorf("hashes of %d bits are out of order", width)
		}
	}
}

package lshensemble

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"example.com/simjoin/algorithms/ratio"
)

func costOf(sizes, uppers []int) (cost float64) {
	for _, size := range sizes {
		cost += 1 - float64(size)/float64(uppers[sort.SearchInts(uppers, size)])
	}
	return cost
}

func TestPartitionsOfWorkedExamples(t *testing.T) {
	clusters := []int{3, 3, 3, 3, 4, 4, 4, 4, 99, 99, 99, 100, 100, 100}
	var even []int
	for size := range 100 {
		even = append(even, size+1)
	}
	for _, c := range []struct {
		sizes  []int
		n      int
		cost   float64
		uppers []int // nil if there is a tie
	}{
		{clusters, 1, 7.75, []int{100}}, {clusters, 2, 1.03, []int{4, 100}}, {clusters, 3, 0.03, []int{3, 4, 100}},
		{clusters, 4, 0, []int{3, 4, 99, 100}}, {clusters, 32, 0, []int{3, 4, 99, 100}},
		{even, 1, 49.5, []int{100}}, {even, 2, 36.75, nil}, {even, 3, 29.53, []int{30, 62, 100}}, {nil, 8, 0, []int{}},
	} {
		got := Partition(c.sizes, c.n)
		if cost := costOf(c.sizes, got); math.Abs(cost-c.cost) > 0.005 || c.uppers != nil && !slices.Equal(got, c.uppers) {
			t.Errorf("%d parts: got %v at cost %.3f, want %v at %v", c.n, got, cost, c.uppers, c.cost)
		}
	}
}

func TestNoPartitionIsBetter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var sizes, distinct []int
		for range 1 + random.IntN(11) {
			size := int(math.Pow(1000, random.Float64()))
			sizes = append(sizes, slices.Repeat([]int{size}, 1+random.IntN(9))...)
		}
		distinct = slices.Compact(slices.Sorted(slices.Values(sizes)))
		n := 1 + random.IntN(6)
		got := Partition(sizes, n)
		for cuts := range 1 << (len(distinct) - 1) {
			var uppers []int
			for i, size := range distinct {
				if cuts>>i&1 == 1 || i == len(distinct)-1 {
					uppers = append(uppers, size)
				}
			}
			if len(got) > n || len(uppers) <= n && costOf(sizes, uppers) < costOf(sizes, got)-1e-9 {
				t.Fatalf("%v in %d parts: got %v, and %v is better", sizes, n, got, uppers)
			}
		}
	}
}

func TestContainmentAsJaccard(t *testing.T) {
	for _, size := range []int{3, 4, 100} {
		if got := jaccard(1, size, 1); got != 1/float64(size) {
			t.Errorf("one value in a set of %d: got %v", size, got)
		}
	}
}

func TestBandsFollowTheQuery(t *testing.T) {
	if bands, rows := tune(100_000, 100, 0.5); bands != trees || rows != 1 {
		t.Errorf("a small query in large sets gets %d bands of %d", bands, rows)
	}
	if bands, rows := tune(100, 100, 1); bands > 2 || rows != depth {
		t.Errorf("a search for equal sets gets %d bands of %d", bands, rows)
	}
}

func TestPartitionsImprovePrecision(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	query := make([]uint64, 200)
	for i := range query {
		query[i] = random.Uint64()
	}
	// Even sets hold 90% of the query and odd ones 10%. One huge set spoils a single partition's bound.
	sets := [][]uint64{nil}
	for n := 1; n <= 400; n++ {
		var set []uint64
		for _, i := range random.Perm(len(query))[:180-n%2*160] {
			set = append(set, query[i])
		}
		for size := 200 + n + oneIn(n, 399)*50_000; len(set) < size; {
			set = append(set, random.Uint64())
		}
		sets = append(sets, set)
	}
	nominated := func(partitions int) (found [2]int) {
		x, err := Build(t.Context(), sets, partitions)
		if err != nil {
			t.Fatal(err)
		}
		for _, set := range x.Candidates(NewSketch(query), ratio.MustParse("0.8")) {
			found[set%2]++
		}
		return found
	}
	if one, many := nominated(1), nominated(32); one[0] < 190 || many[0] < 190 || many[1] > one[1]/4 {
		t.Errorf("of 200 matches and 200 others, 1 partition nominates %v and 32 nominate %v", one, many)
	}
}

func oneIn(n, every int) int { return 1 - min(n%every, 1) }

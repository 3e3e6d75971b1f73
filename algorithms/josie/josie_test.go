package josie

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/simjoin/algorithms/text"
)

func span(from, to int) (values []uint64) {
	for v := from; v <= to; v++ {
		values = append(values, text.Mix(uint64(v)))
	}
	return values
}

// randomSet draws values of power-law frequency. Each comes with its twins, so that some lists merge.
func randomSet(random *rand.Rand, largest, vocabulary, twins int) (values []uint64) {
	for range int(math.Pow(float64(largest), random.Float64()*random.Float64())) - random.IntN(2) {
		rank := int(math.Pow(float64(vocabulary), random.Float64()))
		values = append(values, span(8*rank, 8*rank+rank%twins)...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func build(sets [][]uint64) *Index {
	x, _ := Build(context.Background(), sets) // it fails only if the context ends
	return x
}

func bruteForce(sets [][]uint64, query []uint64, goal Goal) []Match {
	wanted := map[uint64]bool{}
	for _, value := range query {
		wanted[value] = true
	}
	var all []Match
	for set, values := range sets {
		m := Match{Set: set}
		for _, value := range values {
			m.Overlap += oneIf(wanted[value])
		}
		if m.Overlap >= max(goal.Least, 1) && (set < goal.SkipFrom || set >= goal.SkipTo) {
			all = append(all, m)
		}
	}
	for _, overlap := range goal.Rivals {
		all = append(all, Match{len(sets), overlap})
	}
	slices.SortStableFunc(all, func(a, b Match) int { return b.Overlap - a.Overlap })
	return slices.DeleteFunc(all[:min(len(all), cmp.Or(goal.Top, len(all)))], func(m Match) bool { return m.Set == len(sets) })
}

func TestAnswersAreThoseOfBruteForce(t *testing.T) {
	var s Searcher // shared, so that state left by one search would spoil the next
	var work, everything Work
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		largest, vocabulary, twins := 2<<random.IntN(11), 4<<random.IntN(16), 1+random.IntN(6)
		sets := make([][]uint64, random.IntN(3000))
		for i := range sets {
			if sets[i] = randomSet(random, largest, vocabulary, twins); i%9 == 8 {
				sets[i] = sets[random.IntN(i)]
			}
		}
		if seed%2 == 0 {
			slices.SortFunc(sets, func(a, b []uint64) int { return len(a) - len(b) })
		}
		x := build(sets)
		for range 40 {
			query := randomSet(random, 4*largest, vocabulary, twins)
			var goal Goal
			if len(sets) > 0 && random.IntN(2) == 0 {
				own := random.IntN(len(sets))
				query, goal.SkipFrom, goal.SkipTo = sets[own], own, min(own+random.IntN(4), len(sets))
			}
			if goal.Top = []int{0, 1, 3, 10, 100}[random.IntN(5)]; goal.Top == 0 || random.IntN(4) == 0 {
				goal.Least = random.IntN(len(query) + 2)
			}
			for range random.IntN(goal.Top+1) * random.IntN(2) {
				goal.Rivals = append(goal.Rivals, 1+random.IntN(len(query)+1))
			}
			want := bruteForce(sets, query, goal)
			s.Load(x, query)
			if got := s.filter(goal); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %+v: the filters give\n%v, want\n%v", seed, goal, got, want)
			}
			work = Work{work.Postings + s.Work().Postings, work.Sets + s.Work().Sets}
			if got := s.ReadAll(goal); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %+v: ReadAll gives\n%v, want\n%v", seed, goal, got, want)
			}
			everything.Postings += s.Work().Postings
			for _, m := range want[:min(len(want), 3)] {
				verified, shared := s.Verify([]int{m.Set}, Goal{}), s.Shared(m.Set, len(query))
				if !slices.Equal(verified, []Match{m}) || len(shared) != m.Overlap {
					t.Fatalf("seed %d: %+v is verified as %v, and shares %d values", seed, m, verified, len(shared))
				}
			}
			if goal.Floor = new(Floor); len(want) > 0 {
				floor := want[random.IntN(len(want))].Overlap
				goal.Floor.exchange(uint32(floor))
				low := func(m Match) bool { return m.Overlap < floor }
				if got := slices.DeleteFunc(s.filter(goal), low); !slices.Equal(got, slices.DeleteFunc(want, low)) {
					t.Fatalf("seed %d, %+v: with a floor of %d, the filters give\n%v", seed, goal, floor, got)
				}
			}
		}
	}
	if work.Sets < 100 || 4*work.Postings > 3*everything.Postings {
		t.Errorf("the searches read %+v of %d postings, so the filters were hardly tested", work, everything.Postings)
	}
}

func TestAGlanceNeverPromisesTooMuch(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	sets := make([][]uint64, 20_000)
	for i := range sets {
		sets[i] = append(randomSet(random, 2000, 10_000, 1), span(1, 3)...)
	}
	slices.SortFunc(sets, func(a, b []uint64) int { return len(a) - len(b) })
	x, promised := build(sets), 0
	var s Searcher
	for own := len(sets) - 1; own > len(sets)-12; own-- {
		goal := Goal{Top: 1 + own%3, SkipFrom: own, SkipTo: own + 1}
		s.Load(x, sets[own])
		want, least := s.ReadAll(goal), int(s.glance(goal))
		if got := s.Search(goal); least > want[goal.Top-1].Overlap || !slices.Equal(got, want) {
			t.Errorf("a glance promises %d, and the search gives %v, want %v", least, got, want)
		}
		promised += least
	}
	if promised == 0 {
		t.Error("no glance was taken")
	}
}

func TestSetsLargerThanAnyCode(t *testing.T) {
	sets := [][]uint64{span(1, 600_000), span(2, 600_000), span(1, 1)}
	var s Searcher
	s.Load(build(sets), sets[0])
	if got, want := s.filter(Goal{Least: 599_999}), []Match{{0, 600_000}, {1, 599_999}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestValuesThatCrowdTheDictionary(t *testing.T) {
	var crowd []uint64
	for i := range uint64(100) {
		crowd = append(crowd, 2*i, math.MaxUint64-2*i)
	}
	var s Searcher
	s.Load(build([][]uint64{crowd}), append([]uint64{1, 151, math.MaxUint64 - 1}, crowd...))
	if got := len(s.Shared(0, 2*len(crowd))); got != len(crowd) {
		t.Errorf("the overlap is %d, want %d", got, len(crowd))
	}
}

func TestIdenticalListsAreStoredOnce(t *testing.T) {
	sets := [][]uint64{span(1, 1000), span(501, 2000), nil}
	x := build(sets)
	if x.lists() != 3 || x.postings.Len() != 4 {
		t.Errorf("there are %d lists with %d postings, want 3 and 4", x.lists(), x.postings.Len())
	}
	values := x.Values()
	for i, set := range sets {
		if !slices.Equal(slices.Sorted(slices.Values(values(i))), slices.Sorted(slices.Values(set))) {
			t.Errorf("set %d does not come back as it went in", i)
		}
	}
}

func TestBuildingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Build(ctx, [][]uint64{span(1, 100_000)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCodesBoundWhatIsLeft(t *testing.T) {
	for left := range uint32(1 << 20) {
		if code := codeOf(left); leftOf[code] < left || code > 0 && leftOf[code-1] >= left {
			t.Fatalf("%d has code %d, which stands for %d", left, code, leftOf[code])
		}
	}
}

// BenchmarkCosts times short and long reads, for the cost model. About half the time of a short list is its look-up.
func BenchmarkCosts(b *testing.B) {
	const sets, total = 1 << 17, 1 << 23
	for _, length := range []int{2, 1024} {
		random := rand.New(rand.NewPCG(1, 1))
		all := make([][]uint64, sets)
		for value := range total / length {
			for part := range length {
				set := part*sets/length + random.IntN(sets/length)
				all[set] = append(all[set], text.Mix(uint64(value)))
			}
		}
		x := build(all)
		var s Searcher
		b.Run(fmt.Sprint("list of ", length), func(b *testing.B) {
			const lists = 64
			for b.Loop() {
				first := random.IntN(total/length - lists)
				s.Load(x, span(first, first+lists-1))
				s.begin(Goal{Least: lists + 1})
				s.readLists(s.end())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*lists), "ns/list")
		})
		for _, terms := range []int{1, 1000} {
			b.Run(fmt.Sprintf("set of %d against %d of %d lists", total/sets, terms, total/length), func(b *testing.B) {
				s.Load(x, span(1, terms))
				for b.Loop() {
					s.overlapFrom(0, x.listsOf(random.Uint32N(sets), MaxValues))
				}
			})
		}
	}
}

func Example() {
	index, _ := Build(context.Background(), [][]uint64{span(1, 4), span(1, 20_000), span(5, 9)})
	var s Searcher
	s.Load(index, span(1, 5))
	fmt.Println(s.Search(Goal{Top: 2}))
	// Output: [{1 5} {0 4}]
}

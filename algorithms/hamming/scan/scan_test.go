package scan

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

func atEveryLevel(f func(name string)) {
	defer func(was level) { active = was }(active)
	for active = range bestLevel() + 1 {
		f(Kernel())
	}
}

// load fills a table with random strings in a random order.
func load(random *rand.Rand, n, width, planes int) (t *Table, words []uint64, rows []uint32) {
	for range n * width {
		words = append(words, random.Uint64())
	}
	for _, row := range random.Perm(n) {
		rows = append(rows, uint32(row))
	}
	t = new(Table)
	t.Reset(n, planes)
	t.Fold(0, Strings{words, width}, Selection{}.And(0, 64*width))
	t.Arrange(rows)
	return t, words, rows
}

func sketchDistance(a, b []uint64, planes int) (distance int) {
	sketch := make([]uint32, planes)
	for half := range 2 * len(a) {
		sketch[half%planes] ^= uint32((a[half/2] ^ b[half/2]) >> (half % 2 * 32))
	}
	for _, plane := range sketch {
		distance += bits.OnesCount32(plane)
	}
	return distance
}

func TestEveryKernelFindsTheNearSketches(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		n, width := 1+random.IntN(70), 1+random.IntN(12)
		planes := 1 + random.IntN(2*width)
		limit := 16*planes - random.IntN(12)
		table, words, rows := load(random, n, width, planes)
		from := random.IntN(n)
		tile := Span{uint32(from), uint32(min(n, from+1+random.IntN(Lanes)))}
		at := func(position uint32) []uint64 { return words[int(rows[position])*width:][:width] }

		var spans []Span
		var want [][2]uint32
		for from := random.IntN(3); from < n; from = int(spans[len(spans)-1].To) + random.IntN(3) {
			span := Span{uint32(from), uint32(min(n, from+1+random.IntN(11)))}
			spans = append(spans, span)
			for query := span.From; query < span.To; query++ {
				for row := max(tile.From, query+1); row < tile.To; row++ {
					if sketchDistance(at(query), at(row), planes) <= limit {
						want = append(want, [2]uint32{query, row})
					}
				}
			}
		}
		atEveryLevel(func(name string) {
			var got [][2]uint32
			for _, hit := range table.Near(tile, spans, limit) {
				for query, row := range hit.Pairs(tile.From) {
					got = append(got, [2]uint32{query, row})
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%s, %d planes, limit %d, tile %v, spans %v:\n got %v\nwant %v", name, planes, limit, tile, spans, got, want)
			}
		})
	}
}

func BenchmarkNear(b *testing.B) {
	const n = 4096
	for _, planes := range []int{1, 2, 4, 8} {
		table, _, _ := load(rand.New(rand.NewPCG(5, 6)), n, 4, planes)
		atEveryLevel(func(name string) {
			b.Run(fmt.Sprintf("%s/%d planes", name, planes), func(b *testing.B) {
				for b.Loop() {
					for range table.Within(n, 3) {
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())*1000/float64(b.N)/(n*n/2), "ps/pair")
			})
		})
	}
}

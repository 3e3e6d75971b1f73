package passages

import (
	"example.com/simjoin/internal/keyset"
	"example.com/simjoin/internal/scratch"
)

// groups gathers values by key, and keeps the order within each group. It reuses its memory.
type groups[T any] struct {
	keyset.Set
	added   []keyed[T]
	numbers []uint32
	starts  []uint32
	values  []T
}

type keyed[T any] struct {
	key   uint64
	value T
}

func (g *groups[T]) put(key uint64, value T) { g.added = append(g.added, keyed[T]{key, value}) }

// build replaces the groups with what has been put since it was last called.
func (g *groups[T]) build() {
	g.Reset(len(g.added))
	g.numbers, g.values = scratch.Resize(g.numbers, len(g.added)), scratch.Resize(g.values, len(g.added))
	for i := range g.added {
		g.Prefetch(g.added[min(i+keyset.Ahead, len(g.added)-1)].key)
		g.numbers[i] = g.Add(g.added[i].key)
	}
	g.starts = scratch.Resize(g.starts, len(g.Keys)+2)
	clear(g.starts)
	for _, n := range g.numbers {
		g.starts[n+2]++
	}
	for n := 2; n < len(g.starts); n++ {
		g.starts[n] += g.starts[n-1]
	}
	for i, n := range g.numbers {
		g.values[g.starts[n+1]] = g.added[i].value
		g.starts[n+1]++
	}
	g.added = g.added[:0]
}

// group returns the values of the key with the given number.
func (g *groups[T]) group(n int) []T { return g.values[g.starts[n]:g.starts[n+1]] }

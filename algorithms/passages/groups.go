package passages

import (
	"math/bits"

	"example.com/simjoin/internal/scratch"
)

// A keySet numbers well-mixed keys from 0, in the order in which they were added. The zero value is empty.
type keySet struct {
	keys []uint64
	// A slot holds 32 bits of a key above 1 more than its number, so that a miss seldom reads keys.
	slots []uint64
}

// reset empties the set, and makes room for n keys.
func (s *keySet) reset(n int) {
	s.keys, s.slots = s.keys[:0], scratch.Resize(s.slots, 1<<bits.Len(uint(n+n/2)))
	clear(s.slots)
}

// locate returns the slot of a key, which is 0 if the key is absent.
func (s *keySet) locate(key uint64) *uint64 {
	for i, mask := key, uint64(len(s.slots)-1); ; i++ {
		if slot := &s.slots[i&mask]; *slot == 0 || (*slot^key)>>32 == 0 && s.keys[uint32(*slot)-1] == key {
			return slot
		}
	}
}

func (s *keySet) add(key uint64) uint32 {
	slot := s.locate(key)
	if *slot == 0 {
		s.keys = append(s.keys, key)
		*slot = key>>32<<32 | uint64(len(s.keys))
	}
	return uint32(*slot) - 1
}

// find returns the number of a key, or -1.
func (s *keySet) find(key uint64) int {
	if len(s.keys) == 0 {
		return -1
	}
	return int(uint32(*s.locate(key))) - 1
}

// groups gathers values by key, and keeps the order within each group. It reuses its memory.
type groups[T any] struct {
	keySet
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
	g.reset(len(g.added))
	g.numbers, g.values = scratch.Resize(g.numbers, len(g.added)), scratch.Resize(g.values, len(g.added))
	for i := range g.added {
		g.numbers[i] = g.add(g.added[i].key)
	}
	g.starts = scratch.Resize(g.starts, len(g.keys)+2)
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

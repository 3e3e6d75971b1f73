package join

import (
	"iter"

	"example.com/simjoin/internal/scratch"
)

// UnionFind keeps the connected components of the numbers from 0. The root of a component is its smallest number.
type UnionFind []uint32

// Reset makes each of n numbers a component of its own.
func (u *UnionFind) Reset(n int) {
	*u = scratch.Resize(*u, n)
	for i := range *u {
		(*u)[i] = uint32(i)
	}
}

// Root returns the root of x.
func (u UnionFind) Root(x uint32) uint32 {
	for u[x] != x {
		u[x] = u[u[x]]
		x = u[x]
	}
	return x
}

// Union connects x and y, and reports whether they were apart.
func (u UnionFind) Union(x, y uint32) bool {
	x, y = u.Root(x), u.Root(y)
	u[max(x, y)] = min(x, y)
	return x != y
}

// Components keeps the connected components of the places that it has been shown. The zero value is ready to use.
type Components struct {
	numbers map[uint64]uint32
	places  []uint64
	sets    UnionFind
}

// Union connects two places, and reports whether they were apart.
func (c *Components) Union(a, b uint64) bool {
	x, y := c.number(a), c.number(b)
	return c.sets.Union(x, y)
}

func (c *Components) number(place uint64) uint32 {
	n, ok := c.numbers[place]
	if !ok {
		if c.numbers == nil {
			c.numbers = map[uint64]uint32{}
		}
		n = uint32(len(c.places))
		c.numbers[place], c.places, c.sets = n, append(c.places, place), append(c.sets, n)
	}
	return n
}

// All yields each place, in no fixed order, with the smallest place of its component.
func (c *Components) All() iter.Seq2[uint64, uint64] {
	return func(yield func(place, first uint64) bool) {
		first := append([]uint64(nil), c.places...)
		for n, place := range c.places {
			root := c.sets.Root(uint32(n))
			first[root] = min(first[root], place)
		}
		for n, place := range c.places {
			if !yield(place, first[c.sets.Root(uint32(n))]) {
				return
			}
		}
	}
}

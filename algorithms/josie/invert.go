package josie

import (
	"context"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/scratch"
)

// A bucket is the posting lists of the values that have the same top bits.
type bucket struct {
	values []uint64 // in order
	// owners has the sets of each value in turn, in order. The last of each is marked.
	owners []uint32
	// shared counts the values that are in more than one set.
	shared int
}

const lastOwner = 1 << 31

// invert returns the buckets of the sets, in order, and the memory in which their owners lie end to end.
// It stops early once ctx has ended.
func invert(ctx context.Context, sets [][]uint64) (buckets []bucket, owners []uint32) {
	buckets, owners = scatter(sets)
	cores := runtime.GOMAXPROCS(0)
	inParallel(cores, func(core int) {
		var g grouper
		for b := core; b < len(buckets) && ctx.Err() == nil; b += cores {
			g.group(&buckets[b])
		}
	})
	return buckets, owners
}

func inParallel(n int, do func(i int)) {
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { do(i) })
	}
	running.Wait()
}

// scatter sorts each value and its set into buckets that fit the cache. They are yet to be grouped.
func scatter(sets [][]uint64) (buckets []bucket, owners []uint32) {
	const bucketValues, mostBits = 1 << 14, 11
	before := make([]uint32, len(sets)+1)
	for i, set := range sets {
		before[i+1] = before[i] + uint32(len(set))
	}
	total, cores := int(before[len(sets)]), runtime.GOMAXPROCS(0)
	width := min(bits.Len(uint(total/bucketValues)), mostBits)
	// Each core takes a run of sets, and has its own stretch of every bucket.
	first := func(core int) int { return lowerBound(before, uint32(total*core/cores)) }
	next := make([][]uint32, cores)
	inParallel(cores, func(core int) {
		counts := make([]uint32, 1<<width)
		for _, set := range sets[first(core):first(core+1)] {
			for _, value := range set {
				counts[value>>(64-width)]++
			}
		}
		next[core] = counts
	})
	values, end := make([]uint64, total), uint32(0)
	buckets, owners = make([]bucket, 1<<width), make([]uint32, total)
	for b := range buckets {
		start := end
		for _, counts := range next {
			counts[b], end = end, end+counts[b]
		}
		buckets[b] = bucket{values: values[start:end], owners: owners[start:end]}
	}
	inParallel(cores, func(core int) {
		for owner, end, next := first(core), first(core+1), next[core]; owner < end; owner++ {
			for _, value := range sets[owner] {
				at := &next[value>>(64-width)]
				values[*at], owners[*at] = value, uint32(owner)
				*at++
			}
		}
	})
	return buckets, owners
}

// A grouper turns the pairs of value and owner in a bucket into posting lists, in place.
type grouper struct {
	table         []slot
	slots, owners []uint32 // of each pair
	sorter        text.Sorter
}

type slot struct {
	value      uint64
	count, end uint32
}

func (g *grouper) group(b *bucket) {
	g.table = scratch.Resize(g.table, 1<<bits.Len(uint(len(b.values)+len(b.values)/4)))
	clear(g.table)
	g.slots, g.owners = scratch.Resize(g.slots, len(b.values)), append(g.owners[:0], b.owners...)
	distinct := b.values[:0]
	for i, value := range b.values {
		at := g.find(value)
		if g.table[at].count == 0 {
			g.table[at].value, distinct = value, append(distinct, value)
		}
		g.table[at].count++
		g.slots[i] = at
	}
	// The bucket's values agree in their top bits, and the sorter wants them spread.
	agreed := 0
	if len(distinct) > 1 {
		agreed = bits.LeadingZeros64(slices.Min(distinct) ^ slices.Max(distinct))
	}
	for i, value := range distinct {
		distinct[i] = bits.RotateLeft64(value, agreed)
	}
	clear(b.owners)
	var total uint32
	for i, rotated := range g.sorter.Set(distinct) {
		s := &g.table[g.find(bits.RotateLeft64(rotated, -agreed))]
		distinct[i], s.end, total = s.value, total, total+s.count
		b.owners[total-1] = lastOwner
		b.shared += oneIf(s.count > 1)
	}
	for i, at := range g.slots {
		b.owners[g.table[at].end] |= g.owners[i]
		g.table[at].end++
	}
	b.values = distinct
}

// find returns the slot that has the value, or else an empty one for it.
func (g *grouper) find(value uint64) uint32 {
	mask := uint32(len(g.table) - 1)
	at := uint32(value) & mask
	for g.table[at].value != value && g.table[at].count != 0 {
		at = (at + 1) & mask
	}
	return at
}

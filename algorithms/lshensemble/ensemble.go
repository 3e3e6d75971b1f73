// Package lshensemble nominates the sets that probably contain a given share of a query. It is LSH Ensemble (Zhu,
// Nargesian, Pu and Miller, VLDB 2016) as Zhu's talk outlines it.
//
// MinHash finds sets by Jaccard similarity, and a containment t of a query of size q in a set of size x is a similarity
// of t/(1 + x/q - t). So the sets are partitioned by size, and each part is searched for the similarity that its largest
// size implies. A part is an LSH forest, which lets each query choose its own number and length of bands.
//
// It can miss matches, most of all for a small query in a large set, where the similarity is tiny.
package lshensemble

import (
	"context"
	"slices"
	"sort"

	"example.com/simjoin/algorithms/minhash"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/paged"
)

// A sketch has trees*depth hashes. A tree is a sorted array of keys, each made of a few bits of depth hashes.
const trees, depth = 64, 4

// prefixBits is how many bits of a key stand for its first rows. The first row has most, since it may be used alone.
var prefixBits = [depth + 1]int{0, 16, 22, 27, 32}

// An Index holds sets of well-mixed 64-bit hashes, numbered from 0. Reading it may panic as a [paged.Array] does.
type Index struct {
	parts paged.Array[part]
	// leaves has the trees of each part in turn. A leaf is a key above the number of a set.
	leaves paged.Array[uint64]
}

type part struct{ upper, sets uint32 }

// Fields names the arrays of the index, for storing it.
func (x *Index) Fields() paged.Fields {
	return paged.Fields{"lsh_parts": &x.parts, "lsh_leaves": &x.leaves}
}

// Build indexes the sets in at most the given number of parts. Empty sets are left out. It fails only if ctx ends.
func Build(ctx context.Context, sets [][]uint64, partitions int) (*Index, error) {
	var sizes []int
	for _, set := range sets {
		if len(set) > 0 {
			sizes = append(sizes, len(set))
		}
	}
	uppers := Partition(sizes, partitions)
	members := make([][]int, len(uppers))
	for n, set := range sets {
		if p := sort.SearchInts(uppers, len(set)); len(set) > 0 {
			members[p] = append(members[p], n)
		}
	}
	parts, leaves := make([]part, len(uppers)), make([]uint64, trees*len(sizes))
	sketcher, rest := minhash.NewSketcher(trees*depth), leaves
	var sorter text.Sorter
	for p, numbers := range members {
		parts[p] = part{uint32(uppers[p]), uint32(len(numbers))}
		for i, n := range numbers {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			for tree, key := range keys(sketcher.Sketch(sets[n])) {
				rest[tree*len(numbers)+i] = key | uint64(n)
			}
		}
		for range trees {
			sorter.Set(rest[:len(numbers)])
			rest = rest[len(numbers):]
		}
	}
	return &Index{paged.Of(parts), paged.Of(leaves)}, nil
}

// A Sketch is a query's key for each tree, in the top half of a word.
type Sketch struct {
	keys [trees]uint64
	size int
}

// NewSketch sketches a query: at least one value, and no repeats.
func NewSketch(values []uint64) *Sketch {
	return &Sketch{keys(minhash.NewSketcher(trees * depth).Sketch(values)), len(values)}
}

func keys(sketch []uint64) (keys [trees]uint64) {
	for tree := range keys {
		for row, hash := range sketch[tree*depth:][:depth] {
			keys[tree] |= text.Mix(hash) >> (64 - prefixBits[row+1] + prefixBits[row]) << (64 - prefixBits[row+1])
		}
	}
	return keys
}

// Candidates returns, in order, the sets that probably contain at least the threshold's share of the query.
func (x *Index) Candidates(query *Sketch, threshold ratio.Ratio) []int {
	var found []int
	start := 0
	for _, p := range x.parts.All() {
		if threshold.Reached(int(p.upper), query.size) {
			bands, rows := tune(int(p.upper), query.size, threshold.Float())
			for tree, key := range query.keys[:bands] {
				found = x.appendAgreeing(found, start+tree*int(p.sets), int(p.sets), key, 64-prefixBits[rows])
			}
		}
		start += trees * int(p.sets)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// appendAgreeing appends the sets of a tree whose keys equal the given one in all but the ignored bits.
func (x *Index) appendAgreeing(found []int, start, size int, key uint64, ignored int) []int {
	first := sort.Search(size, func(i int) bool { return x.leaves.At(start+i)>>ignored >= key>>ignored })
	for i := start + first; i < start+size && x.leaves.At(i)>>ignored == key>>ignored; i++ {
		found = append(found, int(uint32(x.leaves.At(i))))
	}
	return found
}

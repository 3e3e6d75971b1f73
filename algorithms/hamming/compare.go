package hamming

import (
	"iter"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
)

// A batch is the values of a group, or of one bucket of it.
type batch struct {
	scan.Strings
	// left is the number of values of the first collection, which come first. All pairs are wanted if self is set.
	left int
	self bool
	// rows has the row of each value in the group. It is nil for a whole group.
	rows []uint32
}

func (m Metric) batchOf(g *join.Group) *batch {
	return &batch{Strings: m.strings(&g.Values), left: g.Left, self: g.Self}
}

func (b *batch) row(i uint32) uint32 {
	if b.rows == nil {
		return i
	}
	return b.rows[i]
}

// sides returns the values of the smaller collection, none in a self-join, and the rest. The scan takes its tiles from
// the rest, which fill them better.
func (b *batch) sides() (few, rest scan.Span) {
	left, n := uint32(b.left), uint32(b.Len())
	switch {
	case b.self:
		return scan.Span{}, scan.Span{To: n}
	case 2*left <= n:
		return scan.Span{To: left}, scan.Span{From: left, To: n}
	}
	return scan.Span{From: left, To: n}, scan.Span{To: left}
}

func (b *batch) shape() shape {
	few, rest := b.sides()
	return shape{float64(few.Len()), float64(rest.Len()), b.self}
}

// chunks yields the values in runs that stay in cache for several passes, each with the index of its first.
func (b *batch) chunks() iter.Seq2[int, scan.Strings] {
	const chunkWords, fewestRows = 2048, 64
	return func(yield func(int, scan.Strings) bool) {
		n, step := b.Len(), max(chunkWords/b.Width, fewestRows)
		for from := 0; from < n && yield(from, b.Slice(from, min(from+step, n))); from += step {
		}
	}
}

// A comparer is the part of a reducer that Naive, Splitting and Pieces share. It scans sketches, measures the pairs
// that pass, and reports those that are within the distance and owned by the pieces at hand.
type comparer struct {
	Metric
	out    *join.Matches
	claims []claim

	batch *batch
	limit int
	table scan.Table
	// order has the index in the batch of each position of the table.
	order []uint32
}

// A claim says that the pairs at hand are those owned by pieces[index].
type claim struct {
	pieces []piece
	index  int
}

// sketch starts on a batch. While each chunk is in cache, it is also shown to visit.
func (c *comparer) sketch(b *batch, f *filter, visit func(first int, chunk scan.Strings)) {
	c.batch, c.limit, c.order = b, f.Limit, scratch.Resize(c.order, b.Len())
	c.table.Reset(b.Len(), f.Planes)
	for first, chunk := range b.chunks() {
		c.table.Fold(first, chunk, f.Bits)
		visit(first, chunk)
	}
}

// compareAll compares every wanted pair of a batch. The filter must pass all that match.
func (c *comparer) compareAll(b *batch, f *filter) {
	c.sketch(b, f, func(int, scan.Strings) {})
	few, rest := b.sides()
	c.order = c.order[:0]
	for _, side := range []scan.Span{few, rest} {
		for i := side.From; i < side.To; i++ {
			c.order = append(c.order, i)
		}
	}
	c.table.Arrange(c.order)
	var queries []scan.Span
	if few.Len() > 0 {
		queries = []scan.Span{{To: uint32(few.Len())}}
	}
	c.compare(scan.Span{From: uint32(few.Len()), To: uint32(b.Len())}, queries, b.self)
}

// compare compares a bucket of the table with spans that come before it, and if asked with itself.
func (c *comparer) compare(bucket scan.Span, queries []scan.Span, itself bool) {
	n, others := bucket.Len(), 0
	for _, span := range queries {
		others += span.Len()
	}
	c.out.Comparisons += int64(n) * int64(others)
	if itself = itself && n > 1; itself {
		c.out.Comparisons += int64(n) * int64(n-1) / 2
		queries = append(queries, bucket)
	}
	for from := bucket.From; from < bucket.To; from += scan.Lanes {
		c.out.Poll()
		tile := scan.Span{From: from, To: min(from+scan.Lanes, bucket.To)}
		if itself {
			queries[len(queries)-1].To = tile.To - 1
		}
		for _, hit := range c.table.Near(tile, queries, c.limit) {
			for query, row := range hit.Pairs(from) {
				c.verify(c.order[query], c.order[row])
			}
		}
	}
}

func (c *comparer) verify(i, j uint32) {
	a, b := c.batch.At(i), c.batch.At(j)
	d := distance(a, b)
	if d > c.Distance {
		return
	}
	for _, claim := range c.claims {
		if owner(claim.pieces[:claim.index+1], a, b) != claim.index {
			return
		}
	}
	c.out.Add(int(c.batch.row(i)), int(c.batch.row(j)), uint64(d))
}

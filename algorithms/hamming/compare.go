package hamming

import (
	"slices"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/algorithms/join"
)

// A comparer is the part of a reducer that Naive, Splitting and Pieces share. It scans sketches, measures the pairs
// that pass, and reports those that are within the distance and owned by the pieces at hand.
type comparer struct {
	Metric
	planes int

	values list
	self   bool
	out    *join.Matches
	table  scan.Table
	// arranged has the row at each position of the table.
	arranged []uint32
	claims   []claim
	counting []uint32
}

// A claim says that the pairs at hand are those owned by pieces[index].
type claim struct {
	pieces []piece
	index  int
}

// A batch is some rows of a group. Across two collections, the first few are of the one and the rest of the other.
type batch struct {
	rows []uint32
	few  int
}

// begin starts on a group and returns all its rows.
func (c *comparer) begin(g *join.Group, out *join.Matches) batch {
	c.values, c.self, c.out = list{g.Words(), c.words()}, g.Self, out
	c.table.Fold(c.values.words, c.values.width, c.planes)
	n := g.Len()
	for len(c.counting) < n {
		c.counting = append(c.counting, uint32(len(c.counting)))
	}
	switch {
	case g.Self:
		return batch{rows: c.counting[:n]}
	case 2*g.Left <= n:
		return batch{c.counting[:n], g.Left}
	}
	// Tiles come from the rest, which fill them better if they are the larger side.
	return batch{slices.Concat(c.counting[g.Left:n], c.counting[:g.Left]), n - g.Left}
}

func (c *comparer) shape(b batch) shape {
	return shape{few: float64(b.few), rest: float64(len(b.rows) - b.few), self: c.self}
}

func (c *comparer) arrange(rows []uint32) {
	c.arranged = rows
	c.table.Arrange(rows)
}

// compareAll compares every wanted pair of a batch.
func (c *comparer) compareAll(b batch) {
	c.arrange(b.rows)
	var queries [2]scan.Span
	spans := queries[:0]
	if b.few > 0 {
		spans = append(spans, scan.Span{To: uint32(b.few)})
	}
	c.compare(scan.Span{From: uint32(b.few), To: uint32(len(b.rows))}, spans, c.self)
}

// compare compares a bucket with spans that come before it, and if asked with itself.
func (c *comparer) compare(bucket scan.Span, queries []scan.Span, itself bool) {
	n, others := bucket.Len(), 0
	for _, span := range queries {
		others += span.Len()
	}
	c.out.Comparisons += int64(n) * int64(others)
	if itself && n > 1 {
		c.out.Comparisons += int64(n) * int64(n-1) / 2
		queries = append(queries, bucket)
	}
	for from := bucket.From; from < bucket.To; from += scan.Lanes {
		tile := scan.Span{From: from, To: min(from+scan.Lanes, bucket.To)}
		if itself && n > 1 {
			queries[len(queries)-1].To = tile.To - 1
		}
		for _, hit := range c.table.Near(tile, queries, c.Distance) {
			for query, row := range hit.Pairs(from) {
				c.verify(c.arranged[query], c.arranged[row])
			}
		}
	}
}

func (c *comparer) verify(i, j uint32) {
	a, b := c.values.at(i), c.values.at(j)
	d := distance(a, b)
	if d > c.Distance {
		return
	}
	for _, claim := range c.claims {
		if owner(claim.pieces[:claim.index+1], a, b) != claim.index {
			return
		}
	}
	c.out.Add(int(i), int(j), uint64(d))
}

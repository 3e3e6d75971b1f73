package join

import (
	"math"
	"sort"
)

// A Grouping turns a scheme's cells into shuffle groups of bounded size.
//
// Most cells are one group, with the cell's number. A hot cell is cut as the Naive algorithm cuts its input: rows are
// hashed to buckets by their place, and a group holds one bucket, or two to be compared with each other. Every pair of
// the cell then meets in exactly one group.
type Grouping struct {
	// Groups is the number of groups, counting the unused numbers of cut cells.
	Groups int
	// Cuts are in order of cell and of group.
	Cuts []Cut
	// Across says that the pairs between two collections are wanted.
	Across bool
	// CutRows estimates the rows of the cut cells, and AddedRows the copies that cutting makes of them.
	CutRows, AddedRows float64
}

// A Cut is a hot cell. In a self-join its groups form a triangle, and across two collections a grid.
type Cut struct {
	Cell, FirstGroup int
	// Buckets is the number of buckets of each collection. The second is unused in a self-join.
	Buckets [2]int
}

// MaxGroupBytes is the size above which a cell is cut by default. A group must fit in one worker's memory several times over, and
// Flink holds all of it in its Java heap.
const MaxGroupBytes = 16 << 20

// NewGrouping finds the hot cells of a scheme by mapping the sample.
func NewGrouping(scheme Scheme, in *Input) Grouping {
	layout := scheme.Layout()
	g := Grouping{Groups: layout.Cells, Across: in.Across}
	for cell, load := range estimateLoads(scheme, in) {
		// A group holds two buckets.
		maxRows := max(in.GroupBytes()/2/load.rowBytes, 1)
		hot := load.rows > 2*maxRows
		if layout.MaxRows > 0 && load.rows > float64(layout.MaxRows) {
			hot, maxRows = true, min(maxRows, float64(layout.MaxRows))
		}
		if hot {
			g.cut(cell, load.rows, maxRows, in)
		}
	}
	return g
}

func (g *Grouping) cut(cell int, rows, maxRows float64, in *Input) {
	left, right := rows*float64(in.Left)/in.Records(), rows*float64(in.Right)/in.Records()
	c := Cut{cell, g.Groups, [2]int{int(max(math.Ceil(left/maxRows), 1)), int(max(math.Ceil(right/maxRows), 1))}}
	g.Cuts, g.CutRows = append(g.Cuts, c), g.CutRows+rows
	if g.Across {
		g.Groups += c.Buckets[0] * c.Buckets[1]
		g.AddedRows += left*float64(c.Buckets[1]-1) + right*float64(c.Buckets[0]-1)
	} else {
		g.Groups += triangle(c.Buckets[0])
		g.AddedRows += rows * float64(c.Buckets[0]-1)
	}
}

func triangle(n int) int { return n * (n + 1) / 2 }

type load struct{ rows, rowBytes float64 }

func estimateLoads(scheme Scheme, in *Input) []load {
	const enoughHops, rowOverhead = 200_000, 6
	layout := scheme.Layout()
	loads := make([]load, layout.Cells)
	mapped, hops := 0, 0
	var mapper Mapper
	for window, routes := range mapper.Routes(scheme.NewWorker(), layout.Width, &in.Sample) {
		for k, hop := range routes.Hops {
			loads[hop.Cell].rows++
			loads[hop.Cell].rowBytes += float64(rowOverhead + len(routes.Sent(k, &window.Values)))
		}
		mapped += window.Len()
		if hops += len(routes.Hops); hops > enoughHops {
			break
		}
	}
	for i := range loads {
		hits := loads[i].rows
		loads[i].rowBytes = max(loads[i].rowBytes/max(hits, 1), float64(rowOverhead+layout.Width))
		if layout.Cells == 1 && layout.MaxRows > 0 {
			loads[i].rows = max(in.Records(), hits)
			continue
		}
		// In a large input one hit stands for many rows, so allow for four standard errors of chance.
		unseen := max(1-float64(mapped)/max(in.Records(), 1), 0)
		loads[i].rows = max(hits-4*math.Sqrt(hits*unseen), 0) * in.Records() / float64(max(mapped, 1))
	}
	return loads
}

// CutsByCell returns the cut of each cell, nil for most, or nil if no cell is cut.
func (g *Grouping) CutsByCell() []*Cut {
	if len(g.Cuts) == 0 {
		return nil
	}
	cuts := make([]*Cut, g.Cuts[0].FirstGroup)
	for i, c := range g.Cuts {
		cuts[c.Cell] = &g.Cuts[i]
	}
	return cuts
}

// Spread calls visit for each group of a cut cell that a record belongs to, with its side there: 0 for left, 1 for right.
func (g *Grouping) Spread(c *Cut, collection int, place uint64, visit func(group, side int)) {
	own := CellOf(place, c.Buckets[collection])
	if !g.Across {
		for other := range c.Buckets[0] {
			if own <= other {
				visit(c.FirstGroup+triangle(other)+own, 0)
			} else {
				visit(c.FirstGroup+triangle(own)+other, 1)
			}
		}
		return
	}
	strides := [2]int{c.Buckets[1], 1}
	for other := range c.Buckets[1-collection] {
		visit(c.FirstGroup+own*strides[collection]+other*strides[1-collection], collection)
	}
}

// Describe returns the cell of a group, and whether the pairs among all of its rows are wanted.
func (g *Grouping) Describe(group int) (cell int, self bool) {
	after := sort.Search(len(g.Cuts), func(i int) bool { return g.Cuts[i].FirstGroup > group })
	if after == 0 {
		return group, !g.Across
	}
	c := g.Cuts[after-1]
	// The diagonal ends each row of the triangle.
	count := group - c.FirstGroup + 1
	return c.Cell, !g.Across && triangle(int(math.Sqrt(float64(2*count)))) == count
}

// Package sweep tests every pair of a group whose sizes allow a match, in a fraction of a nanosecond each.
//
// A measure supplies sketches: bit strings that differ in only so many bits if their rows match. Those are scanned by
// Hamming distance, and the few pairs that pass are handed back. Which kind and width of sketch is fastest depends on the
// data and on the size, so each band of sizes tries them on a few of its rows. That affects the speed, never the answer.
package sweep

import (
	"sort"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
)

// A Row is a value of a group.
type Row struct {
	Size float64
	// ID is its index in the group.
	ID int
}

// A Range is the sizes from Least to Most.
type Range struct{ Least, Most float64 }

// A Measure is what a sweep must know of the rows in hand.
type Measure interface {
	// Smallest returns the least size that can match a row of the given size. It never falls as that grows.
	Smallest(size float64) float64
	// Kinds is the number of kinds of sketch.
	Kinds() int
	// Features returns the bits that the row with the given ID flips in its sketch: each as how far along that it lies, in
	// units of 2^-32. It may use the memory of spare.
	Features(spare []uint32, kind, id int) []uint32
	// Limit returns the most bits in which the sketches of a match can differ, whatever their width.
	Limit(kind int, small, large Range) float64
	// Seconds returns about how long it takes to sketch a row of that size, and to decide a pair of them.
	Seconds(size float64) (sketch, decide float64)
	// Decide reports which of some rows, none of them larger, match a row. All are given by ID. It may overwrite the list.
	Decide(large int, smaller []int, out *join.Matches)
}

// A Sweeper holds the scratch space of one goroutine.
type Sweeper struct {
	Measure Measure

	table            scan.Table
	features, sketch []uint32
	order            []uint32    // the sketch at each position of the table
	placed           []Row       // and its row
	runs             []scan.Span // positions that are scanned with one limit
	query            [1]scan.Span
	passed           [scan.Lanes][]int
	samples          []Row
}

// A band is the rows from first on, after the smaller rows that can match them.
type band struct {
	rows  []Row
	first int
}

// bands cuts rows so that each is in about two bands.
func (s *Sweeper) bands(rows []Row, visit func(band)) {
	const growth, fewRows = 1.3, 64
	for first := 0; first < len(rows); {
		size := rows[first].Size
		// A few rows do not make a band of their own, unless the rest are far larger.
		end := max(search(rows, growth*size), min(search(rows, 4*size), first+fewRows), first+1)
		from := search(rows[:first], s.Measure.Smallest(size))
		visit(band{rows[from:end], first - from})
		first = end
	}
}

// search returns the index of the first row that is at least so large.
func search(rows []Row, size float64) int {
	return sort.Search(len(rows), func(k int) bool { return rows[k].Size >= size })
}

// Sweep reports the pairs that the group wants and whose smaller row is below the ceiling. Rows are in order of size.
func (s *Sweeper) Sweep(g *join.Group, rows []Row, ceiling float64, out *join.Matches) {
	s.bands(rows, func(b band) {
		if len(b.rows) < 2 || b.rows[0].Size >= ceiling {
			return
		}
		pairs := b.pairs()
		if !g.Self {
			pairs *= 2 * float64(g.Left) * float64(g.Len()-g.Left) / float64(g.Len()*g.Len())
		}
		// Trials must not take longer than the sketches that they choose.
		const rowsPerTrialRow = 16
		chosen := s.tune(b.rows, len(b.rows)/rowsPerTrialRow, pairs/float64(len(b.rows)))
		s.fill(b.rows, chosen.sieve)
		if g.Self {
			s.arrange(b.rows, func(int) bool { return true })
			s.join(chosen.kind, search(b.rows, ceiling), b.first, out)
			return
		}
		for _, left := range [2]bool{true, false} {
			s.arrange(b.rows, func(k int) bool { return b.rows[k].ID < g.Left == left && b.rows[k].Size < ceiling })
			smaller := len(s.placed)
			s.extend(b.rows, func(k int) bool { return b.rows[k].ID < g.Left != left && k >= b.first })
			s.join(chosen.kind, smaller, smaller, out)
		}
	})
}

// pairs counts the pairs whose larger row is in the band, including those that differ too much in size.
func (b band) pairs() float64 {
	return float64(len(b.rows)-b.first) * float64(len(b.rows)+b.first-1) / 2
}

func (s *Sweeper) fill(rows []Row, by sieve) {
	s.table.Reset(len(rows), by.planes)
	s.sketch = scratch.Resize(s.sketch, by.planes)
	for k, row := range rows {
		clear(s.sketch)
		s.features = s.Measure.Features(s.features, by.kind, row.ID)
		flip(s.sketch, s.features)
		s.table.Set(k, s.sketch)
	}
}

func flip(sketch, features []uint32) {
	for _, feature := range features {
		bit := uint64(feature) * uint64(len(sketch)) >> 27
		sketch[bit/32] ^= 1 << (bit % 32)
	}
}

// arrange puts some of the sketched rows at the start of the table.
func (s *Sweeper) arrange(rows []Row, take func(k int) bool) {
	s.order, s.placed = s.order[:0], s.placed[:0]
	s.extend(rows, take)
}

func (s *Sweeper) extend(rows []Row, take func(k int) bool) {
	for k, row := range rows {
		if take(k) {
			s.order, s.placed = append(s.order, uint32(k)), append(s.placed, row)
		}
	}
}

// join decides the pairs of a position before smaller and one from larger on.
func (s *Sweeper) join(kind, smaller, larger int, out *join.Matches) {
	out.Comparisons += s.scan(kind, smaller, larger, func(tile uint32, hits []scan.Hit) {
		out.Poll()
		for _, hit := range hits {
			for small, large := range hit.Pairs(tile) {
				// Two rows of one size, from two collections, meet both ways round.
				if s.order[small] < s.order[large] {
					s.passed[large-tile] = append(s.passed[large-tile], s.placed[small].ID)
				}
			}
		}
	}, func(tile uint32) {
		for lane, passed := range s.passed {
			if len(passed) > 0 {
				s.passed[lane] = passed[:0]
				s.Measure.Decide(s.placed[int(tile)+lane].ID, passed, out)
			}
		}
	})
}

// scan shows visit the hits of each tile of positions from larger on, among those before smaller. It counts the pairs tried.
func (s *Sweeper) scan(kind, smaller, larger int, visit func(tile uint32, hits []scan.Hit), done func(tile uint32)) (tests int64) {
	s.table.Arrange(s.order)
	s.cutRuns(smaller)
	for from := larger; from < len(s.placed); from += scan.Lanes {
		tile := scan.Span{From: uint32(from), To: uint32(min(from+scan.Lanes, len(s.placed)))}
		sizes := Range{s.placed[from].Size, s.placed[tile.To-1].Size}
		first := uint32(search(s.placed[:smaller], s.Measure.Smallest(sizes.Least)))
		last := s.order[tile.To-1]
		end := uint32(sort.Search(smaller, func(k int) bool { return s.order[k] >= last }))
		for _, r := range s.runs {
			if s.query[0] = (scan.Span{From: max(r.From, first), To: min(r.To, end)}); s.query[0].From < s.query[0].To {
				small := Range{s.placed[s.query[0].From].Size, s.placed[s.query[0].To-1].Size}
				visit(tile.From, s.table.Near(tile, s.query[:], s.limit(kind, small, sizes)))
				tests += int64(s.query[0].Len() * tile.Len())
			}
		}
		// Within the tile, a row meets only those before it.
		for own := max(tile.From, first); own < min(tile.To, end); own++ {
			tests -= int64(own - tile.From + 1)
		}
		done(tile.From)
	}
	return tests
}

// cutRuns cuts the first n positions where the size changes, since a greater difference in size allows a lower limit.
func (s *Sweeper) cutRuns(n int) {
	const fewRows, mostRuns = 256, 16
	s.runs = s.runs[:0]
	for from := 0; from < n; {
		to := min(from+max(fewRows, n/mostRuns), n)
		for to < n && s.placed[to].Size == s.placed[to-1].Size {
			to++
		}
		s.runs, from = append(s.runs, scan.Span{From: uint32(from), To: uint32(to)}), to
	}
}

// limit lets every pair pass if the measure's limit is huge, or not a number.
func (s *Sweeper) limit(kind int, small, large Range) int {
	if limit := s.Measure.Limit(kind, small, large); limit < 32*maxPlanes {
		return max(int(limit), 0)
	}
	return 32 * maxPlanes
}

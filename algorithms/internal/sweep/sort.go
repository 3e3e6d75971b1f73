package sweep

import (
	"cmp"
	"slices"

	"example.com/simjoin/internal/scratch"
)

// A Sorter puts rows in order of size, and keeps its memory from one call to the next.
type Sorter struct{ unsorted, sorted []Row }

// Sort returns the rows with IDs below n. It counts the common small sizes into place, which leaves little to compare.
func (s *Sorter) Sort(n int, sizeOf func(id int) float64) []Row {
	const counted = 127
	var starts [counted + 2]uint32
	s.unsorted, s.sorted = scratch.Resize(s.unsorted, n), scratch.Resize(s.sorted, n)
	for id := range s.unsorted {
		size := sizeOf(id)
		s.unsorted[id] = Row{size, id}
		starts[int(min(size, counted))+1]++
	}
	for k := range counted {
		starts[k+1] += starts[k]
	}
	for _, row := range s.unsorted {
		next := &starts[int(min(row.Size, counted))]
		s.sorted[*next] = row
		*next++
	}
	slices.SortFunc(s.sorted, func(a, b Row) int { return cmp.Compare(a.Size, b.Size) })
	return s.sorted
}

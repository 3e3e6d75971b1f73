package lshensemble

import "slices"

// Partition cuts the range of the sizes into at most n parts, and returns the largest size in each.
//
// A part treats all its sets as if they had its largest size u, so a set of size x is a false candidate with a chance
// of about 1 - x/u. The parts minimise the sum of that over all sets, by dynamic programming on the m distinct sizes.
// The best start of a last part never moves left as its end moves right, so a round takes O(m log m), not O(m²).
func Partition(sizes []int, n int) (uppers []int) {
	h := newHistogram(sizes)
	m := len(h.sizes)
	// After round p, least[j] is the cost of the first j sizes in p+1 parts, the last of which begins at starts[p][j].
	least, starts := make([]float64, m+1), [][]int{make([]int, m+1)}
	for j := 1; j <= m; j++ {
		least[j] = h.cost(0, j)
	}
	for p := 1; p < min(n, m); p++ {
		before, start := slices.Clone(least), make([]int, m+1)
		var fill func(firstEnd, lastEnd, firstStart, lastStart int)
		fill = func(firstEnd, lastEnd, firstStart, lastStart int) {
			if firstEnd > lastEnd {
				return
			}
			j := (firstEnd + lastEnd) / 2
			for i := firstStart; i <= min(lastStart, j-1); i++ {
				if cost := before[i] + h.cost(i, j); i == firstStart || cost < least[j] {
					least[j], start[j] = cost, i
				}
			}
			fill(firstEnd, j-1, firstStart, start[j])
			fill(j+1, lastEnd, start[j], lastStart)
		}
		fill(p+1, m, p, m-1)
		starts = append(starts, start)
	}
	for p, end := len(starts)-1, m; end > 0; p, end = p-1, starts[p][end] {
		uppers = append(uppers, h.sizes[end-1])
	}
	slices.Reverse(uppers)
	return uppers
}

// A histogram has the distinct sizes in order, and how many sets and values come before each.
type histogram struct{ sizes, sets, values []int }

func newHistogram(sizes []int) histogram {
	h := histogram{sets: []int{0}, values: []int{0}}
	for _, size := range slices.Sorted(slices.Values(sizes)) {
		if m := len(h.sizes); m == 0 || h.sizes[m-1] != size {
			h = histogram{append(h.sizes, size), append(h.sets, h.sets[m]), append(h.values, h.values[m])}
		}
		h.sets[len(h.sizes)]++
		h.values[len(h.sizes)] += size
	}
	return h
}

// cost is that of one part for the sizes from i up to j.
func (h histogram) cost(i, j int) float64 {
	return float64(h.sets[j]-h.sets[i]) - float64(h.values[j]-h.values[i])/float64(h.sizes[j-1])
}

package sets

import (
	"math"
	"sort"
)

// A band is a range of sizes. It owns the pairs whose smaller set has a size in the range, so it receives those sets,
// and the larger ones that could match them.
type band struct {
	// Floor is the least size. The range ends at the floor of the next band.
	Floor float64
	// The band has the cells from First to First+Cells-1.
	First, Cells int
}

// bands are in order of size, and the first floor is 0.
type bands []band

func (bs bands) cells() int { return bs[len(bs)-1].First + bs[len(bs)-1].Cells }

// add appends a band.
func (bs bands) add(floor float64, cells int) bands {
	if len(bs) == 0 {
		return bands{{Cells: cells}}
	}
	return append(bs, band{floor, bs.cells(), cells})
}

func (bs bands) index(size float64) int {
	return sort.Search(len(bs)-1, func(k int) bool { return bs[k+1].Floor > size })
}

// reaching returns the bands that receive a set of the given size.
func (bs bands) reaching(b bound, size float64) bands {
	return bs[bs.index(b.smallest(size)) : bs.index(size)+1]
}

// ofCell returns the band of a cell and the end of its range.
func (bs bands) ofCell(cell int) (b band, ceiling float64) {
	k := sort.Search(len(bs)-1, func(k int) bool { return bs[k+1].First > cell })
	if k == len(bs)-1 {
		return bs[k], math.Inf(1)
	}
	return bs[k], bs[k+1].Floor
}

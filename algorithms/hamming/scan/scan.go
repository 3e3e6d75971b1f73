// Package scan finds the pairs of bit strings that may be near, sixteen at a time.
//
// It works on sketches. A sketch is a string cut into 32-bit words, with the words dealt into a few planes and each
// plane's words XORed together. Folding can hide a difference but never make one, so two strings are at least as far
// apart as their sketches. With a plane for every word the sketch is the string itself.
package scan

import (
	"iter"
	"math/bits"
	"slices"
)

const (
	// Lanes is the most rows that a tile can have.
	Lanes = 16
	// Burst is the number of queries that are compared with a tile in one step.
	Burst = 4
)

// A Span is the positions From to To-1 of a [Table].
type Span struct{ From, To uint32 }

// Len returns the number of positions.
func (s Span) Len() int { return int(s.To - s.From) }

// A Hit is the near pairs of one step.
type Hit struct {
	// mask has bit Lanes*i+j set if position query+i is near row j of the tile.
	mask uint64
	// query is the first position of the step, and end is where its span ends.
	query, end uint32
}

// Pairs yields the positions of each query and tile row, given where the tile starts.
func (h Hit) Pairs(tile uint32) iter.Seq2[uint32, uint32] {
	return func(yield func(query, row uint32) bool) {
		for mask := h.mask; mask != 0; mask &= mask - 1 {
			bit := uint32(bits.TrailingZeros64(mask))
			if !yield(h.query+bit/Lanes, tile+bit%Lanes) {
				return
			}
		}
	}
}

// A Table holds sketches in a chosen order. The zero value is empty, and keeps its memory from one use to the next.
type Table struct {
	planes   int
	sketches []uint32 // one after another, as Fold made them
	columns  []uint32 // as arranged, a plane after a plane
	stride   int      // from one plane of columns to the next
	hits     []Hit
	scratch  []uint64
}

// Resize returns a slice of n elements of any value, in the memory of s if that is enough.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Fold sketches strings of width words each. They are numbered from 0, and have no position until they are arranged.
func (t *Table) Fold(words []uint64, width, planes int) {
	t.planes = planes
	t.sketches = Resize(t.sketches, len(words)/width*planes)
	t.scratch = Resize(t.scratch, planes*Lanes)
	if planes == 1 && width == 1 {
		for i, word := range words {
			t.sketches[i] = uint32(word ^ word>>32)
		}
		return
	}
	clear(t.sketches)
	for row := range len(words) / width {
		sketch, plane := t.sketches[row*planes:][:planes], 0
		for _, word := range words[row*width:][:width] {
			for range 2 {
				sketch[plane] ^= uint32(word)
				word >>= 32
				if plane++; plane == planes {
					plane = 0
				}
			}
		}
	}
}

// Arrange puts string rows[i] at position i.
func (t *Table) Arrange(rows []uint32) {
	// The kernels read a whole tile past the end. An odd number of cache lines keeps the planes in different cache sets.
	t.stride = ((len(rows)/Lanes + 2) | 1) * Lanes
	t.columns = Resize(t.columns, t.stride*t.planes)
	t.hits = Resize(t.hits, len(rows)+1)
	const chunk = 512 // rows whose sketches stay in cache from one plane to the next
	for from := 0; from < len(rows); from += chunk {
		rows := rows[from:min(from+chunk, len(rows))]
		for plane := range t.planes {
			gather(t.columns[plane*t.stride+from:], t.sketches[plane:], rows, t.planes)
		}
	}
}

func gather(dst, src, rows []uint32, step int) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[int(row)*step]
	}
}

// Near compares a tile of at most [Lanes] rows with the queries, which are arranged spans that are not empty and do not
// overlap. It returns every pair within the limit whose query comes before its row, and may add others if the limit is
// above 254. The result is valid until the next call.
func (t *Table) Near(tile Span, queries []Span, limit int) []Hit {
	if len(queries) == 0 {
		return nil
	}
	const everyQuery = 1 | 1<<Lanes | 1<<(2*Lanes) | 1<<(3*Lanes)
	lanes := (uint64(1)<<tile.Len() - 1) * everyQuery
	hits, kept := t.hits[:t.near(int(tile.From), queries, limit)], 0
	for _, hit := range hits {
		hit.mask &= lanes & (1<<(min(hit.end-hit.query, Burst)*Lanes) - 1)
		hit.mask &= afterQuery[min(max(int(hit.query)-int(tile.From)+Burst, 0), Lanes+Burst)]
		hits[kept] = hit
		if hit.mask != 0 {
			kept++
		}
	}
	return hits[:kept]
}

// afterQuery[Burst+k] masks the rows that come after their query, in a step that starts k positions into the tile.
var afterQuery = func() (masks [Lanes + Burst + 1]uint64) {
	for k := range masks {
		for bit := range Burst * Lanes {
			if bit%Lanes > k-Burst+bit/Lanes {
				masks[k] |= 1 << bit
			}
		}
	}
	return masks
}()

// Count returns the number of pairs within the limit among the first n positions.
func (t *Table) Count(n, limit int) (pairs int) {
	for from := 0; from < n; from += Lanes {
		tile := Span{uint32(from), uint32(min(from+Lanes, n))}
		for _, hit := range t.Near(tile, []Span{{0, tile.To}}, limit) {
			pairs += bits.OnesCount64(hit.mask)
		}
	}
	return pairs
}

// Package scan finds the pairs of bit strings that may be near, sixteen at a time.
//
// It works on sketches. To sketch some bits of a string, the 32-bit words that hold them are dealt into a few planes,
// and each plane's words are XORed together. That can hide a difference but never make one, so two strings are at
// least as far apart as their sketches.
package scan

import (
	"iter"
	"math/bits"

	"example.com/simjoin/internal/scratch"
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

// Len returns the number of pairs.
func (h Hit) Len() int { return bits.OnesCount64(h.mask) }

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
	planes int
	// Both hold a plane after a plane: sketches by number, and columns as arranged.
	sketches, columns []uint32
	stride            int
	hits              []Hit
	scratch           []uint64
}

// Reset makes room for n sketches, which are numbered from 0 and have no position until they are arranged.
func (t *Table) Reset(n, planes int) {
	// The kernels read a whole tile past the end. An odd number of cache lines keeps the planes in different cache sets.
	t.planes, t.stride = planes, ((n/Lanes+2)|1)*Lanes
	t.sketches, t.columns = scratch.Resize(t.sketches, t.stride*planes), scratch.Resize(t.columns, t.stride*planes)
	t.hits, t.scratch = scratch.Resize(t.hits, n+1), scratch.Resize(t.scratch, planes*(Lanes+Burst))
}

// Fold sketches the selected bits of some strings, under the numbers from first on. It passes over them once for each
// field, so give it no more at a time than stay in cache.
func (t *Table) Fold(first int, strings Strings, selection Selection) {
	n := strings.Len()
	plane := func(half int) []uint32 { return t.sketches[half%t.planes*t.stride+first:][:n] }
	for half := range t.planes {
		clear(plane(half))
	}
	for i, field := range selection {
		if words := strings.Words[field.Word:]; t.planes == 1 {
			foldWhole(plane(0), words, strings.Width, field.Mask)
		} else {
			foldHalves(plane(2*i), plane(2*i+1), words, strings.Width, field.Mask)
		}
	}
}

func foldWhole(dst []uint32, words []uint64, step int, mask uint64) {
	for i := range dst {
		word := words[i*step] & mask
		dst[i] ^= uint32(word ^ word>>32)
	}
}

func foldHalves(low, high []uint32, words []uint64, step int, mask uint64) {
	for i := range high[:len(low)] {
		word := words[i*step] & mask
		low[i] ^= uint32(word)
		high[i] ^= uint32(word >> 32)
	}
}

// Set gives sketch i its planes.
func (t *Table) Set(i int, planes []uint32) {
	for plane, word := range planes {
		t.sketches[plane*t.stride+i] = word
	}
}

// Arrange puts sketch order[i] at position i.
func (t *Table) Arrange(order []uint32) {
	for plane := range t.planes {
		dst, src := t.columns[plane*t.stride:][:len(order)], t.sketches[plane*t.stride:]
		for i, number := range order {
			dst[i] = src[number]
		}
	}
}

// Near compares a tile of at most [Lanes] rows with the queries, which are arranged spans that are not empty and do not
// overlap. It returns every pair within the limit whose query comes before its row.
// The result is valid until the next call.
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

// Within yields the tiles of the first n positions, by their starts, with their hits among those positions.
func (t *Table) Within(n, limit int) iter.Seq2[uint32, Hit] {
	return func(yield func(uint32, Hit) bool) {
		for from := 0; from < n; from += Lanes {
			tile := Span{uint32(from), uint32(min(from+Lanes, n))}
			for _, hit := range t.Near(tile, []Span{{0, tile.To}}, limit) {
				if !yield(tile.From, hit) {
					return
				}
			}
		}
	}
}

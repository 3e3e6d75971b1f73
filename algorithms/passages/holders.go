package passages

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
)

// A Layout says how a search is cut into parts. It affects the speed, and never the result.
type Layout struct {
	// Cells is the number of parts that anchors are hashed to, and Shards the number that sources are.
	Cells, Shards int
	// Places that differ only in their low Neighbours bits share a shard. Neighbours often share text, and an excerpt
	// that matches several then travels once.
	Neighbours uint
	// Place is the size of a place.
	Place blocks.Uint
}

// Cell returns the cell of an anchor's key.
func (l Layout) Cell(key uint64) int { return int((key >> 32) * uint64(l.Cells) >> 32) }

// Shard returns the shard of a source.
func (l Layout) Shard(place uint64) int { return join.CellOf(place>>l.Neighbours, l.Shards) }

// An occurrence is an anchor without its key. In a row, it is a place, 4 bytes for the start and 2 for the length.
type occurrence struct {
	place uint64
	Span
}

func (l Layout) occurrenceBytes() int { return int(l.Place) + 6 }

func (l Layout) putOccurrence(row []byte, o occurrence) {
	row = l.Place.Put(row, o.place)
	binary.LittleEndian.PutUint32(row, o.Start)
	binary.LittleEndian.PutUint16(row[4:], uint16(o.Len()))
}

func (l Layout) occurrenceAt(row []byte) occurrence {
	start := binary.LittleEndian.Uint32(row[l.Place:])
	return occurrence{l.Place.Get(row), Span{start, start + uint32(binary.LittleEndian.Uint16(row[l.Place+4:]))}}
}

// AnchorBytes is the size of a row of [Layout.ScatterAnchors].
func (l Layout) AnchorBytes() int { return 8 + l.occurrenceBytes() }

// ScatterAnchors sends the anchors of a document to their cells.
func (l Layout) ScatterAnchors(to *blocks.Scatter, place uint64, anchors []Anchor) {
	for _, a := range anchors {
		row := to.Row(l.Cell(a.Key), l.AnchorBytes())
		binary.LittleEndian.PutUint64(row, a.Key)
		l.putOccurrence(row[8:], occurrence{place, a.Span})
	}
}

// A Crowd is a window, or a short run, that more sources hold than the rule allows.
type Crowd struct {
	Key, Earliest uint64
	// Short runs that are so common say nothing about copying, so they do not count even against the earliest.
	Short bool
}

// Holders knows which sources hold each anchor of one cell.
type Holders struct {
	Rule
	Layout

	anchors groups[occurrence]
}

// Load takes the blocks that [Layout.ScatterAnchors] made for a cell, in place of those of the cell before.
func (h *Holders) Load(cell [][]byte) {
	for _, block := range cell {
		for rows := block[1:]; len(rows) > 0; rows = rows[h.AnchorBytes():] {
			h.anchors.put(binary.LittleEndian.Uint64(rows), h.occurrenceAt(rows[8:]))
		}
	}
	h.anchors.build()
}

// sorted yields the keys that occur at least so often, each with its occurrences in order of place.
func (h *Holders) sorted(least int) iter.Seq2[uint64, []occurrence] {
	return func(yield func(uint64, []occurrence) bool) {
		for n, key := range h.anchors.Keys {
			if group := h.anchors.group(n); len(group) >= least {
				slices.SortFunc(group, func(a, b occurrence) int { return cmp.Compare(a.place, b.place) })
				if !yield(key, group) {
					return
				}
			}
		}
	}
}

// crowd reports whether sorted occurrences are in too many documents.
func (h *Holders) crowd(key uint64, group []occurrence) (Crowd, bool) {
	holders := 1
	for i := 1; i < len(group) && holders <= h.MaxSources; i++ {
		if group[i].place != group[i-1].place {
			holders++
		}
	}
	return Crowd{key, group[0].place, group[0].Len() < h.MinWords}, holders > h.MaxSources
}

// Common returns the keys that are crowded, or that one document repeats too often.
func (h *Holders) Common() (keys []uint64) {
	for key, group := range h.sorted(min(h.MaxSources, MaxRepeats) + 1) {
		_, common := h.crowd(key, group)
		for i := MaxRepeats; i < len(group) && !common; i++ {
			common = group[i].place == group[i-MaxRepeats].place
		}
		if common {
			keys = append(keys, key)
		}
	}
	return keys
}

// Route serves a search within one collection. For each anchor it sends a route to the shard of the anchor's own document,
// which names the shards where earlier documents hold it. It returns the crowds.
func (h *Holders) Route(to *blocks.Scatter) (crowds []Crowd) {
	var earlier []byte // the shards, 4 bytes each
	listed := make([]uint64, h.Shards)
	var turn uint64
	for key, group := range h.sorted(2) {
		crowd, crowded := h.crowd(key, group)
		if crowded {
			crowds = append(crowds, crowd)
		}
		earlier, turn = earlier[:0], turn+1
		for i, o := range group {
			if i > 0 && o.place != group[i-1].place && (!crowded || !crowd.Short && len(earlier) == 0) {
				if shard := h.Shard(group[i-1].place); listed[shard] != turn {
					earlier, listed[shard] = binary.LittleEndian.AppendUint32(earlier, uint32(shard)), turn
				}
			}
			if crowded || len(earlier) > 0 {
				h.putRoute(to, h.Shard(o.place), o, crowded, earlier)
			}
		}
	}
	return crowds
}

// A route is an occurrence, a byte that is 1 if it is crowded, and a list of shards after its length.
func (l Layout) putRoute(to *blocks.Scatter, shard int, o occurrence, crowded bool, shards []byte) {
	row := to.Row(shard, l.occurrenceBytes()+1+blocks.SizedLen(len(shards)))
	l.putOccurrence(row, o)
	row = row[l.occurrenceBytes():]
	if row[0] = 0; crowded {
		row[0] = 1
	}
	blocks.PutSized(row[1:], shards)
}

func (l Layout) cutRoute(rows []byte) (o occurrence, crowded bool, shards, rest []byte) {
	shards, rest = blocks.CutSized(rows[l.occurrenceBytes()+1:])
	return l.occurrenceAt(rows), rows[l.occurrenceBytes()] == 1, shards, rest
}

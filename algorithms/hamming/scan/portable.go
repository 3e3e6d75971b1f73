package scan

import "math/bits"

// nearPortable is what every kernel does. It compares the sixteen positions from tile on with each span of queries,
// rounded up to whole steps, writes the steps that have a near pair to t.hits, and counts them.
func (t *Table) nearPortable(tile int, queries []Span, limit int) (hits int) {
	words := (t.planes + 1) / 2
	for w := range words {
		for lane := range Lanes {
			t.scratch[w*Lanes+lane] = t.word(w, tile+lane)
		}
	}
	last := (*[Lanes]uint64)(t.scratch[(words-1)*Lanes:])
	for _, span := range queries {
		for query := span.From; query < span.To; query += Burst {
			var mask uint64
			for i := range Burst {
				var sums [Lanes]int32
				for w := range words - 1 {
					addDistances(&sums, (*[Lanes]uint64)(t.scratch[w*Lanes:]), t.word(w, int(query)+i))
				}
				mask |= within(&sums, last, t.word(words-1, int(query)+i), int32(limit)) << (Lanes * i)
			}
			if mask != 0 {
				t.hits[hits] = Hit{mask, query, span.To}
				hits++
			}
		}
	}
	return hits
}

// word joins two planes of a sketch, since counting 64 bits takes no longer than counting 32.
func (t *Table) word(w, position int) uint64 {
	at := 2*w*t.stride + position
	if 2*w+1 == t.planes {
		return uint64(t.columns[at])
	}
	return uint64(t.columns[at]) | uint64(t.columns[at+t.stride])<<32
}

func addDistances(sums *[Lanes]int32, tile *[Lanes]uint64, query uint64) {
	for lane := range tile {
		sums[lane] += int32(bits.OnesCount64(tile[lane] ^ query))
	}
}

func within(sums *[Lanes]int32, tile *[Lanes]uint64, query uint64, limit int32) (mask uint64) {
	for lane := range tile {
		if sums[lane]+int32(bits.OnesCount64(tile[lane]^query)) <= limit {
			mask |= 1 << lane
		}
	}
	return mask
}

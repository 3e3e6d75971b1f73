package scan

import "math/bits"

// nearPortable is what every kernel does. It compares the sixteen positions from tile on with each span of queries,
// rounded up to whole steps, writes the steps that have a near pair to t.hits, and counts them.
func (t *Table) nearPortable(tile int, queries []Span, limit int) (hits int) {
	words := (t.planes + 1) / 2
	rows, step := t.scratch[:Lanes*words], t.scratch[Lanes*words:][:Burst*words]
	for w := range words {
		for lane := range Lanes {
			rows[lane*words+w] = t.word(w, tile+lane)
		}
	}
	for _, span := range queries {
		for query := span.From; query < span.To; query += Burst {
			for i := range step {
				step[i] = t.word(i/Burst, int(query)+i%Burst)
			}
			var mask uint64
			if words == 1 {
				mask = stepOfWords((*[Lanes]uint64)(rows), (*[Burst]uint64)(step), limit)
			} else {
				mask = stepOfRows(rows, step, limit)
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

func stepOfWords(rows *[Lanes]uint64, step *[Burst]uint64, limit int) (mask uint64) {
	for lane, row := range rows {
		a, b := bits.OnesCount64(row^step[0]), bits.OnesCount64(row^step[1])
		c, d := bits.OnesCount64(row^step[2]), bits.OnesCount64(row^step[3])
		if min(a, b, c, d) <= limit {
			mask |= within(a, b, c, d, limit) << lane
		}
	}
	return mask
}

func stepOfRows(rows, step []uint64, limit int) (mask uint64) {
	for lane := range Lanes {
		var a, b, c, d int
		for rest := step; len(rest) >= Burst; rest, rows = rest[Burst:], rows[1:] {
			a, b = a+bits.OnesCount64(rows[0]^rest[0]), b+bits.OnesCount64(rows[0]^rest[1])
			c, d = c+bits.OnesCount64(rows[0]^rest[2]), d+bits.OnesCount64(rows[0]^rest[3])
		}
		if min(a, b, c, d) <= limit {
			mask |= within(a, b, c, d, limit) << lane
		}
	}
	return mask
}

// within returns the bits of a step's mask for the first lane, given its distances.
func within(a, b, c, d, limit int) uint64 {
	near := func(distance int) uint64 { return uint64(distance-limit-1) >> 63 }
	return near(a) | near(b)<<Lanes | near(c)<<(2*Lanes) | near(d)<<(3*Lanes)
}

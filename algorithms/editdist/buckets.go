package editdist

import "math/bits"

// An entry is one key of one row. The high half of the key is a hash.
type entry struct {
	key uint64
	row int32
	// detail is for the algorithm's own use.
	detail int32
}

// buckets groups entries by the top bits of their keys. A bucket keeps its entries in order, and may mix several keys.
type buckets struct {
	entries []entry
	starts  []int32
	shift   uint
	seen    []uint64
}

// fill sorts entries into about as many buckets.
func (b *buckets) fill(entries []entry) {
	size := max(bits.Len(uint(len(entries))), 1)
	shift := uint(64-size) & 63
	starts, sorted := resize(b.starts, 1<<size+2), resize(b.entries, len(entries))
	clear(starts)
	for i := range entries {
		starts[entries[i].key>>shift+2]++
	}
	var total int32
	for i, count := range starts {
		total += count
		starts[i] = total
	}
	for _, e := range entries {
		next := &starts[e.key>>shift+1]
		sorted[*next] = e
		*next++
	}
	b.entries, b.starts, b.shift = sorted, starts, shift
}

// bounds returns the range of the bucket that holds a key.
func (b *buckets) bounds(key uint64) (from, to int) {
	bucket := key >> (b.shift & 63)
	return int(b.starts[bucket]), int(b.starts[bucket+1])
}

// dropLoners removes, in place, most of the entries whose hash no other entry has. A bit map fits a faster cache than
// buckets do, and neither of its loops has a branch to guess.
func (b *buckets) dropLoners(entries []entry) []entry {
	const slotsPerEntry, slotsPerWord = 8, 32
	size := min(bits.Len(uint(slotsPerEntry*len(entries)|slotsPerWord)), 32)
	shift := uint(64-size) & 63
	// The low half of a word marks the slots seen once, and the high half those seen again.
	seen := resize(b.seen, 1<<size/slotsPerWord)
	clear(seen)
	for i := range entries {
		slot := entries[i].key >> shift
		word, bit := &seen[slot/slotsPerWord], uint64(1)<<(slot%slotsPerWord)
		*word |= (*word&bit)<<slotsPerWord | bit
	}
	kept := 0
	for _, e := range entries {
		slot := e.key >> shift
		entries[kept] = e
		kept += int(seen[slot/slotsPerWord] >> (slotsPerWord + slot%slotsPerWord) & 1)
	}
	b.seen = seen
	return entries[:kept]
}

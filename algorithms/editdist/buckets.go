package editdist

import (
	"math/bits"

	"example.com/simjoin/internal/scratch"
)

// buckets groups entries, which are words with a hash in their high bits and whatever identifies them below it.
// A bucket keeps its entries in order, and may mix several hashes.
type buckets struct {
	entries []uint64
	starts  []int32
	shift   uint
	seen    []uint8
}

// fill sorts entries, which have so many bits below the hash, into about as many buckets as entries.
func (b *buckets) fill(entries []uint64, belowHash uint) {
	shift := max(uint(bits.LeadingZeros64(uint64(len(entries))|1)), belowHash) & 63
	size := 64 - shift
	starts, sorted := scratch.Resize(b.starts, 1<<size+2), scratch.Resize(b.entries, len(entries))
	clear(starts)
	for _, e := range entries {
		starts[e>>shift+2]++
	}
	var total int32
	for i, count := range starts {
		total += count
		starts[i] = total
	}
	for _, e := range entries {
		next := &starts[e>>shift+1]
		sorted[*next] = e
		*next++
	}
	b.entries, b.starts, b.shift = sorted, starts, shift
}

// bounds returns the range of the bucket that holds a hash.
func (b *buckets) bounds(hash uint64) (from, to int) {
	bucket := hash >> (b.shift & 63)
	return int(b.starts[bucket]), int(b.starts[bucket+1])
}

// dropLoners removes, in place, most of the entries whose hash no other entry has. That is quicker than putting them into
// buckets, since neither loop has a branch to guess.
func (b *buckets) dropLoners(entries []uint64, belowHash uint) []uint64 {
	const slotsPerEntry = 6
	shift := max(uint(bits.LeadingZeros64(uint64(slotsPerEntry*len(entries))|1)), belowHash) & 63
	// A slot's lowest bit is set by its first entry, and the next bit by its second.
	seen := scratch.Resize(b.seen, 1<<(64-shift))
	clear(seen)
	for _, e := range entries {
		seen[e>>shift] = seen[e>>shift]<<1 | 1
	}
	kept := 0
	for _, e := range entries {
		entries[kept] = e
		kept += int(seen[e>>shift] >> 1 & 1)
	}
	b.seen = seen
	return entries[:kept]
}

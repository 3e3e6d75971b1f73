package dedup

import (
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/join"
)

// A Linker connects the documents that share a key. Each is linked to the first that had the key, as a star, so a key
// that n documents share costs n links and not n². The zero value is ready, for one goroutine.
//
// It sees only 32 bits of a key, and the caller sorts keys into cells by the others. A chance link merely joins two
// components, which changes no removal.
type Linker struct {
	links  []join.Pair
	sorter join.Sorter
	slots  []keySlot
	shift  uint
}

type keySlot struct {
	place uint64
	key   uint32
	used  bool
}

// StartCell forgets the keys so far, though not the links, and makes room for that many more.
func (l *Linker) StartCell(keys int) {
	width := bits.Len(uint(keys)) + 1
	l.slots, l.shift = append(l.slots[:0], make([]keySlot, 1<<width)...), uint(max(32-width, 0))
}

// Add notes that the document at a place has a key.
func (l *Linker) Add(key uint32, place uint64) {
	for at := int(key >> l.shift); ; at = (at + 1) & (len(l.slots) - 1) {
		switch slot := &l.slots[at]; {
		case !slot.used:
			*slot = keySlot{place, key, true}
			return
		case slot.key == key:
			l.links = append(l.links, join.Pair{Left: min(slot.place, place), Right: max(slot.place, place)})
			return
		}
	}
}

// Held returns how many links there are to take, counting repeats.
func (l *Linker) Held() int { return len(l.links) }

// Take returns the distinct links since the last call, valid until the next Add. Near-duplicates share many keys, so the
// more cells pass between calls, the more repeats are dropped.
func (l *Linker) Take() []join.Pair {
	links := slices.Compact(l.sorter.Sort(l.links))
	l.links = links[:0]
	return links
}

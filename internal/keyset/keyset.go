// Package keyset numbers 64-bit hashes, several times faster than a map.
package keyset

import (
	"math/bits"

	"example.com/simjoin/internal/prefetch"
	"example.com/simjoin/internal/scratch"
)

// A Set numbers well-mixed keys from 0, in the order in which they were added. The zero value is empty.
type Set struct {
	// Keys is by number, and is only to be read.
	Keys []uint64
	// A slot holds 32 bits of a key above 1 more than its number, so that a miss seldom reads Keys.
	slots []uint64
}

// Reset empties the set, and makes room for n keys.
func (s *Set) Reset(n int) {
	s.Keys, s.slots = s.Keys[:0], scratch.Resize(s.slots, 1<<bits.Len(uint(n+n/2)))
	clear(s.slots)
}

// Grow makes room for n more keys.
func (s *Set) Grow(n int) {
	if n += len(s.Keys); n+n/2 >= len(s.slots) {
		keys := s.Keys
		s.Reset(n)
		for _, key := range keys {
			s.Add(key)
		}
	}
}

// locate returns the slot of a key, which is 0 if the key is absent.
func (s *Set) locate(key uint64) *uint64 {
	for i, mask := key, uint64(len(s.slots)-1); ; i++ {
		if slot := &s.slots[i&mask]; *slot == 0 || (*slot^key)>>32 == 0 && s.Keys[uint32(*slot)-1] == key {
			return slot
		}
	}
}

// Add returns the number of a key. If that is new, there must be room for it.
func (s *Set) Add(key uint64) uint32 {
	slot := s.locate(key)
	if *slot == 0 {
		s.Keys = append(s.Keys, key)
		*slot = key>>32<<32 | uint64(len(s.Keys))
	}
	return uint32(*slot) - 1
}

// Find returns the number of a key, or -1.
func (s *Set) Find(key uint64) int {
	if len(s.Keys) == 0 {
		return -1
	}
	return int(uint32(*s.locate(key))) - 1
}

// Ahead is how many keys before its use a key is best prefetched.
const Ahead = 16

// Prefetch hints that a key will soon be added or sought, in a set that has room.
func (s *Set) Prefetch(key uint64) { prefetch.Slice(s.slots[key&uint64(len(s.slots)-1):][:1]) }

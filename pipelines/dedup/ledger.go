package dedup

import (
	"encoding/binary"
	"iter"
)

// A ledger is a block with an entry for each of some records: its place and the size of its text.
type ledger struct {
	block []byte
	last  uint64
}

// unreadable is the size of a record that was rejected.
const unreadable = -1

func (l *ledger) add(place uint64, size int64) {
	l.block, l.last = binary.AppendVarint(binary.AppendVarint(l.block, int64(place-l.last)), size), place
}

func ledgerEntries(block []byte) iter.Seq2[uint64, int64] {
	return func(yield func(place uint64, size int64) bool) {
		for place := uint64(0); len(block) > 0; {
			step, n := binary.Varint(block)
			size, m := binary.Varint(block[n:])
			if place, block = place+uint64(step), block[n+m:]; !yield(place, size) {
				return
			}
		}
	}
}

package editdist

import (
	"iter"
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
)

// A keyMaker makes the keys of Subsequence for the rows of one group.
//
// Keys of different lengths never meet, so it sorts the rows by length and hands out one length of key at a time. That
// divides a reducer's working set by about six for free, and makes its loops predictable.
type keyMaker struct {
	aligner
	deletionTable
	// origins follows the sorted rows, and firstRows has the first of each length.
	origins   []origin
	firstRows [maxShortLength + 3]int32

	// An entry is the hash of a key, then its sorted row, then the number of its deletion.
	deletionBits, belowHash uint
	// pending has the entries of keys that are so many symbols shorter than the rows in hand.
	pending [][]uint64

	spareData, lowBytes []byte
	spareRows           []span
}

// An origin is where a row stands in its group, and the route by which it came.
type origin struct{ row, route int32 }

// open loads a group, and returns the most keys that its rows of any one length have.
func (m *keyMaker) open(g *join.Group) (mostKeys int) {
	m.load(&g.Values, routeBytes)
	first := &m.firstRows
	clear(first[:])
	for _, s := range m.rows {
		first[s.length+2]++
	}
	// Each length gets a stretch of its own, followed by room for a fixed-size copy to run over.
	var next [maxShortLength + 1]int32
	var keys [maxShortLength + 1]int
	end := int32(padding)
	for length := range int32(len(next)) {
		if count := first[length+2]; count > 0 {
			m.routesOf(length)
			next[length], end = end, end+count*length+padding
		}
		first[length+2] += first[length+1]
	}
	shift, header := m.shift&3, uint32(0)
	data, rows := scratch.Resize(m.spareData, int(end)<<shift), scratch.Resize(m.spareRows, len(m.rows))
	m.origins = scratch.Resize(m.origins, len(m.rows))
	for row, s := range m.rows {
		place, number := first[s.length+1], g.Data[header]
		rows[place], m.origins[place] = span{next[s.length], s.length}, origin{int32(row), int32(number)}
		appendShort(data[:next[s.length]<<shift], m.data[s.start<<shift:(s.start+s.length)<<shift])
		first[s.length+1]++
		next[s.length] += s.length
		keys[s.length] += m.routes[s.length][number].size()
		header = g.Ends[row]
	}
	m.data, m.spareData, m.rows, m.spareRows = data, m.data, rows, m.rows

	m.deletionBits = uint(bits.Len(uint(len(m.all))))
	m.belowHash = m.deletionBits + uint(bits.Len(uint(len(rows))))
	return slices.Max(keys[:])
}

func (m *keyMaker) rowOf(entry uint64) int {
	return int(entry & (1<<(m.belowHash&63) - 1) >> (m.deletionBits & 63))
}

func (m *keyMaker) deletionOf(entry uint64) *deletion {
	return &m.all[entry&(1<<(m.deletionBits&63)-1)]
}

// keysByLength yields the entries of each length of key, or of them the share that belongs to one of several rounds.
// The caller may overwrite them.
func (m *keyMaker) keysByLength(round, rounds uint64) iter.Seq[[]uint64] {
	return func(yield func([]uint64) bool) {
		text, most := m.oneBytePerSymbol(), len(m.pending)-1
		for length := range int32(maxShortLength + 1 + most) {
			if length <= maxShortLength && m.firstRows[length] < m.firstRows[length+1] {
				m.makeKeys(text, length, round, rounds)
			}
			complete := m.pending[most]
			copy(m.pending[1:], m.pending)
			m.pending[0] = complete[:0]
			if len(complete) > 0 && !yield(complete) {
				return
			}
		}
	}
}

// oneBytePerSymbol returns the symbols, and of wide ones the low bytes, which are enough for a hash.
func (m *keyMaker) oneBytePerSymbol() []byte {
	if m.shift == 0 {
		return m.data
	}
	m.lowBytes = scratch.Resize(m.lowBytes, len(m.data)>>m.shift)
	for i := range m.lowBytes {
		m.lowBytes[i] = m.data[i<<m.shift]
	}
	return m.lowBytes
}

// makeKeys adds the keys of the rows of one length to those pending.
func (m *keyMaker) makeKeys(text []byte, length int32, round, rounds uint64) {
	var hash stepHash
	routes, hashMask := m.routes[length], ^uint64(0)<<m.belowHash
	for row := m.firstRows[length]; row < m.firstRows[length+1]; row++ {
		hash.reset(text[m.rows[row].start:][:length])
		r := &routes[m.origins[row].route]
		for count, entries := range m.pending {
			from, to, first := r.starts[count], r.starts[count+1], len(entries)
			if from == to {
				continue
			}
			if need := first + int(to-from); need > cap(entries) {
				entries = append(make([]uint64, 0, 4*need), entries...)
			}
			entries = entries[:first+int(to-from)]
			hash.write(entries[first:], m.all[from:to], count, hashMask, uint64(row)<<(m.deletionBits&63)|uint64(from))
			if rounds > 1 {
				kept := slices.DeleteFunc(entries[first:], func(e uint64) bool { return e>>m.belowHash%rounds != round })
				entries = entries[:first+len(kept)]
			}
			m.pending[count] = entries
		}
	}
}

// A stepHash gives the hash of a string less a few symbols, in as many steps.
//
// A hash is a polynomial in multiplier, whose coefficients are the symbols. Deleting one divides all later terms by
// multiplier. So with prefix[p] the hash of the first p symbols and steps[p] = prefix[p] - prefix[p+1]*inverse, the hash of
// a key is a polynomial in inverse, whose coefficients are the steps at its deletions and lastly the hash of the string.
type stepHash struct {
	steps [maxShortLength]uint64
	whole uint64
}

// inverse times multiplier is 1, modulo 2^64.
const inverse = 0xf1de83e19937733d

var powers = func() (powers [maxShortLength]uint64) {
	for p, power := 0, uint64(multiplier); p < len(powers); p, power = p+1, power*multiplier {
		powers[p] = power
	}
	return powers
}()

// reset takes a new string. Inlined, its loop would be short of registers.
//
//go:noinline
func (h *stepHash) reset(text []byte) {
	var prefix uint64
	steps, powers := h.steps[:len(text)], powers[:len(text)]
	for p, symbol := range text {
		longer := prefix + uint64(symbol)*powers[p]
		steps[p], prefix = prefix-longer*inverse, longer
	}
	h.whole = prefix
}

func (h *stepHash) step(position uint8) uint64 { return h.steps[position%maxShortLength] }

// write makes an entry for each deletion, all of count symbols. Below the hash, they are numbered from id.
func (h *stepHash) write(entries []uint64, deletions []deletion, count int, hashMask, id uint64) {
	entries = entries[:len(deletions)]
	switch last := h.whole * inverse; count {
	case 0:
		entries[0] = h.whole&hashMask | id
	case 1:
		for k := range deletions {
			entries[k] = (last+h.step(deletions[k].at[0]))&hashMask | (id + uint64(k))
		}
	default:
		for k := range deletions {
			at, hash := &deletions[k].at, last
			for n := count - 1; n > 1; n-- {
				hash = (hash + h.step(at[n])) * inverse
			}
			entries[k] = ((hash+h.step(at[1]))*inverse+h.step(at[0]))&hashMask | (id + uint64(k))
		}
	}
}

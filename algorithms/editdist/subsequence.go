package editdist

import (
	"encoding/gob"
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(subsequence{}) }

// subsequence keys a string on all that remains of it after up to d deletions. Two strings within d edits share such a
// key, because a replacement or a swap costs one deletion on each side. The owner is the script that [aligner] picks.
//
// A word of 14 letters has 106 keys at distance 2, too many to shuffle. So a key's cell is decided by a window of a
// few of its symbols. The string is sent once for each set of its positions that can fill the window, about ten times,
// and the reducer makes the keys.
type subsequence struct {
	Metric Metric
	// MaxLength is the longest string taken, at most maxShortLength.
	MaxLength int
	Window    window
	Cells     int
	// MaxEntries bounds the keys that a reducer holds at once.
	MaxEntries int
}

// routeBytes is the size of a payload's header, the number of its route among those of its length.
const routeBytes = 1

func (s subsequence) Layout() join.Layout { return s.Metric.layout(s.Cells) }

func (s subsequence) NewWorker() join.Worker { return s.newWorker() }

func (s subsequence) newWorker() *subsequenceWorker {
	return &subsequenceWorker{aligner: newAligner(s.Metric.Measure), deletionTable: deletionTable{scheme: s}}
}

// batchSize is the number of candidates whose strings stay in the fastest cache.
const batchSize = 128

type subsequenceWorker struct {
	aligner
	deletionTable
	lowBytes  []byte
	rowRoutes []*route
	// An entry is the hash of a key, then its row, then the number of its deletion.
	entries                 []uint64
	deletionBits, belowHash uint
	buckets                 buckets
	candidates              [batchSize][2]uint64
	spans                   [batchSize][2]span
	touched                 byte
}

func (w *subsequenceWorker) Map(values *join.Values, out *join.Routes) {
	w.load(values, 0)
	for i, s := range w.rows {
		if int(s.length) > w.scheme.MaxLength {
			continue
		}
		value := values.At(i)
		for number, r := range w.routesOf(s.length) {
			var key uint64
			for rest := r.window; rest != 0; rest &= rest - 1 {
				key = (key + uint64(w.point(int(s.start)+bits.TrailingZeros64(rest)))) * multiplier
			}
			out.Add(i, join.CellOf(key, w.scheme.Cells))
			out.Payloads.Data = append(out.Payloads.Data, byte(number))
			out.Payloads.Append(value)
		}
	}
}

func (w *subsequenceWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	keys := w.open(g)
	// A group with too many keys is taken in rounds, each with its share of the hashes.
	rounds := 1 << bits.Len(uint(max(keys-1, 0)/w.scheme.MaxEntries))
	for round := range rounds {
		entries := w.makeKeys(keys/rounds, uint64(round), uint64(rounds))
		shared := w.buckets.dropLoners(entries, w.belowHash)
		w.buckets.fill(shared, w.belowHash)
		out.Keys += int64(len(entries) - len(shared))
		w.compare(g, out)
	}
}

// open loads a group, and returns the number of its keys.
func (w *subsequenceWorker) open(g *join.Group) (keys int) {
	w.load(&g.Values, routeBytes)
	w.rowRoutes = resize(w.rowRoutes, len(w.rows))
	var header uint32
	for row, s := range w.rows {
		r := &w.routesOf(s.length)[g.Data[header]]
		w.rowRoutes[row], header = r, g.Ends[row]
		keys += int(r.to - r.from)
	}
	w.deletionBits = uint(bits.Len(uint(len(w.all))))
	w.belowHash = w.deletionBits + uint(bits.Len(uint(len(w.rows))))
	return keys
}

// inverse times multiplier is 1, modulo 2^64.
const inverse = 0xf1de83e19937733d

// makeKeys returns the entries of one round, of which there are about as many as expected.
//
// A hash is a polynomial in multiplier, whose terms are the symbols. Deleting one divides all later terms by multiplier.
// So with prefix[p] the hash of the first p symbols and steps[p] = prefix[p] - prefix[p+1]*inverse, the hash of a key is
// a polynomial in inverse, whose terms are the steps at its deletions and lastly the hash of the string. A deletion at the
// very end changes nothing, which lets all keys have equally many terms.
func (w *subsequenceWorker) makeKeys(expected int, round, rounds uint64) []uint64 {
	var steps [256]uint64
	terms := max(w.scheme.Metric.deletions(w.scheme.MaxLength), 1)
	entries, hashMask := resize(w.entries, expected)[:0], ^uint64(0)<<w.belowHash
	text := w.oneBytePerSymbol()
	for row, s := range w.rows {
		whole := fillSteps(&steps, text[s.start:s.start+s.length])
		r, first := w.rowRoutes[row], len(entries)
		deletions, id := w.all[r.from:r.to], uint64(row)<<w.deletionBits|uint64(r.from)
		entries = slices.Grow(entries, len(deletions))[:first+len(deletions)]
		hashKeys(entries[first:], deletions, &steps, whole, terms, hashMask, id)
		if rounds > 1 {
			kept := slices.DeleteFunc(entries[first:], func(e uint64) bool { return e>>w.belowHash%rounds != round })
			entries = entries[:first+len(kept)]
		}
	}
	w.entries = entries
	return entries
}

// oneBytePerSymbol returns the symbols, and of wide ones the low bytes, which are enough for a hash.
func (w *subsequenceWorker) oneBytePerSymbol() []byte {
	if w.shift == 0 {
		return w.data
	}
	w.lowBytes = resize(w.lowBytes, len(w.data)>>w.shift)
	for i := range w.lowBytes {
		w.lowBytes[i] = w.data[i<<w.shift]
	}
	return w.lowBytes
}

var powers = func() (powers [256]uint64) {
	for p, power := 0, uint64(multiplier); p < len(powers); p, power = p+1, power*multiplier {
		powers[p] = power
	}
	return powers
}()

// fillSteps returns the hash of a string. Inlined, its loop would be short of registers.
//
//go:noinline
func fillSteps(steps *[256]uint64, text []byte) (whole uint64) {
	for p, symbol := range text {
		longer := whole + (uint64(symbol)+1)*powers[uint8(p)]
		steps[uint8(p)], whole = whole-longer*inverse, longer
	}
	steps[uint8(len(text))] = whole - whole*inverse
	return whole
}

// hashKeys makes the entries of one row, which are numbered from id.
func hashKeys(entries []uint64, deletions []deletion, steps *[256]uint64, whole uint64, terms int, hashMask, id uint64) {
	entries = entries[:len(deletions)]
	switch whole *= inverse; terms {
	case 1:
		for k := range deletions {
			entries[k] = (whole+steps[deletions[k].at[0]])&hashMask | (id + uint64(k))
		}
	default:
		for k := range deletions {
			at, hash := &deletions[k].at, whole
			for term := terms - 1; term > 1; term-- {
				hash = (hash + steps[at[term]]) * inverse
			}
			entries[k] = ((hash+steps[at[1]])*inverse+steps[at[0]])&hashMask | (id + uint64(k))
		}
	}
}

func (w *subsequenceWorker) rowOf(entry uint64) int {
	return int(entry & (1<<(w.belowHash&63) - 1) >> (w.deletionBits & 63))
}

func (w *subsequenceWorker) deletionOf(entry uint64) *deletion {
	return &w.all[entry&(1<<(w.deletionBits&63)-1)]
}

// compare tests the entries of each bucket against each other by their gaps, and aligns the few pairs that pass.
func (w *subsequenceWorker) compare(g *join.Group, out *join.Matches) {
	entries, n := w.buckets.entries, 0
	hashMask := ^uint64(0) << w.belowHash
	for start, end := 0, 0; start < len(entries); start = end {
		_, end = w.buckets.bounds(entries[start])
		out.Keys++
		lefts, rights := end-1, start
		if !g.Self {
			for rights < end && w.rowOf(entries[rights]) < g.Left {
				rights++
			}
			lefts = rights
		}
		for i := start; i < lefts; i++ {
			a, others := entries[i], entries[max(i+1, rights):end]
			d := w.deletionOf(a)
			unshared, spare := ^d.shared, int(d.spare)
			out.Comparisons += int64(len(others))
			for _, b := range others {
				if n >= len(w.candidates) {
					w.align(w.candidates[:], out)
					n = 0
				}
				w.candidates[n] = [2]uint64{a, b}
				// The bits of a different hash count against the spare edits too, which saves a branch.
				if bits.OnesCount64(w.deletionOf(b).gaps&unshared|(a^b)&hashMask) <= spare {
					n++
				}
			}
		}
	}
	w.align(w.candidates[:n], out)
}

// align reports the candidates that are their pair's owner. Only one pair of entries in one cell can be, whatever hashes
// collide. A record is never paired with itself, since equal strings are owned by the deletion of nothing.
func (w *subsequenceWorker) align(candidates [][2]uint64, out *join.Matches) {
	metric := &w.scheme.Metric
	// A loop with no branch to guess waits for all its cache misses at once.
	for k, c := range candidates {
		s, t := w.rows[w.rowOf(c[0])], w.rows[w.rowOf(c[1])]
		w.spans[k] = [2]span{s, t}
		w.touched |= w.data[s.start<<(w.shift&3)] | w.data[t.start<<(w.shift&3)]
	}
	for k, c := range candidates {
		s, t := w.spans[k][0], w.spans[k][1]
		limit := metric.limit(int(min(s.length, t.length)), int(max(s.length, t.length)))
		if distance, ok := w.owns(s, t, script{w.deletionOf(c[0]).positions, w.deletionOf(c[1]).positions}, limit); ok {
			out.Add(w.rowOf(c[0]), w.rowOf(c[1]), metric.Score(distance, int(s.length), int(t.length)))
		}
	}
}

package editdist

import (
	"encoding/gob"
	"math/bits"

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

func (s subsequence) NewWorker() join.Worker {
	return &subsequenceWorker{aligner: newAligner(s.Metric.Measure), deletionTable: deletionTable{scheme: s}}
}

type subsequenceWorker struct {
	aligner
	deletionTable
	payload    []byte
	entries    []entry
	buckets    buckets
	candidates [1024][2]int32
}

func (w *subsequenceWorker) Map(values *join.Values, out *join.Routes) {
	w.load(values, 0)
	for i, s := range w.rows {
		if int(s.length) > w.scheme.MaxLength {
			continue
		}
		w.payload = append(append(w.payload[:0], 0), values.At(i)...)
		for number, r := range w.routesOf(s.length) {
			var key uint64
			for rest := r.window; rest != 0; rest &= rest - 1 {
				key = (key + uint64(w.point(int(s.start)+bits.TrailingZeros64(rest)))) * multiplier
			}
			w.payload[0] = byte(number)
			out.AddAs(i, join.CellOf(key, w.scheme.Cells), w.payload)
		}
	}
}

func (w *subsequenceWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	w.load(&g.Values, routeBytes)
	keys := 0
	for row := range w.rows {
		r := w.routeOf(g, row)
		keys += int(r.to - r.from)
	}
	// A group with too many keys is taken in rounds, each with a range of hashes.
	roundBits := bits.Len(uint(max(keys-1, 0) / w.scheme.MaxEntries))
	for round := range uint64(1) << roundBits {
		entries := w.makeKeys(g, roundBits, round)
		shared := w.buckets.dropLoners(entries)
		w.buckets.fill(shared)
		out.Keys += int64(len(entries) - len(shared))
		w.compare(g, out)
	}
}

func (w *subsequenceWorker) routeOf(g *join.Group, row int) route {
	return w.routesOf(w.rows[row].length)[g.At(row)[0]]
}

// makeKeys returns the keys whose hashes begin with the given bits. An entry has the next 32 bits of the hash, then the
// gaps, and the deletion as its detail.
func (w *subsequenceWorker) makeKeys(g *join.Group, roundBits int, round uint64) []entry {
	// Hashes are polynomials. steps[p] is what the hash of the suffix at p gains when its first symbol is deleted.
	var steps [maxShortLength]uint64
	entries, n := w.entries[:cap(w.entries)], 0
	roundMask := uint64(1)<<roundBits - 1
	for row, s := range w.rows {
		var whole uint64
		for p := int(s.length) - 1; p >= 0; p-- {
			longer := (whole + uint64(w.at(int(s.start)+p)) + 1) * multiplier
			steps[p%maxShortLength], whole = whole-longer, longer
		}
		r := w.routeOf(g, row)
		if need := n + int(r.to-r.from); need > len(entries) {
			entries = append(entries, make([]entry, need)...)
		}
		for k := r.from; k < r.to; k++ {
			d := &w.all[k]
			hash := whole + steps[d.at[0]%maxShortLength]*d.weights[0] + steps[d.at[1]%maxShortLength]*d.weights[1]
			for more := 2; more < int(d.count); more++ {
				hash += steps[d.at[more]%maxShortLength] * d.weights[more]
			}
			hash = bits.RotateLeft64(hash, roundBits)
			entries[n] = entry{hash>>32<<32 | uint64(d.gaps), int32(row), k}
			if hash&roundMask == round {
				n++
			}
		}
	}
	w.entries = entries
	return entries[:n]
}

// compare tests the entries of each bucket against each other by their gaps, and aligns the few pairs that pass.
func (w *subsequenceWorker) compare(g *join.Group, out *join.Matches) {
	entries, n := w.buckets.entries, 0
	for start := 0; start < len(entries); {
		_, end := w.buckets.bounds(entries[start].key)
		out.Keys++
		lefts, rights := end-1, start
		if !g.Self {
			for rights < end && int(entries[rights].row) < g.Left {
				rights++
			}
			lefts = rights
		}
		for i := start; i < lefts; i++ {
			// The bits of a different hash count against the spare edits too.
			d := &w.all[entries[i].detail]
			hash, unshared, spare := entries[i].key>>32<<32, ^uint64(d.shared), int(d.spare)
			first := max(i+1, rights)
			out.Comparisons += int64(end - first)
			for j := first; j < end; j++ {
				if n >= len(w.candidates) {
					w.align(w.candidates[:], out)
					n = 0
				}
				w.candidates[n] = [2]int32{int32(i), int32(j)}
				if bits.OnesCount64((entries[j].key^hash)&unshared) <= spare {
					n++
				}
			}
		}
		start = end
	}
	w.align(w.candidates[:n], out)
}

// align reports the candidates that are their pair's owner. Only one pair of entries in one cell can be, whatever hashes
// collide. A record is never paired with itself, since equal strings are owned by the deletion of nothing.
func (w *subsequenceWorker) align(candidates [][2]int32, out *join.Matches) {
	metric := &w.scheme.Metric
	for _, c := range candidates {
		a, b := &w.buckets.entries[c[0]], &w.buckets.entries[c[1]]
		s, t := w.rows[a.row], w.rows[b.row]
		limit := metric.limit(int(min(s.length, t.length)), int(max(s.length, t.length)))
		if distance, ok := w.owns(s, t, script{w.all[a.detail].positions, w.all[b.detail].positions}, limit); ok {
			out.Add(int(a.row), int(b.row), metric.Score(distance, int(s.length), int(t.length)))
		}
	}
}

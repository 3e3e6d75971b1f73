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
	// MaxEntries bounds, roughly, the keys that a reducer holds at once.
	MaxEntries int
}

// routeBytes is the size of a payload's header, the number of its route among those of its length.
const routeBytes = 1

func (s subsequence) Layout() join.Layout { return s.Metric.layout(s.Cells) }

func (s subsequence) NewWorker() join.Worker { return s.newWorker() }

func (s subsequence) newWorker() *subsequenceWorker {
	return &subsequenceWorker{keyMaker: keyMaker{
		aligner:       newAligner(s.Metric.Measure),
		deletionTable: deletionTable{scheme: s},
		pending:       make([][]uint64, min(s.Metric.deletions(s.MaxLength), maxShortEdits)+1),
	}}
}

type subsequenceWorker struct {
	keyMaker
	buckets    buckets
	candidates [256][2]uint64
}

func (w *subsequenceWorker) Map(values *join.Values, out *join.Routes) {
	w.load(values, 0)
	for i, s := range w.rows {
		if int(s.length) > w.scheme.MaxLength {
			continue
		}
		value := values.At(i)
		routes := w.routesOf(s.length)
		for number := range routes {
			var key uint64
			for rest := routes[number].window; rest != 0; rest &= rest - 1 {
				key = (key + uint64(w.point(int(s.start)+bits.TrailingZeros64(rest)))) * multiplier
			}
			out.Add(i, join.CellOf(key, w.scheme.Cells))
			out.Payloads.Data = appendShort(append(out.Payloads.Data, byte(number)), value)
			out.Payloads.Close()
		}
	}
}

func (w *subsequenceWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	// A group with too many keys is taken in rounds, each with its share of the hashes.
	rounds := uint64(1) << bits.Len(uint(w.open(g)/w.scheme.MaxEntries))
	for round := range rounds {
		for entries := range w.keysByLength(round, rounds) {
			out.Poll()
			shared := w.buckets.dropLoners(entries, w.belowHash)
			w.buckets.fill(shared, w.belowHash)
			out.Keys += int64(len(entries) - len(shared))
			w.compare(g, out)
		}
	}
}

func (w *subsequenceWorker) groupRowOf(entry uint64) int { return int(w.origins[w.rowOf(entry)].row) }

// leftsFirst moves the entries of left rows to the front, and counts them.
func (w *subsequenceWorker) leftsFirst(g *join.Group, entries []uint64) (lefts int) {
	for k, e := range entries {
		if w.groupRowOf(e) < g.Left {
			entries[lefts], entries[k] = e, entries[lefts]
			lefts++
		}
	}
	return lefts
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
			rights += w.leftsFirst(g, entries[start:end])
			lefts = rights
		}
		for i := start; i < lefts; i++ {
			a, others := entries[i], entries[max(i+1, rights):end]
			d := w.deletionOf(a)
			unshared, spare := ^d.shared, int(d.spare)
			if out.Comparisons += int64(len(others)); len(others) > 1000 {
				out.Poll()
			}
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
	for _, c := range candidates {
		s, t := w.rows[w.rowOf(c[0])], w.rows[w.rowOf(c[1])]
		limit := metric.limit(int(min(s.length, t.length)), int(max(s.length, t.length)))
		if distance, ok := w.owns(s, t, script{w.deletionOf(c[0]).positions, w.deletionOf(c[1]).positions}, limit); ok {
			out.Add(w.groupRowOf(c[0]), w.groupRowOf(c[1]), metric.Score(distance, int(s.length), int(t.length)))
		}
	}
}

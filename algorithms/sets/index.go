package sets

import (
	"math/bits"
	"slices"
	"sort"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
)

// The reducer of the prefix join takes its rows in order of size. Each looks up the tokens of its prefix in an index of
// the smaller rows, and then enters the index itself, with the shorter prefix that suffices for the smaller set of a
// pair. The index only nominates: whether a pair matches, and which cell owns it, is read from the two sets.

// An entry is a token in the prefix of a row.
type entry struct {
	tag uint32 // some bits of the token's hash; the top ones choose its list
	row uint32
	// rest is the share of the row's size that lies in this token and those after it, rounded up.
	rest float32
}

// A list is the entries from start to end-1, in order of row. Tokens may share a list.
type list struct{ start, end uint32 }

type index struct {
	probes  []entry // of all rows, in order
	lists   []list
	entries []entry
	// entryBitmaps repeats the bitmap of each entry's row, so that a list's are side by side.
	entryBitmaps []uint64
	met          []uint32 // for each row, one more than the last row that it was nominated with
	found        []uint32
}

func (w *prefixWorker) Reduce(cell int, g *join.Group, out *join.Matches) {
	if g.Len() < 2 {
		return
	}
	band, ceiling := w.scheme.Bands.ofCell(cell)
	w.load(g)
	w.collectProbes(band, cell)
	w.met = append(w.met[:0], make([]uint32, len(w.all))...)

	// Between two collections, each has lists of its own and looks in the other's.
	sides := uint32(count(!g.Self))
	shift := 32 - bits.Len(uint(len(w.probes)/2))
	listOf := func(e entry, other uint32) *list {
		side := uint32(count(w.all[e.row].id >= g.Left)) ^ other
		return &w.lists[e.tag>>shift<<sides|side&sides]
	}
	enters := func(e entry) bool {
		size := w.outlines[e.row].size
		return size < ceiling && float64(e.rest)*size >= w.need(size, size)
	}
	w.lists = append(w.lists[:0], make([]list, 1<<(32-shift)<<sides)...)
	for _, e := range w.probes {
		if enters(e) {
			listOf(e, 0).end++
		}
	}
	out.Keys += w.placeLists()

	for rest := w.probes; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].row == rest[0].row {
			n++
		}
		out.Poll()
		w.found = w.found[:0]
		sieve := w.sieve(int(rest[0].row))
		for _, e := range rest[:n] {
			if l := listOf(e, 1); l.start < l.end {
				out.Comparisons += w.nominate(e, l, &sieve)
			}
		}
		w.report(&w.all[rest[0].row], &sieve, band, cell, out)
		for _, e := range rest[:n] {
			if !enters(e) {
				break
			}
			l := listOf(e, 0)
			w.entries[l.end], w.entryBitmaps[l.end] = e, sieve.bitmap
			l.end++
		}
		rest = rest[n:]
	}
}

// collectProbes lists the tokens of each row's prefix that the cell holds.
func (w *prefixWorker) collectProbes(b band, cell int) {
	const roundUp = 1e-6
	// Millions of entries would be copied many times over if the list grew as it filled.
	expected := 0
	for k := range w.all {
		expected += w.all[k].prefix(w.needAsLarger(w.all[k].size, b.Floor))
	}
	w.probes = slices.Grow(w.probes[:0], expected/b.Cells+len(w.all))
	for k := range w.all {
		x := &w.all[k]
		need, rest, share := w.needAsLarger(x.size, b.Floor), x.size, 1/x.size
		add := func(code uint64) {
			if b.cellOf(code) == cell {
				w.probes = append(w.probes, entry{uint32(hashToken(code) >> 16), uint32(k), float32(rest*share + roundUp)})
			}
		}
		for i, code := range x.codes[:x.prefix(need)] {
			add(code)
			rest -= x.weight(i)
		}
		if need <= 0 {
			add(phantom)
		}
	}
}

// placeLists turns the lengths held in the lists' ends into room for their entries. It counts the lists that have some.
func (w *prefixWorker) placeLists() (used int64) {
	total := uint32(0)
	for k, l := range w.lists {
		w.lists[k] = list{total, total}
		total += l.end
		used += int64(count(l.end > 0))
	}
	w.entries = scratch.Resize(w.entries, int(total))
	w.entryBitmaps = scratch.Resize(w.entryBitmaps, int(total))
	return used
}

// nominate adds to w.found the rows of a list that pass the filters with the row of a probe. It counts those it tried.
func (w *prefixWorker) nominate(probe entry, l *list, s *sieve) int64 {
	outlines, size := w.outlines, w.outlines[probe.row].size
	base := w.need(0, size)
	fits := func(e entry) bool { return (float64(e.rest)-w.perSmall)*outlines[e.row].size >= base }
	// An entry with too little after it for this row has too little for the larger rows to come.
	for l.start < l.end && !fits(w.entries[l.start]) {
		l.start++
	}
	entries := w.entries[l.start:l.end]
	if largest := (float64(probe.rest)*size - base) / w.perSmall; largest < size {
		entries = entries[:sort.Search(len(entries), func(k int) bool { return outlines[entries[k].row].size > largest })]
	}
	if len(entries) == 0 {
		return 0
	}
	limit := s.limit(outlines[entries[0].row].size, outlines[entries[len(entries)-1].row].size)
	for k := range w.scanner.Near(w.entryBitmaps[l.start:][:len(entries)], s.bitmap, limit) {
		if e := entries[k]; e.tag == probe.tag && w.met[e.row] != probe.row+1 && fits(e) && !s.rejects(outlines[e.row]) {
			w.met[e.row] = probe.row + 1
			w.found = append(w.found, e.row)
		}
	}
	return int64(len(entries))
}

// report verifies the rows that were nominated with a larger one.
func (w *prefixWorker) report(large *row, s *sieve, b band, cell int, out *join.Matches) {
	for _, k := range w.found {
		small := &w.all[k]
		if w.rejectsWide(s, small, large) {
			continue
		}
		i, j, found := firstShared(small.codes, large.codes)
		owner := uint64(phantom)
		if found {
			owner = small.codes[i]
		}
		if b.cellOf(owner) != cell {
			continue
		}
		if score, ok := w.verify(&small.set, &large.set, i, j); ok {
			out.Add(small.id, large.id, score)
		}
	}
}

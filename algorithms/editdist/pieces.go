package editdist

import "sort"

// maxPieces bounds the probes of a string, which grow as the square of the pieces.
const maxPieces = 32

// A class is a range of lengths whose strings are cut into pieces at the same positions. There is one piece more than
// any of them can have edits, so a partner holds one of the pieces unchanged. Where that cannot be done, the class is
// uncut: it has one empty piece, and its strings are compared with all of a suitable length.
type class struct {
	shortest, longest int
	pieces            []span
}

func (c *class) uncut() bool { return c.pieces[0].length == 0 }

// shifts returns how far, at least and at most, a piece can have moved in a partner that is within limit edits and is
// longer by minExcess to maxExcess symbols.
//
// As in Li et al., "Pass-Join" (2011), take the first piece i such that the pieces up to it have at most i edits. It is
// unchanged, with i edits before it and at most limit-i after it.
func (c *class) shifts(piece, minExcess, maxExcess, limit int) (least, most int) {
	switch {
	case c.uncut():
		return 0, 0
	case piece > limit:
		return 0, -1
	}
	return max(-piece, minExcess-(limit-piece)), min(piece, maxExcess+(limit-piece))
}

// A probe is one piece of one class, and where to look for it in a string of some length.
type probe struct {
	class *class
	piece int
	// The piece may begin at any position from first to last. There may be none.
	first, last int
	// own is set if the class is that of the string itself, whose piece then goes into the index.
	own bool
	// limit is the greatest distance to a partner in the class.
	limit int
}

// seed tells the keys of different pieces apart.
func (p *probe) seed() uint64 { return uint64(p.class.shortest*maxPieces+p.piece) * multiplier }

// A probeTable lists the classes, and the probes for each length that is met.
type probeTable struct {
	scheme  splitting
	classes []*class
	probes  [][]probe
}

func (t *probeTable) probesOf(length int) []probe {
	if length >= len(t.probes) {
		t.probes = append(t.probes, make([][]probe, length+1-len(t.probes))...)
	}
	if t.probes[length] == nil {
		t.probes[length] = t.build(length)
	}
	return t.probes[length]
}

func (t *probeTable) build(length int) []probe {
	m, probes := &t.scheme.Metric, []probe{}
	if m.longest(length) < t.scheme.MinLength {
		return probes
	}
	shortest := m.shortest(length)
	for _, c := range t.classesBetween(shortest, length) {
		from, to := max(c.shortest, shortest), min(c.longest, length)
		for i, piece := range c.pieces {
			p := probe{class: c, piece: i, last: -1, own: to == length, limit: m.limit(to, length)}
			if length >= t.scheme.MinLength {
				least, most := c.shifts(i, length-to, length-from, p.limit)
				p.first, p.last = max(int(piece.start)+least, 0), min(int(piece.start)+most, length-int(piece.length))
			}
			if p.own || p.first <= p.last {
				probes = append(probes, p)
			}
		}
	}
	return probes
}

func (t *probeTable) classesBetween(shortest, longest int) []*class {
	if t.classes == nil {
		t.classes = []*class{t.scheme.classFrom(0)}
	}
	for last := t.classes[len(t.classes)-1]; last.longest < longest; {
		last = t.scheme.classFrom(last.longest + 1)
		t.classes = append(t.classes, last)
	}
	classOf := func(length int) int {
		return sort.Search(len(t.classes), func(i int) bool { return t.classes[i].longest >= length })
	}
	return t.classes[classOf(shortest) : classOf(longest)+1]
}

// classFrom returns the class that begins at a length. Pieces are cut to fit its shortest string, so a wide class has
// fewer probes and less telling pieces.
func (s *splitting) classFrom(shortest int) *class {
	const ampleSize = 8 // of a piece that can spare a few symbols
	edits := s.Metric.reach(shortest)
	width := max(edits/2, 1)
	if telling := shortest - s.Head - s.Tail; s.Metric.Similarity.IsZero() && telling >= ampleSize*(edits+1) {
		width = max(width, telling/4)
	}
	c := &class{shortest: shortest, longest: shortest + width - 1, pieces: []span{{}}}

	// An unused symbol between the pieces keeps one swap from changing two of them.
	count, gap := s.Metric.reach(c.longest)+1, s.Metric.swapGap()
	start, room := 0, shortest-gap*(count-1)
	if count > maxPieces || room < count {
		return c
	}
	if telling := room - s.Head - s.Tail; telling >= count {
		start, room = s.Head, telling
	}
	c.pieces = make([]span, count)
	for i := range count {
		from, to := i*room/count, (i+1)*room/count
		c.pieces[i] = span{int32(start + from + gap*i), int32(to - from)}
	}
	return c
}

package editdist

import (
	"encoding/gob"
	"slices"

	"example.com/simjoin/algorithms/editdist/internal/signatures"
	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(splitting{}) }

// splitting cuts the shorter string of a pair into pieces, and looks for each near its place in the longer one. The
// owner is the first piece found, at its leftmost shift. Of two strings of one length, the lesser is the one cut.
//
// A string is sent once to each cell in which it has a piece or a probe. The cell of a piece is decided by its minimizer,
// the gram with the least hash. Neighbouring shifts mostly have the same one, so at distance 8 a string is sent about 25
// times for its 60 to 120 probes.
type splitting struct {
	Metric Metric
	// MinLength leaves the pairs whose strings are both shorter to another scheme.
	MinLength int
	// Head and Tail are the lengths of the prefix and the suffix that most strings share. Pieces avoid them.
	Head, Tail int
	// CellGram is the size of a minimizer, and Gram that of the grams of a signature.
	CellGram, Gram int
	Cells          int
}

// A payload's header has seven bits a byte, so that ASCII stays ASCII: the number of a probe among those of its length,
// and whether the string's own piece belongs to this cell.
const (
	probeBytes = 2
	indexed    = 1 << 6
)

func (s splitting) Layout() join.Layout { return s.Metric.layout(s.Cells) }

func (s splitting) NewWorker() join.Worker { return s.newWorker() }

func (s splitting) newWorker() *splittingWorker {
	return &splittingWorker{verifier: newVerifier(s.Metric), probeTable: probeTable{scheme: s}}
}

type splittingWorker struct {
	verifier
	probeTable

	payload []byte
	grams   []uint64 // the hash of the gram that ends at each symbol of one string
	cells   []int

	rowProbes []*probe
	entries   []uint64 // half hash, half row
	index     buckets
	// signatures follow the index, and are computed on first use: among long strings, most rows meet no other.
	signatures signatures.List
	passed     []int
	// trial, if set, is told what deciding a pair would cost, and nothing is decided.
	trial *trial
}

func (w *splittingWorker) Map(values *join.Values, out *join.Routes) {
	w.load(values, 0)
	for i, s := range w.rows {
		probes := w.probesOf(int(s.length))
		if len(probes) == 0 {
			continue
		}
		w.hashGrams(s)
		w.payload = append(append(w.payload[:0], 0, 0), values.At(i)...)
		for number := range probes {
			p := &probes[number]
			w.findCells(s, p)
			for k, cell := range w.cells {
				w.payload[0], w.payload[1] = byte(number%128), byte(number/128)
				if k == 0 && p.own {
					w.payload[1] |= indexed
				}
				out.AddAs(i, cell, w.payload)
			}
		}
	}
}

func (w *splittingWorker) hashGrams(s span) {
	w.grams = w.grams[:0]
	var state uint64
	shift := rollGram(w.scheme.CellGram)
	for i, end := s.bounds(); i < end; i++ {
		state = state<<shift ^ uint64(w.point(i))
		w.grams = append(w.grams, state*multiplier)
	}
}

// findCells lists the cells of a probe once each, beginning with that of the string's own piece.
func (w *splittingWorker) findCells(s span, p *probe) {
	w.cells = w.cells[:0]
	if p.own {
		w.cells = append(w.cells, w.cellAt(s, p, int(p.class.pieces[p.piece].start)))
	}
	for position := p.first; position <= p.last; position++ {
		if cell := w.cellAt(s, p, position); !slices.Contains(w.cells, cell) {
			w.cells = append(w.cells, cell)
		}
	}
}

func (w *splittingWorker) cellAt(s span, p *probe, position int) int {
	var key uint64
	if size := int(p.class.pieces[p.piece].length); size >= w.scheme.CellGram {
		key = slices.Min(w.grams[position+w.scheme.CellGram-1 : position+size])
	} else {
		for i := range size {
			key = (key + uint64(w.point(int(s.start)+position+i))) * multiplier
		}
	}
	return join.CellOf(key^p.seed(), w.scheme.Cells)
}

func (w *splittingWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	w.load(&g.Values, probeBytes)
	w.rowProbes, w.entries = w.rowProbes[:0], w.entries[:0]
	for row, s := range w.rows {
		header := g.At(row)
		p := &w.probesOf(int(s.length))[int(header[0])+128*int(header[1]&^indexed)]
		w.rowProbes = append(w.rowProbes, p)
		if header[1]&indexed != 0 {
			piece := p.class.pieces[p.piece]
			own, _ := sides(g, row)
			hash := w.hash(p.seed()+uint64(own), int(s.start+piece.start), int(piece.length))
			w.entries = append(w.entries, hash>>32<<32|uint64(row))
		}
	}
	w.index.fill(w.entries, 32)
	w.signatures.Reset(len(w.entries))
	for i, e := range w.index.entries {
		if i == 0 || e>>32 != w.index.entries[i-1]>>32 {
			out.Keys++
		}
	}
	for row, s := range w.rows {
		w.passed = w.passed[:0]
		tests := w.lookUp(g, row)
		out.Comparisons += tests
		switch {
		case w.trial != nil:
			w.trial.tested(int(s.length), w.rowProbes[row].limit, tests, len(w.passed))
		case tests > 0:
			out.Poll()
			w.Decide(row, w.passed, out)
		}
	}
}

// lookUp tests a row against the indexed rows whose piece it holds, lists those that pass, and returns about how many it tried.
func (w *splittingWorker) lookUp(g *join.Group, row int) (tests int64) {
	long, p := w.rows[row], w.rowProbes[row]
	_, other := sides(g, row)
	seed, size := p.seed()+uint64(other), int(p.class.pieces[p.piece].length)
	entries := w.index.entries
	var own signatures.Signature
	for position := p.first; position <= p.last; position++ {
		hash := w.hash(seed, int(long.start)+position, size)
		from, to := w.index.bounds(hash)
		isCandidate := func(e uint64) bool { return (e^hash)>>32 == 0 && int(uint32(e)) != row }
		if !slices.ContainsFunc(entries[from:to], isCandidate) {
			continue
		}
		if tests == 0 {
			own = w.sign(long)
		}
		for k := from; k < to && w.signatures.IsZero(k); k++ {
			w.signatures.Set(k, w.sign(w.rows[uint32(entries[k])]))
		}
		tests += int64(max(to-from-1, 1))
		for k := from; ; k++ {
			if k = w.signatures.Next(k, to, &own, w.loss(p.limit, 0)); k == to {
				break
			}
			indexRow := int(uint32(entries[k]))
			excess := int(long.length - w.rows[indexRow].length)
			if excess >= 0 && isCandidate(entries[k]) && w.keepsEnough(w.signatures.At(k), &own, excess, p.limit) &&
				w.owns(indexRow, row, position) {
				w.passed = append(w.passed, indexRow)
			}
		}
	}
	return tests
}

// owns reports whether the piece of one row, found at a position of one no shorter, is the owner of the two.
func (w *splittingWorker) owns(indexRow, probeRow, position int) bool {
	short, long := w.rows[indexRow], w.rows[probeRow]
	p := w.rowProbes[probeRow]
	if q := w.rowProbes[indexRow]; q.class != p.class || q.piece != p.piece {
		return false
	}
	excess := int(long.length - short.length)
	limit := w.metric.limit(int(short.length), int(long.length))
	least, most := p.class.shifts(p.piece, excess, excess, limit)
	if shift := position - int(p.class.pieces[p.piece].start); shift < least || shift > most || excess == 0 && !w.precedes(indexRow, probeRow) {
		return false
	}
	for i, piece := range p.class.pieces[:p.piece+1] {
		start, size := int(piece.start), int(piece.length)
		least, most := p.class.shifts(i, excess, excess, limit)
		for at := max(start+least, 0); at <= min(start+most, int(long.length)-size); at++ {
			if w.common(int(short.start)+start, int(long.start)+at, size) == size {
				return i == p.piece && at == position
			}
		}
	}
	return false
}

// precedes orders two rows of one length.
func (w *splittingWorker) precedes(i, j int) bool {
	a, b, length := int(w.rows[i].start), int(w.rows[j].start), int(w.rows[i].length)
	if equal := w.common(a, b, length); equal < length {
		return w.point(a+equal) < w.point(b+equal)
	}
	return i < j
}

// sides returns the side of a row and the side of its partners, each 0 or 1.
func sides(g *join.Group, row int) (own, other int) {
	switch {
	case g.Self:
		return 0, 0
	case row < g.Left:
		return 0, 1
	default:
		return 1, 0
	}
}

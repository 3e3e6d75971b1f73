package join

import (
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"iter"
	"math/bits"
	"slices"
)

func init() { gob.Register(Keyed{}) }

// Keyed makes a scheme from an algorithm as the paper states it: the keys of a record, and the key that owns a pair.
// Every key is shuffled with its own copy of the value. That is short to write, and not the fastest way.
type Keyed struct {
	Rule Rule
	// Shape gives the cells, the width of a value without its key, and the size of a score.
	Shape Layout
}

// KeyBytes is what [Keyed] adds to each value that it shuffles.
const KeyBytes = 8

// A Rule is the settings of a keyed algorithm. Like a [Scheme], it travels by encoding/gob.
type Rule interface {
	NewKeyer() Keyer
}

// A Keyer runs a keyed algorithm on one goroutine. Keys are hashes: a collision costs time, but no pair is lost or
// repeated by it.
type Keyer interface {
	// Keys appends the keys of a value to dst. It may repeat them.
	Keys(dst []uint64, value []byte) []uint64
	// Compare returns the score of two values that are within the threshold, and a key of both that owns them. The
	// answer must not depend on the order of a and b.
	Compare(a, b []byte) (score, owner uint64, ok bool)
}

// A HomeKeyer is a Keyer in which a pair is owned by the home of one of its values, so that two values that are both
// away from home need not be compared.
type HomeKeyer interface {
	Keyer
	Home(value []byte) uint64
}

// Layout implements [Scheme].
func (k Keyed) Layout() Layout {
	layout := k.Shape
	if layout.Width > 0 {
		layout.Width += KeyBytes
	}
	return layout
}

// NewWorker implements [Scheme].
func (k Keyed) NewWorker() Worker {
	return &keyedWorker{keyer: k.Rule.NewKeyer(), cells: k.Shape.Cells}
}

// CellOf spreads keys evenly over a number of cells.
func CellOf(key uint64, cells int) int {
	cell, _ := bits.Mul64(Mix(key), uint64(cells))
	return int(cell)
}

// Mix scrambles the bits of x, one to one. It is the finaliser of MurmurHash3.
func Mix(x uint64) uint64 {
	x = (x ^ x>>33) * 0xff51afd7ed558ccd
	x = (x ^ x>>33) * 0xc4ceb9fe1a85ec53
	return x ^ x>>33
}

type keyedRow struct {
	key uint64
	row int
}

// byKey sorts rows, and yields those of each key.
func byKey(rows []keyedRow) iter.Seq[[]keyedRow] {
	slices.SortFunc(rows, func(a, b keyedRow) int { return cmp.Compare(a.key, b.key) })
	return func(yield func([]keyedRow) bool) {
		for rest := rows; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].key == rest[0].key {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

type keyedWorker struct {
	keyer   Keyer
	cells   int
	keys    []uint64
	payload []byte
	rows    []keyedRow
}

func (w *keyedWorker) Map(values *Values, out *Routes) {
	for i := range values.Len() {
		w.keys = w.keyer.Keys(w.keys[:0], values.At(i))
		slices.Sort(w.keys)
		for _, key := range slices.Compact(w.keys) {
			w.payload = append(binary.LittleEndian.AppendUint64(w.payload[:0], key), values.At(i)...)
			out.AddAs(i, CellOf(key, w.cells), w.payload)
		}
	}
}

func (w *keyedWorker) Reduce(_ int, g *Group, out *Matches) {
	w.rows = w.rows[:0]
	for i := range g.Len() {
		w.rows = append(w.rows, keyedRow{binary.LittleEndian.Uint64(g.At(i)), i})
	}
	for rows := range byKey(w.rows) {
		if out.Keys++; len(rows) > 1 {
			w.reduceKey(rows, g, out)
		}
	}
}

func (w *keyedWorker) reduceKey(rows []keyedRow, g *Group, out *Matches) {
	for k, a := range rows[:w.homesFirst(rows, g)] {
		out.Poll()
		for _, b := range rows[k+1:] {
			if !g.Wants(a.row, b.row) {
				continue
			}
			out.Comparisons++
			score, owner, ok := w.keyer.Compare(g.At(a.row)[KeyBytes:], g.At(b.row)[KeyBytes:])
			if ok && owner == a.key {
				out.Add(a.row, b.row, score)
			}
		}
	}
}

// homesFirst moves the rows that are at home to the front and counts them.
func (w *keyedWorker) homesFirst(rows []keyedRow, g *Group) int {
	keyer, ok := w.keyer.(HomeKeyer)
	if !ok {
		return len(rows)
	}
	homes := 0
	for k, r := range rows {
		if keyer.Home(g.At(r.row)[KeyBytes:]) == r.key {
			rows[homes], rows[k] = r, rows[homes]
			homes++
		}
	}
	return homes
}

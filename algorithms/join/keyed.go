package join

import (
	"encoding/binary"
	"encoding/gob"
	"iter"
	"math/bits"
	"slices"

	"example.com/simjoin/internal/scratch"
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

// A keyedRows sorts the rows of a group by a hash.
type keyedRows struct {
	pairs  []Pair // the hash as Left, and the row as Right
	sorter Sorter
}

// byKey yields the rows below n that have each key, in order, as the Right of pairs whose Left is the key.
func (k *keyedRows) byKey(n int, keyOf func(row int) uint64) iter.Seq[[]Pair] {
	k.pairs = scratch.Resize(k.pairs, n)
	for row := range k.pairs {
		k.pairs[row] = Pair{Left: keyOf(row), Right: uint64(row)}
	}
	k.pairs = k.sorter.SortHashes(k.pairs)
	return byLeft(k.pairs)
}

type keyedWorker struct {
	keyer   Keyer
	cells   int
	keys    []uint64
	payload []byte
	keyedRows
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
	for rows := range w.byKey(g.Len(), func(row int) uint64 { return binary.LittleEndian.Uint64(g.At(row)) }) {
		if out.Keys++; len(rows) > 1 {
			w.reduceKey(rows, g, out)
		}
	}
}

func (w *keyedWorker) reduceKey(rows []Pair, g *Group, out *Matches) {
	for k, a := range rows[:w.homesFirst(rows, g)] {
		out.Poll()
		for _, b := range rows[k+1:] {
			i, j := int(a.Right), int(b.Right)
			if !g.wants(i, j) {
				continue
			}
			out.Comparisons++
			score, owner, ok := w.keyer.Compare(g.At(i)[KeyBytes:], g.At(j)[KeyBytes:])
			if ok && owner == a.Left {
				out.Add(i, j, score)
			}
		}
	}
}

// homesFirst moves the rows that are at home to the front and counts them.
func (w *keyedWorker) homesFirst(rows []Pair, g *Group) int {
	keyer, ok := w.keyer.(HomeKeyer)
	if !ok {
		return len(rows)
	}
	homes := 0
	for k, r := range rows {
		if keyer.Home(g.At(int(r.Right))[KeyBytes:]) == r.Left {
			rows[homes], rows[k] = r, rows[homes]
			homes++
		}
	}
	return homes
}

package sets

import (
	"encoding/gob"
	"math"
	"math/bits"

	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(prefixScheme{}) }

// prefixScheme is the prefix join (Afrati et al., section VII), with the length and position filters of Xiao et al.,
// "Efficient Similarity Joins for Near Duplicate Detection" (2008).
//
// With tokens in one fixed order, two sets that overlap by k share a token before the last k-1 of either. So the keys of
// a set are its prefix, and a pair is owned by its first shared token. Sending a copy of the set for each key would move
// bytes in proportion to the square of its size. Instead, a cell holds many tokens of one band of sizes, and a set goes
// once to each cell that holds a token of its prefix. A band of short sets has many cells; one of long sets has few, or
// just one, and relies on the reducer's index.
type prefixScheme struct {
	Metric  Metric
	Order   order
	Bands   bands
	MaxRows int
}

// phantom is a token that every set has after its last. It is a key of the sets that can match disjoint ones.
const phantom = math.MaxUint64

// hashToken spreads a code again, since an order makes its top bits uneven.
func hashToken(code uint64) uint64 { return code * 0x9e3779b97f4a7c15 }

// cellOf returns which of a band's cells holds a token.
func (b band) cellOf(code uint64) int {
	cell, _ := bits.Mul64(hashToken(code), uint64(b.Cells))
	return b.First + int(cell)
}

func (s prefixScheme) Layout() join.Layout {
	return join.Layout{Cells: s.Bands.cells(), ScoreBytes: scoreBytes, MaxRows: s.MaxRows}
}

func (s prefixScheme) NewWorker() join.Worker {
	return &prefixWorker{scheme: s, rows: rows{verifier: newVerifier(s.Metric)}}
}

type prefixWorker struct {
	scheme prefixScheme
	rows
	mapper
	index
}

type mapper struct {
	ranker  *ranker
	payload []byte
	visits  []uint64 // the number of the last set sent to each cell
	sent    uint64
}

func (w *prefixWorker) Map(values *join.Values, out *join.Routes) {
	if w.ranker == nil {
		w.ranker, w.visits = w.scheme.Order.newRanker(), make([]uint64, w.scheme.Bands.cells())
	}
	var unranked set
	for i := range values.Len() {
		unranked.parse(values.At(i))
		s := w.ranker.rank(&unranked)
		w.payload = s.appendTo(w.payload[:0])
		w.sent++
		send := func(cell int) {
			if w.visits[cell] != w.sent {
				w.visits[cell] = w.sent
				out.AddAs(i, cell, w.payload)
			}
		}
		for _, b := range w.scheme.Bands.reaching(w.bound, s.size) {
			if b.Cells == 1 {
				send(b.First)
				continue
			}
			need := w.needAsLarger(s.size, b.Floor)
			for _, code := range s.codes[:s.prefix(need)] {
				send(b.cellOf(code))
			}
			if need <= 0 {
				send(b.cellOf(phantom))
			}
		}
	}
}

// PrefixKeys returns the leading tokens of a plain set, which is given as increasing hashes. Two sets that overlap and
// reach the threshold share one of their keys. The order is that of the hashes, so keys do not depend on a sample.
func (m Metric) PrefixKeys(hashes []uint64) []uint64 {
	s := set{codes: hashes, size: float64(len(hashes))}
	return hashes[:s.prefix(m.bound().needAsLarger(s.size, 0))]
}

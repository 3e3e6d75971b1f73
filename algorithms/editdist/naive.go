package editdist

import (
	"encoding/gob"
	"math"
	"math/bits"

	"example.com/simjoin/algorithms/internal/sweep"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
)

func init() { gob.Register(naive{}) }

// naive tests every two strings whose lengths allow a match.
//
// An edit changes only a few of a string's grams, its runs of q symbols (Ukkonen, "Approximate string-matching with
// q-grams", 1992). So a sketch flips one bit for each gram, and another each time that gram recurs.
type naive struct {
	Metric  Metric
	MaxRows int
}

func (n naive) Layout() join.Layout {
	layout := n.Metric.layout(1)
	layout.MaxRows = n.MaxRows
	return layout
}

func (n naive) NewWorker() join.Worker { return n.newWorker() }

func (n naive) newWorker() *naiveWorker {
	w := &naiveWorker{verifier: newVerifier(n.Metric)}
	w.sweeper.Measure = w
	return w
}

type naiveWorker struct {
	join.NaiveMap
	verifier
	sweeper sweep.Sweeper
	sorter  sweep.Sorter

	// places has the bit of each count of each symbol. They are dealt as they are met, so the common ones share none.
	places [1 << 16]uint16
	dealt  uint16
}

func (w *naiveWorker) Reduce(_ int, g *join.Group, out *join.Matches) {
	out.Keys++
	w.sweeper.Sweep(g, w.open(&g.Values), math.Inf(1), out)
}

// open loads the values, and returns them in order of length.
func (w *naiveWorker) open(values *join.Values) []sweep.Row {
	w.load(values, 0)
	return w.sorter.Sort(len(w.rows), func(id int) float64 { return float64(w.rows[id].length) })
}

func (w *naiveWorker) Smallest(length float64) float64 {
	return float64(w.metric.shortest(int(length)))
}

// gramSizes has the size of the grams of each kind of sketch.
var gramSizes = [...]int{1, 2, 3, 4, 7}

func (*naiveWorker) Kinds() int { return len(gramSizes) }

func (w *naiveWorker) Features(spare []uint32, kind, id int) []uint32 {
	features, start := scratch.Resize(spare, int(w.rows[id].length)), int(w.rows[id].start)
	if gramSizes[kind] == 1 {
		var counts [256]uint8
		for i := range features {
			symbol := uint8(w.at(start + i))
			place := &w.places[uint16(counts[symbol])<<8|uint16(symbol)]
			if counts[symbol]++; *place == 0 {
				w.dealt++
				*place = bits.Reverse16(w.dealt) | 1
			}
			features[i] = uint32(*place) << 16
		}
		return features
	}
	var state uint64
	shift := rollGram(gramSizes[kind])
	for i := range features {
		state = state<<(shift&63) ^ uint64(w.at(start+i))
		features[i] = uint32((state ^ state>>29) * multiplier >> 32)
	}
	// Longer grams seldom recur, so it matters little that two flips cancel.
	if gramSizes[kind] == 2 {
		var counts [1024]uint8
		for i, gram := range features {
			count := &counts[gram>>22]
			features[i] = gram>>22<<22 + uint32(*count)*(multiplier>>32)
			*count++
		}
	}
	return features
}

// Limit counts the grams that the edits take from one string and give to the other. An insertion takes one fewer.
func (w *naiveWorker) Limit(kind int, short, long sweep.Range) float64 {
	edits, gram := float64(w.metric.limit(int(short.Most), int(long.Most))), gramSizes[kind]
	if w.metric.Measure == Indel {
		return edits * float64(2*gram-1)
	}
	if gram > 1 {
		gram += w.metric.swapGap()
	}
	return edits*float64(2*gram) - max(long.Least-short.Most, 0)
}

func (w *naiveWorker) Seconds(length float64) (sketch, decide float64) {
	return secondsPerRow + 3*length*secondsPerSymbol, secondsToDecide(int(length), w.metric.limit(int(length), int(length)))
}

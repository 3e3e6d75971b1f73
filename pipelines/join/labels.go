package join

import (
	"sort"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
)

// The join moves only places and values. What the result says of a record travels apart, as its label: the id, the shown
// columns and perhaps the value, each with its length in front.

// The output stage groups blocks by range of places. Their tags say what the rows are.
const (
	tagPairs    = iota // a pair
	tagLabels          // a place and its label
	tagLabelled        // a pair and the label of its right record
	tags
)

type labelWriter struct {
	place   blocks.Uint
	ranges  *job.Ranges
	scatter *blocks.Scatter
	label   []byte
}

func newLabelWriter(in *job.Input, ranges *job.Ranges, out *job.Output) *labelWriter {
	w := &labelWriter{place: blocks.UintFor(in.MaxPlace()), ranges: ranges, scatter: blocks.NewGrowingScatter(ranges.Keys(), tags)}
	w.scatter.Send = out.Keyed
	return w
}

func (w *labelWriter) write(b *job.Batch, i int, shown []records.Column, withValue bool) {
	w.label = blocks.AppendSized(w.label[:0], b.ID(i))
	for c := range shown {
		w.addField(&shown[c], i)
	}
	if withValue {
		w.addField(&b.Values, i)
	}
	place := b.Place(i)
	row := w.scatter.Row(w.scatter.Bin(w.ranges.Key(place), tagLabels), int(w.place)+blocks.SizedLen(len(w.label)))
	blocks.PutSized(w.place.Put(row, place), w.label)
}

func (w *labelWriter) addField(column *records.Column, i int) {
	w.label = blocks.AppendSized(w.label, column.Label(i))
}

// labelTable holds the labels of one range.
type labelTable struct {
	// index has each place as Left, and the number of its label as Score.
	index  []join.Pair
	labels [][]byte
	sorter join.Sorter
	last   int
}

func (t *labelTable) load(group [][]byte, place blocks.Uint) {
	t.index, t.labels, t.last = t.index[:0], t.labels[:0], 0
	for _, block := range group {
		for rows := block[1:]; block[0] == tagLabels && len(rows) > 0; {
			t.index = append(t.index, join.Pair{Left: place.Get(rows), Score: uint64(len(t.labels))})
			var label []byte
			label, rows = blocks.CutSized(rows[place:])
			t.labels = append(t.labels, label)
		}
	}
	t.index = t.sorter.Sort(t.index)
}

// position returns where a place is in the index, or false if it has no label.
func (t *labelTable) position(place uint64) (int, bool) {
	if len(t.index) == 0 {
		return 0, false
	}
	// Places are mostly consecutive, so the distance from the last one found is a good guess.
	at := t.last + int(place-t.index[t.last].Left)
	if at < 0 || at >= len(t.index) || t.index[at].Left != place {
		at = sort.Search(len(t.index), func(i int) bool { return t.index[i].Left >= place })
	}
	if at == len(t.index) || t.index[at].Left != place {
		return 0, false
	}
	t.last = at
	return at, true
}

// find returns the label of a place, or nil.
func (t *labelTable) find(place uint64) []byte {
	if at, ok := t.position(place); ok {
		return t.labels[t.index[at].Score]
	}
	return nil
}

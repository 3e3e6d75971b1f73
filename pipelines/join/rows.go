package join

import (
	"slices"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/results"
	skeleton "example.com/simjoin/transforms/join"
)

// A rowWriter turns the blocks of one range into rows of a table, in order.
type rowWriter struct {
	*table
	format    skeleton.PairFormat
	numbering *job.Numbering

	rows   *results.Rows
	labels labelTable
	sorter join.Sorter
	pairs  []join.Pair
	// labelled has the rows of pairs that carry a label. The Score of such a pair is its index here.
	labelled [][]byte
	text     []byte
}

func (w *rowWriter) write(rows *results.Rows, group [][]byte) {
	w.rows = rows
	w.labels.load(group, w.format.Place)
	w.loadPairs(group)
	if w.Kind == unmatchedRows {
		w.writeUnmatched()
		return
	}
	if w.Kind == pairRows && !w.Places && w.Columns[0].Type == results.Int && w.Columns[1].Type == results.Int && w.Shown == [2]int{} {
		w.writeNumbers()
		return
	}
	w.pairs = w.sorter.Sort(w.pairs)
	for _, pair := range w.pairs {
		w.writePair(pair)
	}
}

func (w *rowWriter) loadPairs(group [][]byte) {
	size, total := w.format.Size(), 0
	for _, block := range group {
		if block[0] == tagPairs {
			total += len(block) / size
		}
	}
	w.pairs, w.labelled = slices.Grow(w.pairs[:0], total), w.labelled[:0]
	for _, block := range group {
		if block[0] == tagPairs {
			w.pairs = w.format.Append(w.pairs, block[1:])
		}
		for rows := block[1:]; block[0] == tagLabelled && len(rows) > 0; {
			pair := w.format.Get(rows)
			pair.Score = uint64(len(w.labelled))
			w.pairs, w.labelled = append(w.pairs, pair), append(w.labelled, rows)
			_, rows = blocks.CutSized(rows[size:])
		}
	}
}

// writeNumbers is writePair for the commonest table, which has nothing to look up.
func (w *rowWriter) writeNumbers() {
	// Numbers are in the order of their places, and have fewer bits to sort by.
	for i := range w.pairs {
		pair := &w.pairs[i]
		pair.Left, pair.Right = uint64(w.numbering.Record(pair.Left)), uint64(w.numbering.Record(pair.Right))
	}
	w.pairs = w.sorter.Sort(w.pairs)
	for _, pair := range w.pairs {
		w.rows.Int(int64(pair.Left))
		w.rows.Int(int64(pair.Right))
		w.Codec.WriteScore(w.rows, pair.Score)
		w.rows.End()
	}
}

func (w *rowWriter) writePair(pair join.Pair) {
	var rightLabel []byte
	if w.RightLabels {
		row := w.labelled[pair.Score]
		pair = w.format.Get(row)
		rightLabel, _ = blocks.CutSized(row[w.format.Size():])
	}
	left := w.writeID(pair.Left, w.labels.find(pair.Left))
	right := w.writeID(pair.Right, rightLabel)
	if w.Kind == pairRows {
		w.Codec.WriteScore(w.rows, pair.Score)
		w.writeDetails(left)
		w.writeDetails(right)
	} else {
		if len(w.Input.Sources) > 1 {
			w.rows.Text(sideNames[left.collection])
		}
		w.writeDetails(left)
	}
	w.rows.End()
}

var sideNames = [2][]byte{[]byte("input"), []byte("against")}

func (w *rowWriter) writeUnmatched() {
	matched := make([]bool, len(w.labels.index))
	for _, pair := range w.pairs {
		for _, place := range [2]uint64{pair.Left, pair.Right} {
			if at, ok := w.labels.position(place); ok {
				matched[at] = true
			}
		}
	}
	for at, entry := range w.labels.index {
		if split, _ := w.Input.Unplace(entry.Left); matched[at] || w.Input.Splits[split].Collection != 0 {
			continue
		}
		r := w.writeID(entry.Left, w.labels.labels[entry.Score])
		fields := r.fields
		for range w.Shown[0] {
			_, fields = blocks.CutSized(fields)
		}
		value, _ := blocks.CutSized(fields)
		w.rows.Text(value)
		w.writeDetails(r)
		w.rows.End()
	}
}

// A record is a place whose id has been written, with the rest of its label.
type record struct {
	place             uint64
	split, collection int
	fields            []byte
}

func (w *rowWriter) writeID(place uint64, label []byte) record {
	split, _ := w.Input.Unplace(place)
	r := record{place: place, split: split, collection: w.Input.Splits[split].Collection}
	var id []byte
	if len(label) > 0 {
		id, r.fields = blocks.CutSized(label)
	}
	switch source := w.Input.Sources[r.collection]; {
	case len(id) > 0:
		w.rows.Text(id)
	case !source.NamedByNumber():
		w.text = w.numbering.AppendName(w.text[:0], place)
		w.rows.Text(w.text)
	default:
		w.rows.Int(w.numbering.Record(place))
	}
	return r
}

func (w *rowWriter) writeDetails(r record) {
	if w.Places {
		_, file := w.Input.File(r.split)
		w.text = append(w.text[:0], file.Name...)
		w.rows.Text(w.text)
		w.rows.Int(w.numbering.Record(r.place))
	}
	for range w.Shown[r.collection] {
		var field []byte
		field, r.fields = blocks.CutSized(r.fields)
		w.rows.Text(field)
	}
}

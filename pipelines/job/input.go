package job

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"strconv"

	"example.com/simjoin/pipelines/records"
)

// Input is the collections of a job, with their splits numbered through all of them. It is a plain value.
//
// A record is known by its place: the number of its split, followed by its ordinal in OrdinalBits bits. Places are thus
// in the order of the records, and are given out without counting the earlier splits first.
type Input struct {
	Sources     []*records.Source
	Splits      []Split
	OrdinalBits int
}

// A Split is a split of one of the sources.
type Split struct{ Collection, Index int }

// NewInput numbers the splits of the sources.
func NewInput(sources ...*records.Source) (*Input, error) {
	in := &Input{Sources: sources}
	for collection, source := range sources {
		for index, split := range source.Splits {
			in.Splits = append(in.Splits, Split{collection, index})
			in.OrdinalBits = max(in.OrdinalBits, bits.Len64(uint64(mostOrdinals(source, split))))
		}
	}
	if in.OrdinalBits+bits.Len(uint(len(in.Splits))) > 64 {
		return nil, fmt.Errorf("the input has too many files or parts: %d", len(in.Splits))
	}
	return in, nil
}

// mostOrdinals bounds the ordinals of a split. The tighter it is, the fewer bytes a place takes.
func mostOrdinals(source *records.Source, split records.Split) int64 {
	const unknown = 1<<36 - 1
	switch file := source.Files[split.File]; {
	case file.Format == records.Document:
		return 1
	case file.Format == records.Parquet:
		return split.Rows
	case file.Seekable:
		return split.Length
	default:
		return unknown
	}
}

// Place returns the place of a record.
func (in *Input) Place(split int, ordinal int64) uint64 {
	return uint64(split)<<in.OrdinalBits | uint64(ordinal)
}

// Unplace reverses Place.
func (in *Input) Unplace(place uint64) (split int, ordinal int64) {
	return int(place >> in.OrdinalBits), int64(place & (1<<in.OrdinalBits - 1))
}

// MaxPlace bounds the places of the input.
func (in *Input) MaxPlace() uint64 { return in.Place(max(len(in.Splits), 1), 0) - 1 | 1 }

// File returns the source and the file of a split.
func (in *Input) File(split int) (*records.Source, *records.File) {
	source := in.Sources[in.Splits[split].Collection]
	return source, &source.Files[source.Splits[in.Splits[split].Index].File]
}

// Locate returns the file and line of a place, for a message. It may read the file.
func (in *Input) Locate(ctx context.Context, place uint64) string {
	split, ordinal := in.Unplace(place)
	source, _ := in.File(split)
	return source.Locate(ctx, in.Splits[split].Index, ordinal)
}

// A Numbering turns places into files and record numbers, once the splits have been counted.
type Numbering struct {
	*Input
	before []int64 // by split: the ordinals of the same file's earlier splits
}

// Number takes the counts of a [Report].
func (in *Input) Number(splitCounts map[int]int64) *Numbering {
	n := &Numbering{Input: in, before: make([]int64, len(in.Splits))}
	for split := 1; split < len(in.Splits); split++ {
		_, file := in.File(split)
		if _, previous := in.File(split - 1); file == previous {
			n.before[split] = n.before[split-1] + splitCounts[split-1]
		}
	}
	return n
}

// Record returns a record's number in its file, from 1.
func (n *Numbering) Record(place uint64) int64 {
	split, ordinal := n.Unplace(place)
	return n.before[split] + ordinal + 1
}

// AppendName appends "path:number", which names a record that has no id.
func (n *Numbering) AppendName(dst []byte, place uint64) []byte {
	split, _ := n.Unplace(place)
	_, file := n.File(split)
	return strconv.AppendInt(append(append(dst, file.Name...), ':'), n.Record(place), 10)
}

// AppendLabel appends a record's id, or else its number, with its path if the number alone could mean another record.
func (n *Numbering) AppendLabel(dst []byte, place uint64, id []byte) []byte {
	split, _ := n.Unplace(place)
	switch source, _ := n.File(split); {
	case len(id) > 0:
		return append(dst, id...)
	case !source.NamedByNumber():
		return n.AppendName(dst, place)
	default:
		return strconv.AppendInt(dst, n.Record(place), 10)
	}
}

// ListRejected returns a line for each rejected record of the report: its file and line, as an error would name them, and the reason.
func (n *Numbering) ListRejected(report Report) []string {
	var lines []string
	for _, r := range report.Rejected {
		split, _ := n.Unplace(r.Place)
		_, file := n.File(split)
		lines = append(lines, file.At(cmp.Or(r.Line, n.Record(r.Place)))+": "+r.Reason)
	}
	return lines
}

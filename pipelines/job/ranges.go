package job

import (
	"encoding/gob"
	"math/bits"
)

func init() { gob.Register(&Ranges{}) }

// Ranges cuts the places of an input into runs of about equally many records, numbered in order. Results that are written
// a range at a time are thus sorted as a whole.
type Ranges struct {
	// Starts has the estimated position of each split's first record among all records, and then the end.
	Starts      []uint64
	OrdinalBits uint
	// Shift turns a position into its range.
	Shift uint
}

// NewRanges takes an estimate of the number of records in each source, and about how many a range should hold at most.
func (in *Input) NewRanges(estimates []int64, recordsPerRange int64) *Ranges {
	// Smaller ranges than were asked for keep the cores busy, and spread the pairs of dense inputs.
	const enoughRanges, fewRecords = 64, 512
	sizes := make([]float64, len(in.Sources))
	for _, split := range in.Splits {
		sizes[split.Collection] += in.weight(split)
	}
	r := &Ranges{Starts: []uint64{0}, OrdinalBits: uint(in.OrdinalBits)}
	var total uint64
	for _, split := range in.Splits {
		// What a split holds beyond its share falls into one range, so be generous: empty ranges cost nothing.
		share := uint64(float64(estimates[split.Collection]) * in.weight(split) / sizes[split.Collection])
		r.Starts = append(r.Starts, r.Starts[len(r.Starts)-1]+2*share+1)
		total += share
	}
	size := min(max(total/enoughRanges, fewRecords), uint64(max(recordsPerRange, 1)))
	r.Shift = uint(bits.Len64(size) - 1)
	return r
}

func (in *Input) weight(s Split) float64 {
	split := in.Sources[s.Collection].Splits[s.Index]
	if split.Rows > 0 {
		return float64(split.Rows)
	}
	if split.Length > 0 {
		return float64(split.Length)
	}
	return float64(in.Sources[s.Collection].Files[split.File].Size + 1)
}

// Keys bounds the numbers of the ranges.
func (r *Ranges) Keys() int { return int(r.Starts[len(r.Starts)-1]>>r.Shift) + 1 }

// Key returns the range of a place.
func (r *Ranges) Key(place uint64) int {
	split, ordinal := place>>r.OrdinalBits, place&(1<<r.OrdinalBits-1)
	return int(min(r.Starts[split]+ordinal, r.Starts[split+1]-1) >> r.Shift)
}

package records

import (
	"bytes"
	"context"
	"errors"
	"math"

	"example.com/simjoin/internal/scratch"
	"example.com/simjoin/pipelines/records/internal/lines"
)

// The bounds on reading past the starts of streams, for all of a sample's probes together.
const (
	cheapScanBytes = 4 << 20 // stored; they are decoded in a few hundredths of a second
	mostScanBytes  = 4 << 30 // decoded
)

// showsOrder reports whether the first records of a stream seem to be sorted or grouped, and so unlike the rest.
func (s *Sample) showsOrder() bool {
	ordered := s.Values.showsOrder()
	for i := range s.Extra {
		ordered = ordered || s.Extra[i].showsOrder()
	}
	return ordered
}

// showsOrder compares a column with a shuffled one, in which values rise as often as they fall, neighbours are mostly unequal,
// and the two halves are equally long.
func (c *Column) showsOrder() bool {
	var steps [3]float64 // falls, repeats and rises
	var halves [2]float64
	for i := 1; i < c.Len(); i++ {
		steps[1+bytes.Compare(c.At(i), c.At(i-1))]++
		halves[2*i/c.Len()] += float64(len(c.At(i)))
	}
	differ := func(a, b float64) bool { return math.Abs(a-b) > 0.05*(a+b) }
	return differ(steps[0], steps[2]) || steps[1] > steps[0]+steps[2] || differ(halves[0], halves[1])
}

// scan replaces what a probe read at the start of a stream with at most the given number of records, from all along it.
// It has one of so many shares of the bounds.
func (s *Source) scan(ctx context.Context, p *probe, records, shares int) error {
	read := Sample{Extra: make([]Column, len(p.read.Extra))}
	var batch Batch
	var decoded, valueBytes, parsed int64
	// Every stride-th record is held, and the stride doubles whenever that makes too many.
	expected := float64(p.read.Records) * float64(p.split.Length) / max(p.storedRead, 1)
	first := max(int64(expected*0.75)/int64(max(records, 1)), 1)
	next, stride := int64(0), first
	err := s.readSplit(ctx, p.split, func(c *Chunk) error {
		defer c.Release()
		if decoded += int64(len(c.data)); decoded > mostScanBytes/int64(shares) {
			return errEnough
		}
		read.Records += int64(c.Count)
		for ; next < c.First+int64(c.Count); next += stride {
			if err := c.parseOne(&batch, next); err != nil {
				return err
			}
			if parsed++; batch.Len() > 0 {
				read.take(&batch.Values, batch.Extra, 0)
				valueBytes += int64(len(batch.Values.At(0)))
			}
			if n := read.Values.Len(); n > 1 && n%2 == 1 && (n > records || len(read.Values.data) > sampleBytes/shares) {
				read, stride = read.halved(), 2*stride
			}
		}
		return nil
	})
	read.ValueBytes = int64(float64(valueBytes) / float64(max(parsed, 1)) * float64(read.Records))
	switch {
	case err == nil:
		p.storedRead = float64(p.split.Length)
	case errors.Is(err, errEnough):
		p.storedRead = min(p.storedRead*float64(read.Records)/float64(max(p.read.Records, 1)), float64(p.split.Length))
	default:
		return err
	}
	if p.read = read; err == nil && first > 1 && first*int64(records) > 2*read.Records {
		return s.scan(ctx, p, records, shares) // the start made the stream seem far longer; now its length is known
	}
	return nil
}

// halved returns the sample with every other record.
func (s *Sample) halved() Sample {
	half := Sample{Extra: make([]Column, len(s.Extra)), Records: s.Records}
	for i := 0; i < s.Values.Len(); i += 2 {
		half.take(&s.Values, s.Extra, i)
	}
	return half
}

// parseOne is Parse for one record alone.
func (c *Chunk) parseOne(b *Batch, ordinal int64) error {
	i := int(ordinal - c.First)
	if c.file.Format == Parquet {
		b.reset(c)
		return c.parseColumns(b, i, i+1)
	}
	if len(c.rows) == 0 {
		c.rows = scratch.Resize(c.rows, c.Count)
		lines.Split(c.data, c.rows)
	}
	one := *c
	one.First, one.Count, one.data = ordinal, 1, c.rows[i].Of(c.data)
	one.rows = []lines.Span{lines.NewSpan(0, len(one.data))}
	return one.Parse(b)
}

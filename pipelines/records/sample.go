package records

import (
	"context"
	"errors"
	"io"
	"math"

	"example.com/simjoin/pipelines/storage"
)

// A Sample is some of a source's values, and estimates of the whole.
type Sample struct {
	// Values are in record order, with empty ones included and bad records left out.
	Values Column
	// Extra has the extra columns of the same records.
	Extra []Column
	// Complete says that Values holds every record.
	Complete bool
	// Records and ValueBytes estimate the number of records and the total length of their values.
	// They are exact if the sample is complete.
	Records, ValueBytes int64
}

// The bounds on what a sample reads.
const (
	wholeBytes    = 1 << 20  // an input of this stored size is read whole
	sampleBytes   = 12 << 20 // decoded, in all
	localWindows  = 512      // a window of a local file costs about 10 µs
	remoteWindows = 32       // and a request on Cloud Storage
	streamProbes  = 8        // streams and row groups can be read only from their start
)

// A probe reads the start of a split, and stands for a stretch of the input.
type probe struct {
	split     Split
	standsFor float64 // stored bytes

	read       Sample
	storedRead float64
}

// Sample returns about n values spread over the input, or fewer if they are long; the same ones each time.
// Plain files are probed all along, and compressed files and Parquet row groups at their starts.
func (s *Source) Sample(ctx context.Context, n int) (Sample, error) { return s.sample(ctx, n, false) }

// SampleThroughout is Sample for a plan that depends on the values. It reads on past the start of a compressed file or a row
// group if that costs little, or if the start shows signs of order.
func (s *Source) SampleThroughout(ctx context.Context, n int) (Sample, error) {
	return s.sample(ctx, n, true)
}

func (s *Source) sample(ctx context.Context, n int, throughout bool) (Sample, error) {
	n = max(n, 1)
	lenient := *s
	lenient.Options.SkipBad = true
	probes, everything := s.planProbes(n)
	err := inParallel(len(probes), func(i int) error {
		records := math.MaxInt
		if !everything {
			records = 2 * n / len(probes)
		}
		p := &probes[i]
		err := lenient.runProbe(ctx, p, records, sampleBytes/min(len(probes), localWindows))
		if err == nil && throughout && !p.read.Complete && !s.Files[p.split.File].Seekable &&
			(p.split.Length <= cheapScanBytes/int64(len(probes)) || p.read.showsOrder()) {
			err = lenient.scan(ctx, p, min(records, 2*n), len(probes))
		}
		return err
	})
	if err != nil {
		return Sample{}, err
	}

	var records, valueBytes float64
	read := 0
	for i := range probes {
		p := &probes[i]
		scale := 1.0
		if p.storedRead > 0 {
			scale = p.standsFor / p.storedRead
		}
		records += scale * float64(p.read.Records)
		valueBytes += scale * float64(p.read.ValueBytes)
		read += p.read.Values.Len()
		everything = everything && p.read.Complete
	}
	sample := Sample{
		Extra: make([]Column, len(s.Options.Extra)), Complete: everything && read <= n,
		Records: int64(math.Round(records)), ValueBytes: int64(math.Round(valueBytes)),
	}
	credit := 0
	for i := range probes {
		from := &probes[i].read
		for j := range from.Values.Len() {
			if credit += n; credit >= read {
				credit -= read
				sample.take(&from.Values, from.Extra, j)
			}
		}
	}
	return sample, nil
}

// take copies record i of the columns.
func (s *Sample) take(values *Column, extra []Column, i int) {
	s.Values.appendFrom(values, i)
	for k := range min(len(s.Extra), len(extra)) {
		s.Extra[k].appendFrom(&extra[k], i)
	}
}

func (c *Column) appendFrom(from *Column, i int) {
	c.Append(from.At(i), from.Kind(i))
	c.bits = max(c.bits, from.bits)
}

// planProbes lays the splits end to end and probes them at even steps. It reports whether the probes cover everything.
func (s *Source) planProbes(n int) (probes []probe, everything bool) {
	var total int64
	var expected float64
	for _, split := range s.Splits {
		total += split.Length
		expected += s.expectedRecords(split)
	}
	if total <= wholeBytes || expected <= float64(n) && total <= sampleBytes {
		for _, split := range s.Splits {
			probes = append(probes, probe{split: split, standsFor: float64(split.Length)})
		}
		return probes, true
	}

	windows := min(n, localWindows)
	if !storage.IsLocal(s.Files[0].Path) {
		windows = min(n, remoteWindows)
	}
	step := float64(total) / float64(windows)
	point, passed, streamStart := step/2, 0.0, math.Inf(-1)
	for _, split := range s.Splits {
		f := &s.Files[split.File]
		for ; point < passed+float64(split.Length); point += step {
			switch {
			case f.Seekable:
				length := min(int64(f.RecordBytes+1)*int64(n/windows+1), int64(sampleBytes/windows), int64(step))
				offset := max(split.Offset+int64(point-passed-step/2), f.Start)
				window := Split{File: split.File, Offset: offset, Length: min(length, f.Size-offset)}
				probes = append(probes, probe{split: window, standsFor: step})
			case streamStart < passed && (f.Format == Document || point-streamStart >= float64(total)/streamProbes):
				streamStart = point
				probes = append(probes, probe{split: split, standsFor: step})
			default:
				probes[len(probes)-1].standsFor += step
			}
		}
		passed += float64(split.Length)
	}
	return probes, false
}

func (s *Source) expectedRecords(split Split) float64 {
	switch f := &s.Files[split.File]; f.Format {
	case Document:
		return 1
	case Parquet:
		return float64(split.Rows)
	default:
		return float64(split.Length) / float64(max(f.RecordBytes, 1))
	}
}

// runProbe reads p.split. A stream or a row group is left once more than the given records or bytes have been read.
func (s *Source) runProbe(ctx context.Context, p *probe, records, bytes int) error {
	f := &s.Files[p.split.File]
	p.read.Extra = make([]Column, len(s.Options.Extra))
	var batch Batch
	decoded := 0
	err := s.readSplit(ctx, p.split, func(c *Chunk) error {
		defer c.Release()
		if !f.Seekable && (p.read.Values.Len() > records || decoded > bytes) {
			return errEnough
		}
		if err := c.Parse(&batch); err != nil {
			return err
		}
		for i := range batch.Len() {
			p.read.take(&batch.Values, batch.Extra, i)
			p.read.ValueBytes += int64(len(batch.Values.At(i)))
		}
		p.read.Records += int64(batch.Len())
		decoded += max(len(c.data), len(batch.Values.data))
		return nil
	})
	switch {
	case err == nil:
		p.read.Complete, p.storedRead = true, float64(p.split.Length)
	case errors.Is(err, errEnough) && f.Format == Parquet:
		p.storedRead = float64(p.split.Length) * float64(p.read.Records) / float64(p.split.Rows)
	case errors.Is(err, errEnough):
		expansion, err := s.expansion(ctx, f)
		p.storedRead = float64(decoded) / expansion
		return err
	case f.Format == CSV && p.split.Offset > 0 && ctx.Err() == nil:
		// The window began inside a quoted cell. The real read reports real faults.
	default:
		return err
	}
	return nil
}

// expansion returns how many bytes of text a stored byte yields at the start of a file. Counting what a probe
// consumed would be cheaper, but a decompressor reads ahead by an amount that differs from run to run.
func (s *Source) expansion(ctx context.Context, f *File) (float64, error) {
	const storedBytes, mostExpansion = 512 << 10, 1000
	stored := min(f.Size, storedBytes)
	text, err := s.openText(ctx, f, stored)
	if err != nil {
		return 1, err
	}
	defer text.close()
	decoded, _ := io.CopyN(io.Discard, text, mostExpansion*stored) // it ends in an error, being cut short
	return float64(max(decoded, 1)) / float64(stored), nil
}

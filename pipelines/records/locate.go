package records

import (
	"context"
	"errors"
	"fmt"

	"example.com/simjoin/pipelines/records/internal/lines"
)

// errEnough ends the reading of a split early.
var errEnough = errors.New("enough was read")

// Locate returns "path:line" for a record, or "path: row N" in Parquet, to go in a message.
// It may read the file up to the record, and gives the path alone if that fails.
func (s *Source) Locate(ctx context.Context, split int, ordinal int64) string {
	part := s.Splits[split]
	f := &s.Files[part.File]
	switch f.Format {
	case Document:
		return f.Name
	case Parquet:
		return f.At(part.FirstRow + ordinal + 1)
	case Lines, JSONLines:
		return s.locateLine(ctx, part, ordinal)
	default:
		place := f.Name
		_ = s.readSplit(ctx, part, func(c *Chunk) error { // a failure leaves the path
			defer c.Release()
			if ordinal >= c.First+int64(c.Count) {
				return nil
			}
			place = c.locate(c.line + int64(lines.Count(c.data[:c.rows[ordinal-c.First].Start])))
			return errEnough
		})
		return place
	}
}

// locateLine names a line that is counted from 0 within a split.
func (s *Source) locateLine(ctx context.Context, split Split, line int64) string {
	f := &s.Files[split.File]
	if split.Offset > f.Start {
		if !f.Format.byLines() {
			return f.Name
		}
		unlimited := *s
		unlimited.Options.MaxRecordBytes = largestRecordBytes
		before := Split{File: split.File, Offset: f.Start, Length: split.Offset - f.Start}
		if err := unlimited.readRange(ctx, before, func(c *Chunk) error {
			line += int64(c.Count)
			c.Release()
			return nil
		}); err != nil {
			return f.Name
		}
	}
	return f.At(f.StartLine + line + 1)
}

// At names a line of the file, or in Parquet a row, counted from 1.
func (f *File) At(line int64) string {
	if f.Format == Parquet {
		return fmt.Sprintf("%s: row %d", f.Name, line)
	}
	return fmt.Sprintf("%s:%d", f.Name, line)
}

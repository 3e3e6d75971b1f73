// Package staging lets a driver and its workers talk through storage, which is all that they share. Workers tell the
// driver things in staged blocks, and it tells them things in columns.
package staging

import (
	"context"
	"io"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/failure"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/results"
	"example.com/simjoin/pipelines/storage"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*stageFn]()) }

// Write writes a PCollection<[]byte> to files, and returns reports that list them under a name.
// What a failed bundle wrote is never listed.
func Write(s beam.Scope, folder job.Folder, name string, data beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("Stage "+name), &stageFn{Folder: string(folder), Name: name}, data)
}

type stageFn struct {
	Folder, Name string

	held []byte
}

func (fn *stageFn) StartBundle(func([]byte)) { fn.held = fn.held[:0] }

func (fn *stageFn) ProcessElement(ctx context.Context, block []byte, emit func([]byte)) error {
	const fileBytes = 32 << 20
	if fn.held = blocks.AppendSized(fn.held, block); len(fn.held) < fileBytes {
		return nil
	}
	return fn.FinishBundle(ctx, emit)
}

func (fn *stageFn) FinishBundle(ctx context.Context, emit func([]byte)) error {
	if len(fn.held) == 0 {
		return nil
	}
	path := storage.TempName(fn.Folder)
	if err := WriteFile(ctx, path, fn.held); err != nil {
		return failure.Mark(err)
	}
	fn.held = fn.held[:0]
	emit(job.Report{Parts: map[string][]results.Part{fn.Name: {{Path: path}}}}.Encode())
	return nil
}

// WriteFile stages one file.
func WriteFile(ctx context.Context, path string, data []byte) error {
	return storage.WriteScratch(ctx, path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Read passes on each block that was staged under a name, in no fixed order.
func Read(ctx context.Context, report job.Report, name string, use func(block []byte) error) error {
	for _, part := range report.Parts[name] {
		data, err := storage.ReadFile(ctx, part.Path)
		for err == nil && len(data) > 0 {
			var block []byte
			block, data = blocks.CutSized(data)
			err = use(block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A Column is a staged file with a number for each record.
type Column struct {
	Path  string
	Width blocks.Uint
	// Starts has the index of each split's first record, and then the number of records.
	Starts []int64
}

// A ColumnReader reads a column through a window, so that a worker fetches only the parts that it needs.
type ColumnReader struct {
	Column
	window   []byte
	from, to int64
}

// At returns the number of a record.
func (r *ColumnReader) At(ctx context.Context, split int, ordinal int64) (uint64, error) {
	const leastRecords, mostRecords = 1 << 10, 1 << 18
	index, width := r.Starts[split]+ordinal, int64(r.Width)
	if index >= r.Starts[split+1] {
		return 0, storage.ErrChanged
	}
	if index < r.from || index >= r.to {
		to := min(index+mostRecords, max(r.Starts[split+1], index+leastRecords), r.Starts[len(r.Starts)-1])
		stored, err := storage.OpenRange(ctx, storage.File{Path: r.Path}, index*width, (to-index)*width)
		if err != nil {
			return 0, err
		}
		defer func() { _ = stored.Close() }() // all that was asked for has been read, or the read has failed
		r.window, r.from, r.to = make([]byte, (to-index)*width), index, to
		if _, err := io.ReadFull(stored, r.window); err != nil {
			return 0, err
		}
	}
	return r.Width.Get(r.window[(index-r.from)*width:]), nil
}

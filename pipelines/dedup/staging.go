package dedup

import (
	"context"
	"encoding/binary"
	"io"
	"iter"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/failure"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/results"
	"example.com/simjoin/pipelines/storage"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*stageFn]()) }

// The driver and its workers share only storage. Workers tell it things in staged blocks, and it tells them things in columns.

// stage writes a PCollection<[]byte> to files, and returns reports that list them under a name.
// What a failed bundle wrote is never listed.
func stage(s beam.Scope, folder job.Folder, name string, data beam.PCollection) beam.PCollection {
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
	if err := storage.WriteScratch(ctx, path, contents(fn.held)); err != nil {
		return failure.Mark(err)
	}
	fn.held = fn.held[:0]
	emit(job.Report{Parts: map[string][]results.Part{fn.Name: {{Path: path}}}}.Encode())
	return nil
}

func contents(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// readStaged passes on each block that was staged under a name, in no fixed order.
func readStaged(ctx context.Context, report job.Report, name string, use func(block []byte) error) error {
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

// A ledger is a block with an entry for each of some records: its place and the size of its text.
type ledger struct {
	block []byte
	last  uint64
}

// unreadable is the size of a record that was rejected.
const unreadable = -1

func (l *ledger) add(place uint64, size int64) {
	l.block, l.last = binary.AppendVarint(binary.AppendVarint(l.block, int64(place-l.last)), size), place
}

func ledgerEntries(block []byte) iter.Seq2[uint64, int64] {
	return func(yield func(place uint64, size int64) bool) {
		for place := uint64(0); len(block) > 0; {
			step, n := binary.Varint(block)
			size, m := binary.Varint(block[n:])
			if place, block = place+uint64(step), block[n+m:]; !yield(place, size) {
				return
			}
		}
	}
}

// A column is a staged file with a number for each record.
type column struct {
	Path  string
	Width blocks.Uint
	// Starts has the index of each split's first record, and then the number of records.
	Starts []int64
}

// A columnReader reads a column through a window, so that a worker fetches only the parts that it needs.
type columnReader struct {
	column
	window   []byte
	from, to int64
}

func (r *columnReader) at(ctx context.Context, split int, ordinal int64) (uint64, error) {
	const windowRecords = 1 << 18
	index, width := r.Starts[split]+ordinal, int64(r.Width)
	if index >= r.Starts[split+1] {
		return 0, storage.ErrChanged
	}
	if index < r.from || index >= r.to {
		to := min(index+windowRecords, r.Starts[split+1])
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

package dedup

import (
	"cmp"
	"context"
	"io"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*copyFn]()) }

const countCopied = "copied"

// copying is the last pass, which writes each input file again without its removed and rejected records.
type copying struct {
	Source *records.Source
	Paths  []string // by file
	// Fates is indexed by file, where other columns are indexed by split.
	Fates column
}

// copyKept writes the files, each whole or not at all, and returns reports that count them.
func copyKept(s beam.Scope, c copying) beam.PCollection {
	s = s.Scope("CopyKept")
	return beam.ParDo(s, &copyFn{Copying: wire.Encode(c)}, job.Numbers(s, len(c.Paths)))
}

func (c *copying) copyFile(ctx context.Context, file int, fates *columnReader) error {
	var failed error
	keep := func(number int64) bool {
		if failed != nil {
			return false
		}
		var f uint64
		f, failed = fates.at(ctx, file, number-1)
		return fate(f) == kept || fate(f) == noRecord
	}
	if c.Source.Files[file].Format == records.Document && c.Fates.Starts[file+1] == c.Fates.Starts[file] {
		keep = func(int64) bool { return true } // an empty file has no record
	}
	if c.Source.Files[file].Format == records.Document && !keep(1) {
		return failed
	}
	return storage.Write(ctx, c.Paths[file], func(w io.Writer) error {
		err := c.Source.CopyKept(ctx, file, keep, w)
		return cmp.Or(failed, err)
	})
}

type copyFn struct {
	Copying []byte

	copying copying
	crew    *pool.Crew[*columnReader, []byte]
	copied  int64
}

func (fn *copyFn) Setup() (err error) {
	fn.copying, err = wire.Decode[copying](fn.Copying)
	return err
}

func (fn *copyFn) StartBundle(ctx context.Context, _ func([]byte)) {
	fn.copied = 0
	fn.crew = pool.New[*columnReader, []byte](ctx, func() *columnReader { return &columnReader{column: fn.copying.Fates} })
}

func (fn *copyFn) ProcessElement(ctx context.Context, file int, emit func([]byte)) error {
	fn.copied++
	return fn.crew.Go(func(fates *columnReader, _ func([]byte)) error { return fn.copying.copyFile(ctx, file, fates) }, emit)
}

func (fn *copyFn) FinishBundle(emit func([]byte)) error {
	_, err := fn.crew.Finish(emit)
	if err == nil {
		emit(tally.Counts{countCopied: fn.copied}.Encode())
	}
	return err
}

func (fn *copyFn) Teardown() { fn.crew.Stop() }

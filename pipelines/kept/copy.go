package kept

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"golang.org/x/sync/errgroup"

	"example.com/simjoin/internal/failure"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/staging"
	"example.com/simjoin/pipelines/storage"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*copyFn]()) }

const countCopied = "copied"

// A Fate is what becomes of a record.
type Fate = byte

// The fates. What is unmarked, such as a blank line of JSON Lines, is copied like a kept record.
const (
	Unmarked Fate = iota
	Kept
	Removed
	Rejected
)

// Copy drafts the kept records. It takes the number of ordinals in each split of the input, and a fate for each of those
// ordinals, in order.
func (f *Folder) Copy(ctx context.Context, runner job.Runner, work job.Folder, splitCounts map[int]int64, fates []Fate) (err error) {
	defer func() {
		if err != nil {
			f.RemoveIfUnused()
		}
	}()
	f.work = work
	c := copying{Source: f.source, Fates: staging.Column{Path: work.Path("fates"), Width: 1, Starts: FileStarts(f.source, splitCounts)}}
	c.Dir, c.Batches = f.draft, batchFiles(f.source.Files)
	for _, name := range f.Copies {
		c.Paths = append(c.Paths, f.Draft(name))
	}
	if err := staging.WriteFile(ctx, c.Fates.Path, fates); err != nil {
		return err
	}
	if err := staging.WriteFile(ctx, f.Draft(markerName), nil); err != nil {
		return err
	}
	report, err := job.Run(ctx, runner, work, func(s beam.Scope) ([]beam.PCollection, error) {
		s = s.Scope("CopyKept")
		return []beam.PCollection{beam.ParDo(s, &copyFn{Copying: wire.Encode(c)}, job.Numbers(s, len(c.Batches)-1))}, nil
	})
	if copied := report.Counts[countCopied]; err == nil && copied != int64(len(c.Paths)) {
		return fmt.Errorf("the job ended with %d of %d files copied", copied, len(c.Paths))
	}
	return err
}

// FileStarts returns the index of the first record of each file, and then the number of records.
func FileStarts(source *records.Source, splitCounts map[int]int64) []int64 {
	starts := make([]int64, len(source.Files)+1)
	for i, split := range source.Splits {
		starts[split.File+1] += splitCounts[i]
	}
	for i := range source.Files {
		starts[i+1] += starts[i]
	}
	return starts
}

// copying writes each input file again without its removed and rejected records.
type copying struct {
	Source *records.Source
	Dir    string
	Paths  []string // by file
	// Fates is indexed by file, where other columns are indexed by split.
	Fates staging.Column
	// Batches has the first file of each batch, and then the number of files.
	Batches []int
}

// batchFiles gathers small files, each of which is too little work for an element.
func batchFiles(files []records.File) (starts []int) {
	const mostFiles, mostBytes = 64, 1 << 20
	var bytes int64
	for i, file := range files {
		if bytes += file.Size; i == 0 || bytes > mostBytes || i-starts[len(starts)-1] == mostFiles {
			starts, bytes = append(starts, i), file.Size
		}
	}
	return append(starts, len(files))
}

// flushesOnce says that there are too many files to wait for the disk after each.
func (c *copying) flushesOnce() bool { return storage.CanFlush && len(c.Paths) > 256 }

func (c *copying) copyBatch(ctx context.Context, batch int) error {
	first, end := c.Batches[batch], c.Batches[batch+1]
	// Waits for the network or the disk can overlap. Without them, more goroutines would only contend for the folder.
	lanes := end - first
	if c.flushesOnce() && storage.IsLocal(c.Dir) && storage.IsLocal(c.Source.Files[first].Path) {
		lanes = 1
	}
	group, ctx := errgroup.WithContext(ctx)
	for lane := range lanes {
		group.Go(func() (err error) {
			fates := &staging.ColumnReader{Column: c.Fates}
			for file := first + lane; file < end && err == nil; file += lanes {
				err = c.copyFile(ctx, file, fates)
			}
			return err
		})
	}
	return group.Wait()
}

func (c *copying) copyFile(ctx context.Context, file int, fates *staging.ColumnReader) error {
	var failed error
	keep := func(number int64) bool {
		if failed != nil {
			return false
		}
		var f uint64
		f, failed = fates.At(ctx, file, number-1)
		return Fate(f) == Kept || Fate(f) == Unmarked
	}
	if c.Source.Files[file].Format == records.Document && c.Fates.Starts[file+1] == c.Fates.Starts[file] {
		keep = func(int64) bool { return true } // an empty file has no record
	}
	if c.Source.Files[file].Format == records.Document && !keep(1) {
		return failed
	}
	write := storage.Write
	if c.flushesOnce() {
		write = storage.WriteScratch
	}
	return write(ctx, c.Paths[file], func(w io.Writer) error {
		err := c.Source.CopyKept(ctx, file, keep, w)
		return cmp.Or(failed, err)
	})
}

type copyFn struct {
	Copying []byte

	copying copying
	crew    *pool.Crew[*copying, []byte]
	copied  int64
}

func (fn *copyFn) Setup() (err error) {
	fn.copying, err = wire.Decode[copying](fn.Copying)
	return err
}

func (fn *copyFn) StartBundle(ctx context.Context, _ func([]byte)) {
	fn.copied = 0
	fn.crew = pool.New[*copying, []byte](ctx, func() *copying { return &fn.copying })
}

func (fn *copyFn) ProcessElement(ctx context.Context, batch int, emit func([]byte)) error {
	fn.copied += int64(fn.copying.Batches[batch+1] - fn.copying.Batches[batch])
	return fn.crew.Go(func(c *copying, _ func([]byte)) error { return c.copyBatch(ctx, batch) }, emit)
}

func (fn *copyFn) FinishBundle(emit func([]byte)) error {
	_, err := fn.crew.Finish(emit)
	if err == nil && fn.copied > 0 && fn.copying.flushesOnce() {
		err = failure.Mark(storage.Flush(fn.copying.Dir))
	}
	if err == nil {
		emit(tally.Counts{countCopied: fn.copied}.Encode())
	}
	return err
}

func (fn *copyFn) Teardown() { fn.crew.Stop() }

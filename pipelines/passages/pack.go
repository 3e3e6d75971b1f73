package passages

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"sync"
	"unicode/utf8"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/internal/failure"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/staging"
	transform "example.com/simjoin/transforms/passages"
)

func init() {
	gob.Register(&packing{})
	beam.RegisterFunction(readPages)
}

// packing makes keyed blocks of sources or, given an index, of excerpts. Its plain blocks list the places of rejected
// records, as varints.
type packing struct {
	Plan *transform.Plan
	// Index lists the staged pages and filters of the references.
	Index *job.Report

	// The goroutines of a DoFn share one directory.
	load      sync.Once
	directory *passages.Directory
	failed    error
}

func (p *packing) NewPacker(in *job.Input, out *job.Output) job.Packer {
	if p.Index == nil {
		return &packer{adder: p.Plan.NewPacker(out.Keyed), in: in, out: out}
	}
	if p.load.Do(p.loadDirectory); p.failed != nil {
		return failedPacker{p.failed}
	}
	return &packer{adder: p.Plan.NewRouter(p.directory, out.Keyed), in: in, out: out}
}

func (p *packing) loadDirectory() {
	var pages [][]byte
	for _, name := range []string{stagedPages, stagedFilters} {
		p.failed = staging.Read(context.Background(), *p.Index, name, func(page []byte) error {
			pages = append(pages, page)
			return nil
		})
		if p.failed != nil {
			return
		}
	}
	p.directory, p.failed = p.Plan.NewDirectory(pages)
}

type failedPacker struct{ err error }

func (p failedPacker) Pack(*job.Batch) error { return p.err }
func (failedPacker) Flush()                  {}

type packer struct {
	adder transform.Adder
	in    *job.Input
	out   *job.Output
}

func isText(b *records.Batch, i int) bool {
	return b.Values.Kind(i) != records.Binary || utf8.Valid(b.Values.At(i))
}

func (p *packer) Pack(b *job.Batch) error {
	var rejected []byte
	for _, bad := range b.Bad {
		rejected = binary.AppendUvarint(rejected, p.in.Place(b.Split, bad.Ordinal))
	}
	for i := range b.Len() {
		if isText(&b.Batch, i) {
			p.adder.Add(b.Place(i), b.ID(i), b.Values.At(i))
			continue
		}
		if err := b.Reject(i, errors.New("the value is not UTF-8 text")); err != nil {
			return err
		}
		rejected = binary.AppendUvarint(rejected, b.Place(i))
	}
	if len(rejected) > 0 {
		p.out.Plain(rejected)
	}
	return nil
}

func (p *packer) Flush() { p.out.Counts.Add(p.adder.Flush()) }

// loadPages returns the staged pages as a PCollection<[]byte>.
func loadPages(s beam.Scope, index job.Report) beam.PCollection {
	s = s.Scope("LoadPages")
	return beam.ParDo(s, readPages, beam.Create(s, index.Encode()))
}

func readPages(ctx context.Context, encoded []byte, emit func([]byte)) error {
	index, err := wire.Decode[job.Report](encoded)
	if err != nil {
		return err
	}
	return failure.Mark(staging.Read(ctx, index, stagedPages, func(page []byte) error {
		emit(page)
		return nil
	}))
}

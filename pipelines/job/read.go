package job

import (
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/failure"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/records"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*readFn]()) }

// Names of the counts that [Read] reports. Rejected records are among those read.
const (
	CountRead     = "read"
	CountRejected = "rejected"
)

// Packing is the settings of what a job does with the records that it reads. It travels by encoding/gob.
type Packing interface {
	// NewPacker returns the code and scratch space of one goroutine.
	NewPacker(in *Input, out *Output) Packer
}

// A ReportPacking sends its reports among its plain blocks, and none to the third result of [Read].
type ReportPacking interface {
	Packing
	// PackReport makes a plain block of an encoded report.
	PackReport(encoded []byte) []byte
}

// A Packer turns records into blocks.
type Packer interface {
	// Pack takes a batch, which is valid only during the call.
	Pack(b *Batch) error
	// Flush sends what Pack has held back.
	Flush()
}

// A Batch is some consecutive records of one split.
type Batch struct {
	records.Batch
	Collection, Split int

	ctx   context.Context
	input *Input
	out   *Output
}

// Place returns the place of record i.
func (b *Batch) Place(i int) uint64 { return b.input.Place(b.Split, b.Ordinals[i]) }

// Reject deals with a record whose value is of no use. If bad records are to be skipped it counts and lists the record;
// otherwise it returns the job's error, with the file and line.
func (b *Batch) Reject(i int, reason error) error {
	if !b.input.Sources[b.Collection].Options.SkipBad {
		return fmt.Errorf("%s: %w", b.input.Locate(b.ctx, b.Place(i)), reason)
	}
	b.out.reject(Rejected{b.Place(i), b.Line(b.Ordinals[i]), reason.Error()})
	return nil
}

// Output is where a packer sends its blocks.
type Output struct {
	// Counts go into the bundle's report.
	Counts tally.Counts

	send     func(blocks.Block)
	rejected Report
}

const unkeyed = -1

// Plain sends a block to the first result of [Read].
func (o *Output) Plain(block []byte) { o.send(blocks.Block{Key: unkeyed, Data: block}) }

// Keyed sends a block to the second result of [Read]. It can serve as the Send of a [blocks.Scatter].
func (o *Output) Keyed(block blocks.Block) { o.send(block) }

func (o *Output) reject(record Rejected) {
	o.Counts[CountRejected]++
	if o.rejected.Rejected = append(o.rejected.Rejected, record); len(o.rejected.Rejected) > 2*MaxListed {
		o.rejected.trimRejected()
	}
}

// Read reads the input on every core and packs its records. It returns the packers' plain blocks as a
// PCollection<[]byte>, their keyed blocks as KV<int, []byte>, and encoded reports.
func Read(s beam.Scope, in *Input, packing Packing) (plain, keyed, reports beam.PCollection) {
	s = s.Scope("job.Read")
	return beam.ParDo3(s, &readFn{Input: wire.Encode(in), Packing: wire.Encode(packing)}, Numbers(s, len(in.Splits)))
}

type readFn struct {
	Input, Packing []byte

	input   *Input
	packing Packing
	crew    *pool.Crew[*reader, blocks.Block]
	report  Report
}

type reader struct {
	batch  Batch
	out    Output
	packer Packer
}

func (fn *readFn) Setup() (err error) {
	if fn.input, err = wire.Decode[*Input](fn.Input); err == nil {
		fn.packing, err = wire.Decode[Packing](fn.Packing)
	}
	return err
}

func (fn *readFn) StartBundle(ctx context.Context, _ func([]byte), _ func(int, []byte), _ func([]byte)) {
	fn.report = Report{SplitCounts: map[int]int64{}}
	fn.crew = pool.New[*reader, blocks.Block](ctx, func() *reader {
		r := &reader{out: Output{Counts: tally.Counts{}}}
		r.batch = Batch{ctx: ctx, input: fn.input, out: &r.out}
		r.packer = fn.packing.NewPacker(fn.input, &r.out)
		return r
	})
}

func (fn *readFn) ProcessElement(ctx context.Context, split int, plain func([]byte), keyed func(int, []byte), _ func([]byte)) error {
	source, file := fn.input.File(split)
	count, err := source.Chunks(ctx, fn.input.Splits[split].Index, func(chunk *records.Chunk) error {
		return fn.crew.Go(func(r *reader, send func(blocks.Block)) error {
			defer chunk.Release()
			r.out.send = send
			return r.read(split, chunk)
		}, route(plain, keyed))
	})
	if err == nil && count > 1<<fn.input.OrdinalBits {
		err = fmt.Errorf("%s: more than %d records in one part of a file", file.Name, int64(1)<<fn.input.OrdinalBits)
	}
	fn.report.SplitCounts[split] = count
	return failure.Mark(err)
}

func route(plain func([]byte), keyed func(int, []byte)) func(blocks.Block) {
	return func(b blocks.Block) {
		if b.Key == unkeyed {
			plain(b.Data)
		} else {
			keyed(b.Key, b.Data)
		}
	}
}

func (r *reader) read(split int, chunk *records.Chunk) error {
	b := &r.batch
	b.Collection, b.Split = b.input.Splits[split].Collection, split
	if err := chunk.Parse(&b.Batch); err != nil {
		return err
	}
	for _, bad := range b.Bad {
		r.out.reject(Rejected{b.input.Place(split, bad.Ordinal), bad.Line, bad.Reason})
	}
	r.out.Counts[CountRead] += int64(b.Len() + len(b.Bad))
	tally.Progress.Records.Add(int64(b.Len()))
	return r.packer.Pack(b)
}

func (fn *readFn) FinishBundle(plain func([]byte), keyed func(int, []byte), emitReport func([]byte)) error {
	readers, err := fn.crew.Finish(route(plain, keyed))
	if err != nil {
		return err
	}
	for _, r := range readers {
		r.out.send = route(plain, keyed)
		r.packer.Flush()
		fn.report.Add(Report{Counts: r.out.Counts, Rejected: r.out.rejected.Rejected})
	}
	if packing, ok := fn.packing.(ReportPacking); ok {
		plain(packing.PackReport(fn.report.Encode()))
	} else {
		emitReport(fn.report.Encode())
	}
	return nil
}

func (fn *readFn) Teardown() { fn.crew.Stop() }

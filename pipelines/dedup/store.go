package dedup

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/kept"
	"example.com/simjoin/pipelines/staging"
	"example.com/simjoin/pipelines/state"
	"example.com/simjoin/pipelines/storage"
)

func init() {
	gob.Register(&storing{})
	beam.RegisterDoFn(reflect.TypeFor[*writeKeysFn]())
	beam.RegisterDoFn(reflect.TypeFor[*sumFn]())
}

const stagedReceipts = "receipts"

// A receipt tells the driver what a worker has stored. The files of a bundle that failed have none, and are never listed.
type receipt struct {
	Keys, Texts []state.File
	// Sums are those of the input files from FirstSum on.
	FirstSum int
	Sums     [][]byte
	// Failure is that of a packer's Flush, which cannot return one.
	Failure string
}

// store runs a fourth pipeline, which writes the state's files for the kept documents. Only their keys are shuffled.
func (j *dedupJob) store(ctx context.Context, summary *Summary) (batch state.Batch, err error) {
	s := j.schedule
	if s.run.Files > 0 {
		if batch, err = j.storeDocuments(ctx, share(s.run.Added, summary.Read+summary.References)); err != nil {
			return batch, err
		}
	}
	if stored := (&state.Manifest{Texts: batch.Texts}).Documents(); stored != s.run.Added {
		return batch, fmt.Errorf("the job ended with %d of %d documents stored", stored, s.run.Added)
	}
	batch.Inputs, err = s.draft.WriteInputs(ctx, s.inputs)
	return batch, err
}

func (j *dedupJob) storeDocuments(ctx context.Context, shareStored float64) (batch state.Batch, err error) {
	const rangeBytes = 2 << 20
	s, source := j.schedule, j.input.Sources[0]
	input, err := job.NewInput(source)
	if err != nil {
		return batch, err
	}
	packing := &storing{Reading: j.reading, Draft: s.draft, First: s.run.First, SplitCounts: j.census.splitCounts, KeyBytes: j.reading.Plan.ShuffleBytes * shareStored}
	packing.Ranges = int(packing.KeyBytes/rangeBytes) + 1
	packing.Fates = staging.Column{Path: j.folder.Path("stored"), Width: 1, Starts: j.census.starts}
	if err := staging.WriteFile(ctx, packing.Fates.Path, j.census.fates); err != nil {
		return batch, err
	}
	var files []storage.File
	for _, f := range source.Files {
		files = append(files, f.File)
	}
	tally.Progress.Records.Store(0)
	report, err := job.Run(ctx, j.runner, j.folder, func(scope beam.Scope) ([]beam.PCollection, error) {
		scope = scope.Scope("Store")
		texts, rows, _ := job.Read(scope, input, packing)
		keys := beam.ParDo(scope, &writeKeysFn{Draft: s.draft}, beam.GroupByKey(scope, rows))
		step := len(files)/mostSumTasks + 1
		sums := beam.ParDo(scope, &sumFn{Files: wire.Encode(files), Step: step}, job.Numbers(scope, (len(files)+step-1)/step))
		return []beam.PCollection{staging.Write(scope, j.folder, stagedReceipts, beam.Flatten(scope, texts, keys, sums))}, nil
	})
	if err != nil {
		return batch, err
	}
	err = staging.Read(ctx, report, stagedReceipts, func(block []byte) error {
		r, err := wire.Decode[receipt](block)
		if r.Failure != "" {
			return errors.New(r.Failure)
		}
		batch.Keys, batch.Texts = append(batch.Keys, r.Keys...), append(batch.Texts, r.Texts...)
		for i, sum := range r.Sums {
			s.inputs[r.FirstSum+i].Sum = sum
		}
		return err
	})
	return batch, err
}

// storing is the last pass over the input. It writes texts as it goes. Its keyed blocks are keys, and its plain ones receipts.
type storing struct {
	Reading reading
	Draft   state.Draft
	// First is the number of the run's first record.
	First       uint64
	Fates       staging.Column
	SplitCounts map[int]int64
	// KeyBytes estimates the keys, which are cut into so many Ranges.
	KeyBytes float64
	Ranges   int
}

func (s *storing) NewPacker(in *job.Input, out *job.Output) job.Packer {
	p := &storePacker{
		storing: s, reader: reader{reading: s.Reading}, fates: staging.ColumnReader{Column: s.Fates}, numbering: in.Number(s.SplitCounts),
		sketcher: s.Reading.Plan.NewSketcher(), texts: s.Draft.NewTextWriter(), keys: blocks.NewScatter(s.Ranges, 1, s.KeyBytes), out: out,
	}
	p.keys.Send = out.Keyed
	return p
}

type storePacker struct {
	*storing
	reader
	fates     staging.ColumnReader
	numbering *job.Numbering
	sketcher  *dedup.Sketcher
	texts     *state.TextWriter
	keys      *blocks.Scatter
	out       *job.Output
}

func (p *storePacker) Pack(b *job.Batch) error {
	ctx := context.Background()
	_, file := p.numbering.File(b.Split)
	d := state.Document{File: []byte(file.Name)}
	for i, ordinal := range b.Ordinals {
		fate, err := p.fates.At(ctx, b.Split, ordinal)
		if err != nil {
			return err
		}
		if kept.Fate(fate) != kept.Kept {
			continue
		}
		if d.Text, err = p.text(&b.Batch, i); err != nil {
			return err
		}
		block, blocked := p.blockOf(&b.Batch, i)
		sketch := p.sketcher.Sketch(d.Text)
		if !blocked || sketch == nil {
			continue // it can match nothing
		}
		index := p.Fates.Starts[b.Split] + ordinal
		for _, key := range p.sketcher.KeysInBlock(sketch, block) {
			state.PutKey(p.keys.Row(state.KeyRange(key, p.Ranges), state.KeyRowBytes), key, uint32(index))
		}
		d.Number, d.Record, d.ID, d.Block = p.First+uint64(index), p.numbering.Record(b.Place(i)), b.ID(i), block
		if err := p.texts.Add(ctx, &d); err != nil {
			return err
		}
	}
	return p.texts.Break(ctx)
}

func (p *storePacker) Flush() {
	p.keys.Flush()
	var r receipt
	var err error
	if r.Texts, err = p.texts.Finish(context.Background()); err != nil {
		r.Failure = err.Error()
	}
	p.out.Plain(wire.Encode(r))
}

// crewed ends the bundles of a DoFn whose workers hold nothing back.
type crewed[State any] struct{ crew *pool.Crew[State, []byte] }

func (fn *crewed[State]) FinishBundle(emit func([]byte)) error {
	_, err := fn.crew.Finish(emit)
	return err
}

func (fn *crewed[State]) Teardown() { fn.crew.Stop() }

// receipting is the common part of DoFns whose tasks each yield a receipt.
type receipting struct{ crewed[struct{}] }

func (fn *receipting) StartBundle(ctx context.Context, _ func([]byte)) {
	fn.crew = pool.New[struct{}, []byte](ctx, func() struct{} { return struct{}{} })
}

func (fn *receipting) start(task func(*receipt) error, emit func([]byte)) error {
	return fn.crew.Go(func(_ struct{}, send func([]byte)) error {
		var r receipt
		err := task(&r)
		send(wire.Encode(r))
		return err
	}, emit)
}

// writeKeysFn writes a file for each range of keys.
type writeKeysFn struct {
	Draft state.Draft

	receipting
}

func (fn *writeKeysFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool, emit func([]byte)) error {
	var rows [][]byte
	for _, block := range blocks.Collect(next) {
		rows = append(rows, block[1:])
	}
	return fn.start(func(r *receipt) (err error) {
		r.Keys, err = fn.Draft.WriteKeys(ctx, rows)
		return err
	}, emit)
}

const mostSumTasks = 1024

// sumFn hashes the input files, Step at a time, so that later runs can tell one that was touched from one that was changed.
type sumFn struct {
	Files []byte
	Step  int

	receipting
	files []storage.File
}

func (fn *sumFn) Setup() (err error) {
	fn.files, err = wire.Decode[[]storage.File](fn.Files)
	return err
}

func (fn *sumFn) ProcessElement(ctx context.Context, task int, emit func([]byte)) error {
	return fn.start(func(r *receipt) error {
		r.FirstSum = task * fn.Step
		files := fn.files[r.FirstSum:min(r.FirstSum+fn.Step, len(fn.files))]
		r.Sums = make([][]byte, len(files))
		return state.ForEach(ctx, files[0].Path, len(files), func(ctx context.Context, i int) (err error) {
			r.Sums[i], err = state.Sum(ctx, files[i])
			return err
		})
	}, emit)
}

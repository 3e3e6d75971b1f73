package passages

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/wire"
)

func init() {
	beam.RegisterDoFn(reflect.TypeFor[*blockFn]())
	beam.RegisterDoFn(reflect.TypeFor[*groupFn]())
}

// A team runs a step on every core, for a DoFn whose side input is pages and whose outputs are blocks and pages.
type team struct {
	plan      *Plan
	directory *passages.Directory
	crew      *pool.Crew[*worker, blocks.Block]
}

// open readies the team, if this is the first element of a bundle.
func (t *team) open(ctx context.Context, plan []byte, step string, pages func(*[]byte) bool) (err error) {
	if t.directory == nil {
		if t.plan, err = wire.Decode[*Plan](plan); err != nil {
			return err
		}
		if t.directory, err = t.plan.NewDirectory(blocks.Collect(pages)); err != nil {
			return err
		}
	}
	if t.crew == nil {
		t.crew = pool.New[*worker, blocks.Block](ctx, func() *worker { return newWorker(t.plan, t.directory, step) })
	}
	return nil
}

func (t *team) run(key int, group [][]byte, emit func(int, []byte), emitPage func([]byte)) error {
	return t.crew.Go(func(w *worker, send func(blocks.Block)) error {
		w.sendTo(send)
		w.step(key, group)
		return nil
	}, sortOutput(emit, emitPage))
}

func sortOutput(emit func(int, []byte), emitPage func([]byte)) func(blocks.Block) {
	return func(b blocks.Block) {
		if b.Key == pageKey {
			emitPage(b.Data)
		} else {
			emit(b.Key, b.Data)
		}
	}
}

func (t *team) FinishBundle(_ func(*[]byte) bool, emit func(int, []byte), emitPage func([]byte)) error {
	if t.crew == nil {
		return nil
	}
	workers, err := t.crew.Finish(sortOutput(emit, emitPage))
	t.crew = nil
	for _, w := range workers {
		if w.scatter != nil {
			w.scatter.FlushTo(blocks.To(emit))
		}
	}
	return err
}

func (t *team) Teardown() { t.crew.Stop() }

// blockFn runs a step on each block.
type blockFn struct {
	Plan []byte
	Step string

	team `json:"-"`
}

func (fn *blockFn) ProcessElement(ctx context.Context, key int, block []byte, pages func(*[]byte) bool, emit func(int, []byte), emitPage func([]byte)) error {
	if err := fn.open(ctx, fn.Plan, fn.Step, pages); err != nil {
		return err
	}
	return fn.run(key, [][]byte{block}, emit, emitPage)
}

// groupFn runs a step on each group.
type groupFn blockFn

func (fn *groupFn) ProcessElement(ctx context.Context, key int, next, pages func(*[]byte) bool, emit func(int, []byte), emitPage func([]byte)) error {
	if err := fn.open(ctx, fn.Plan, fn.Step, pages); err != nil {
		return err
	}
	return fn.run(key, blocks.Collect(next), emit, emitPage)
}

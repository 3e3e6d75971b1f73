package join

import (
	"context"
	"encoding/gob"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/wire"
)

func init() {
	beam.RegisterDoFn(reflect.TypeFor[*scatterFn]())
	gob.Register(hashPartitioner(0))
}

// A Partitioner gives each place a key below Keys. It travels by encoding/gob.
type Partitioner interface {
	Keys() int
	Key(place uint64) int
}

type hashPartitioner int

func (n hashPartitioner) Keys() int            { return int(n) }
func (n hashPartitioner) Key(place uint64) int { return join.CellOf(place, int(n)) }

// ScatterParams says how [Scatter] keys pairs.
type ScatterParams struct {
	Format      PairFormat
	Partitioner Partitioner
	// ByLeft and ByRight send a pair to the key of that place. With both, it is sent twice.
	ByLeft, ByRight bool
}

// Scatter turns a PCollection<[]byte> of blocks of pairs into KV<int, []byte>, ready for a GroupByKey. Each block that it
// emits has the tag 0 before its pairs.
func Scatter(s beam.Scope, pairs beam.PCollection, params ScatterParams) beam.PCollection {
	return beam.ParDo(s.Scope("join.Scatter"), &scatterFn{Params: wire.Encode(params)}, pairs)
}

type scatterFn struct {
	Params []byte

	params ScatterParams
	crew   *pool.Crew[*blocks.Scatter, blocks.Block]
}

func (fn *scatterFn) Setup() (err error) {
	fn.params, err = wire.Decode[ScatterParams](fn.Params)
	return err
}

func (fn *scatterFn) StartBundle(ctx context.Context, _ func(int, []byte)) {
	fn.crew = pool.New[*blocks.Scatter, blocks.Block](ctx, func() *blocks.Scatter {
		return blocks.NewGrowingScatter(fn.params.Partitioner.Keys(), 1)
	})
}

func (fn *scatterFn) ProcessElement(block []byte, emit func(int, []byte)) error {
	return fn.crew.Go(func(scatter *blocks.Scatter, send func(blocks.Block)) error {
		scatter.Send = send
		if fn.params.ByLeft {
			fn.params.scatter(scatter, block, 0)
		}
		if fn.params.ByRight {
			fn.params.scatter(scatter, block, int(fn.params.Format.Place))
		}
		return nil
	}, blocks.To(emit))
}

func (fn *scatterFn) FinishBundle(emit func(int, []byte)) error {
	scatters, err := fn.crew.Finish(blocks.To(emit))
	for _, scatter := range scatters {
		scatter.FlushTo(blocks.To(emit))
	}
	return err
}

func (fn *scatterFn) Teardown() { fn.crew.Stop() }

// scatter sends each row to the key of the place at the given offset.
func (p *ScatterParams) scatter(to *blocks.Scatter, rows []byte, offset int) {
	for size := p.Format.Size(); len(rows) > 0; rows = rows[size:] {
		key := p.Partitioner.Key(p.Format.Place.Get(rows[offset:]))
		row := to.TryRow(key, size)
		if row == nil {
			row = to.Row(key, size)
		}
		// One copy of a fixed size is quicker than a call.
		if min(cap(row), len(rows)) >= len(rowRoom{}) {
			*(*rowRoom)(row[:cap(row)]) = rowRoom(rows)
		} else {
			copy(row, rows)
		}
	}
}

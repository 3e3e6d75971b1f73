package join

import (
	"context"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/pipelines/job"
	skeleton "example.com/simjoin/transforms/join"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*attachFn]()) }

// attachFn takes the labels of a range and the pairs whose right record lies in it. It gives each pair that record's label,
// and keys it by the range of its left record.
type attachFn struct {
	Format skeleton.PairFormat
	Ranges job.Ranges

	crew *pool.Crew[*attacher, blocks.Block]
}

type attacher struct {
	labels  labelTable
	scatter *blocks.Scatter
}

func (fn *attachFn) StartBundle(ctx context.Context, _ func(int, []byte)) {
	fn.crew = pool.New[*attacher, blocks.Block](ctx, func() *attacher {
		return &attacher{scatter: blocks.NewGrowingScatter(fn.Ranges.Keys(), tags)}
	})
}

func (fn *attachFn) ProcessElement(_ int, next func(*[]byte) bool, emit func(int, []byte)) error {
	group := blocks.Collect(next)
	if !slices.ContainsFunc(group, holdsPairs) {
		return nil
	}
	return fn.crew.Go(func(a *attacher, send func(blocks.Block)) error {
		a.scatter.Send = send
		a.labels.load(group, fn.Format.Place)
		size := fn.Format.Size()
		for _, block := range group {
			for rows := block[1:]; block[0] == tagPairs && len(rows) > 0; rows = rows[size:] {
				pair := fn.Format.Get(rows)
				label := a.labels.find(pair.Right)
				row := a.scatter.Row(a.scatter.Bin(fn.Ranges.Key(pair.Left), tagLabelled), size+blocks.SizedLen(len(label)))
				blocks.PutSized(fn.Format.Put(row, pair), label)
			}
		}
		return nil
	}, blocks.To(emit))
}

func holdsPairs(block []byte) bool { return block[0] != tagLabels }

func (fn *attachFn) FinishBundle(emit func(int, []byte)) error {
	attachers, err := fn.crew.Finish(blocks.To(emit))
	for _, a := range attachers {
		a.scatter.FlushTo(blocks.To(emit))
	}
	return err
}

func (fn *attachFn) Teardown() { fn.crew.Stop() }

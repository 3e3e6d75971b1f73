package join

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/tally"
)

func init() {
	beam.RegisterDoFn(reflect.TypeFor[*bestFn]())
	beam.RegisterDoFn(reflect.TypeFor[*componentsFn]())
}

// mergeBest brings together what each reducer holds to be a record's best partners, and keeps the best of them.
func mergeBest(s beam.Scope, pairs beam.PCollection, plan *Plan) beam.PCollection {
	const pairsPerKey, mostKeys = 1 << 16, 1 << 14
	s = s.Scope("MergeBest")
	keys := hashPartitioner(min(1+plan.Records*float64(min(plan.Goal.Best, 100))/pairsPerKey, mostKeys))
	keyed := Scatter(s, pairs, ScatterParams{Format: plan.PairFormat(), Partitioner: keys, ByLeft: true})
	fn := &bestFn{Format: plan.PairFormat(), Best: plan.Goal.Best, DetailBits: plan.Scheme.Layout().DetailBits}
	return beam.ParDo(s, fn, beam.GroupByKey(s, keyed))
}

type bestFn struct {
	Format     PairFormat
	Best       int
	DetailBits int

	sorter join.Sorter
	pairs  []join.Pair
}

func (fn *bestFn) ProcessElement(_ int, next func(*[]byte) bool, emit func([]byte)) {
	fn.pairs = fn.pairs[:0]
	for block := []byte(nil); next(&block); {
		fn.pairs = fn.Format.Append(fn.pairs, block[1:])
	}
	fn.pairs = join.KeepBest(fn.sorter.Sort(fn.pairs), fn.Best, join.Nearer(fn.DetailBits))
	packer := pairPacker{format: fn.Format, send: emit}
	packer.Write(fn.pairs)
	packer.flush()
}

// mergeComponents joins the reducers' spanning forests on one worker, which must hold every record that has a partner.
func mergeComponents(s beam.Scope, edges beam.PCollection, plan *Plan) (members, tallies beam.PCollection) {
	s = s.Scope("MergeComponents")
	return beam.ParDo2(s, &componentsFn{Format: plan.PairFormat()}, beam.GroupByKey(s, beam.AddFixedKey(s, edges)))
}

type componentsFn struct{ Format PairFormat }

func (fn *componentsFn) ProcessElement(_ int, next func(*[]byte) bool, emit, emitTally func([]byte)) {
	var components join.Components
	var edges []join.Pair
	for block := []byte(nil); next(&block); {
		edges = fn.Format.Append(edges[:0], block)
		for _, edge := range edges {
			components.Union(edge.Left, edge.Right)
		}
	}
	packer := pairPacker{format: fn.Format, send: emit}
	var count int64
	for place, first := range components.All() {
		packer.Write([]join.Pair{{Left: place, Right: first}})
		if place == first {
			count++
		}
	}
	packer.flush()
	emitTally(tally.Counts{CountComponents: count}.Encode())
}

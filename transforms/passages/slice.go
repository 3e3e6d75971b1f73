package passages

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spaolacci/murmur3"

	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/side"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
)

func init() {
	beam.RegisterDoFn(reflect.TypeFor[*weighFn]())
	beam.RegisterDoFn(reflect.TypeFor[*sliceFn]())
}

// CountExcerptBytes names the count of the bytes of excerpts that were shuffled.
const CountExcerptBytes = "excerpt_bytes"

// A weighing is a tally that also has the bytes of excerpts for each shard.
type weighing struct {
	Counts tally.Counts
	Shards map[int]int64
}

// slice bounds the groups that are aligned. A shard that attracts many excerpts is copied, and each copy gets a slice of
// them. A shard that attracts none is dropped.
func slice(s beam.Scope, sources, excerpts beam.PCollection, plan *Plan) (sliced, weighings beam.PCollection) {
	s = s.Scope("Slice")
	weighings = beam.ParDo(s, &weighFn{}, excerpts)
	weights := side.Whole(s, weighings)
	rekey := func(c beam.PCollection) beam.PCollection {
		return beam.ParDo(s, &sliceFn{Shards: plan.Shards, SliceBytes: plan.SliceBytes}, c, weights)
	}
	// Flink's job server cannot translate the Flatten if it comes first.
	return beam.Flatten(s, rekey(sources), rekey(excerpts)), weighings
}

type weighFn struct{ total weighing }

func (fn *weighFn) StartBundle(func([]byte)) { fn.total = weighing{tally.Counts{}, map[int]int64{}} }

// ProcessElement leaves out the tag, so that the totals are the same however a retried bundle cuts its blocks.
func (fn *weighFn) ProcessElement(shard int, block []byte, _ func([]byte)) {
	fn.total.Shards[shard] += int64(len(block) - 1)
	fn.total.Counts[CountExcerptBytes] += int64(len(block) - 1)
}

func (fn *weighFn) FinishBundle(emit func([]byte)) { emit(wire.Encode(fn.total)) }

type sliceFn struct {
	Shards     int
	SliceBytes int64

	volumes []int64
}

func (fn *sliceFn) ProcessElement(shard int, block []byte, weighings func(*[]byte) bool, emit func(int, []byte)) error {
	if fn.volumes == nil {
		volumes := make([]int64, fn.Shards)
		for _, encoded := range blocks.Collect(weighings) {
			w, err := wire.Decode[weighing](encoded)
			if err != nil {
				return err
			}
			for shard, bytes := range w.Shards {
				volumes[shard] += bytes
			}
		}
		fn.volumes = volumes
	}
	slices := int((fn.volumes[shard] + fn.SliceBytes - 1) / fn.SliceBytes)
	if block[0] == tagSources {
		for i := range slices {
			emit(i*fn.Shards+shard, block)
		}
		return nil
	}
	const head = 16 // holds the place of the first document
	emit(int(murmur3.Sum64(block[:min(len(block), head)])%uint64(slices))*fn.Shards+shard, block)
	return nil
}

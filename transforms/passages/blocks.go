package passages

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/internal/side"
	"example.com/simjoin/internal/wire"
)

func init() { beam.RegisterFunction(forward) }

// Within searches one collection, given as the KV<int, []byte> of a [Packer]. Its results are those of [Align].
func Within(s beam.Scope, sources beam.PCollection, plan *Plan) (pairs, tallies beam.PCollection) {
	s = s.Scope("passages.Within")
	anchors, common := plan.anchors(s, sources)
	routes, crowds := plan.eachGroup(s, stepRoute, noPages(s), anchors)
	// Flink's job server cannot translate this Flatten unless each of its inputs has no other consumer.
	excerpts, _ := plan.eachGroup(s, stepCut, noPages(s), beam.Flatten(s, beam.ParDo(s, forward, sources), routes))
	return Align(s, sources, excerpts, beam.Flatten(s, common, crowds), plan)
}

// Index takes references, as the KV<int, []byte> of a [Packer], and returns two PCollection<[]byte>s of pages.
// A [Router] needs a directory of both, and [Align] only the first, which is small.
func Index(s beam.Scope, references beam.PCollection, plan *Plan) (pages, filters beam.PCollection) {
	s = s.Scope("passages.Index")
	anchors, common := plan.anchors(s, references)
	keyedFilters, crowds := plan.eachGroup(s, stepFilter, noPages(s), anchors)
	return beam.Flatten(s, common, crowds), beam.DropKey(s, keyedFilters)
}

// Align compares the excerpts of a [Router] with the sources. It returns encoded tallies, and KV<int, []byte> keyed by
// [Plan.Output]. After a tag, such a block holds encoded [passages.Pair]s, each after its length.
func Align(s beam.Scope, sources, excerpts, pages beam.PCollection, plan *Plan) (pairs, tallies beam.PCollection) {
	s = s.Scope("passages.Align")
	sliced, volumes := slice(s, sources, excerpts, plan)
	pairs, _ = plan.eachGroup(s, stepAlign, pages, sliced)
	return pairs, volumes
}

// anchors winnows the sources twice: to find the common k-grams, and then without them.
func (p *Plan) anchors(s beam.Scope, sources beam.PCollection) (anchors, common beam.PCollection) {
	_, common = p.eachGroup(s, stepCommon, noPages(s), p.eachBlock(s, stepSurvey, noPages(s), sources))
	return p.eachBlock(s, stepWinnow, common, sources), common
}

func forward(key int, block []byte) (int, []byte) { return key, block }

func noPages(s beam.Scope) beam.PCollection { return beam.Create(s, wire.Encode(passages.Page{})) }

func (p *Plan) eachBlock(s beam.Scope, step string, pages, keyed beam.PCollection) beam.PCollection {
	s = s.Scope(step)
	keyed, _ = beam.ParDo2(s, &blockFn{Plan: wire.Encode(p), Step: step}, keyed, side.Whole(s, pages))
	return keyed
}

func (p *Plan) eachGroup(s beam.Scope, step string, pages, input beam.PCollection) (keyed, newPages beam.PCollection) {
	s = s.Scope(step)
	return beam.ParDo2(s, &groupFn{Plan: wire.Encode(p), Step: step}, beam.GroupByKey(s, input), side.Whole(s, pages))
}

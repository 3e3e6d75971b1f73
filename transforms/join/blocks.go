package join

import (
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"example.com/simjoin/internal/wire"
)

// Names of the measured counts in the tallies of [Blocks].
const (
	CountShuffledRows  = "shuffled_rows"
	CountShuffledBytes = "shuffled_bytes"
	CountGroups        = "shuffle_groups"
	CountKeys          = "keys"
	CountComparisons   = "comparisons"
	CountPairs         = "pairs"
	CountComponents    = "components"
)

// Blocks joins a PCollection<[]byte> of blocks made by [Records.Pack], in the global window.
//
// It returns a PCollection<[]byte> of blocks of pairs in the plan's [PairFormat], and one of encoded tallies. If the goal
// is groups, there is a pair for each record that has a partner: the record, and the smallest place of its component.
func Blocks(s beam.Scope, records beam.PCollection, plan *Plan) (pairs, tallies beam.PCollection, err error) {
	if err := checkWindow(records); err != nil {
		return pairs, tallies, err
	}
	s = s.Scope("join." + plan.Candidate.Algorithm)
	encoded := wire.Encode(plan)
	keyed := beam.ParDo(s.Scope("EmitKeys"), &mapFn{Plan: encoded}, records)
	pairs, reduceTallies := beam.ParDo2(s.Scope("Reduce"), &reduceFn{Plan: encoded}, beam.GroupByKey(s, keyed))
	all := []beam.PCollection{reduceTallies}
	switch {
	case plan.Goal.Groups:
		pairs, tallies = mergeComponents(s, pairs, plan)
		all = append(all, tallies)
	case plan.Goal.Best > 0:
		pairs = mergeBest(s, pairs, plan)
	}
	return pairs, beam.Flatten(s, all...), nil
}

func checkWindow(c beam.PCollection) error {
	if !c.IsValid() {
		return errors.New("the input must be a valid PCollection")
	}
	if c.WindowingStrategy().Fn.Kind != window.GlobalWindows {
		return errors.New("the input must be in the global window, got " + c.WindowingStrategy().Fn.String())
	}
	return nil
}

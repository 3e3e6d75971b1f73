// Package dedup removes near-duplicate documents on Beam, with proof for each removal.
//
// A document is removed exactly when an earlier kept one is nominated with it and their exact similarity reaches the
// threshold; package algorithms/dedup has the rule. The answer is the same on any runner and with any partitioning.
//
// There are two shuffles. The first carries only sketches, and finds the connected components of nominated documents.
// The second carries the text of those documents, and of no others, to one reducer for each component.
//
// [Removals] does it all, on an element for each document. Its steps are exported too, and work on packed blocks:
// a [Packer] feeds [Link], and a [Router] feeds [Walk].
package dedup

import (
	"fmt"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/algorithms/hamming"
	joinalgo "example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/transforms/join"
)

// DefaultMaxComponentBytes is the default of [Plan.MaxComponentBytes].
const DefaultMaxComponentBytes = 1 << 30

// A Plan is everything that is settled before a graph is built. It travels by encoding/gob.
type Plan struct {
	dedup.Plan
	// Documents is the estimated size of the input, references included.
	Documents int64
	// Place is the size of a place in a block.
	Place blocks.Uint
	// Cells is the number of groups in the first shuffle, and ShuffleBytes its estimated size.
	Cells        int
	ShuffleBytes float64
	// Join finds the nominated pairs, if the method has no keys.
	Join *join.Plan
	// History, if any, is set by [Plan.SetHistory].
	History History
	// MaxComponentBytes is the most text that a component may have. A reducer needs a few times as much memory.
	MaxComponentBytes int64
}

// NewPlan fits the shuffles to about that many documents, with places up to maxPlace. The sample, which may be empty,
// helps to plan a join of SimHashes, or a recall of 1.
func NewPlan(rule dedup.Plan, documents int64, maxPlace uint64, sample [][]byte) (*Plan, error) {
	p := &Plan{Plan: rule, Documents: documents, Place: blocks.UintFor(maxPlace), MaxComponentBytes: DefaultMaxComponentBytes}
	if rule.Method != dedup.SimHash {
		p.ShuffleBytes = float64(documents) * rule.MeanKeys(sample) * float64(p.keyRowBytes())
		p.Cells = joinalgo.CellsFor(p.ShuffleBytes)
		return p, nil
	}
	metric := hamming.Metric{Bits: rule.Bits, Distance: rule.Distance}
	in := &joinalgo.Input{Sample: joinalgo.Values{Width: metric.Width()}, Left: documents}
	sketcher := rule.NewSketcher()
	for _, text := range sample {
		in.Sample.Data = appendWords(in.Sample.Data, sketcher.Sketch(text))
	}
	var err error
	if p.Join, err = join.NewPlan(metric, in, join.Options{Goal: joinalgo.Goal{Groups: true}, MaxPlace: maxPlace}); err != nil {
		return nil, err
	}
	p.ShuffleBytes = p.Join.ShuffleBytes
	return p, nil
}

// keyRowBytes is the size of a row of the first shuffle: a place, and the low 32 bits of a key, or all 64 to look it up
// in a history.
func (p *Plan) keyRowBytes() int {
	if p.History != nil {
		return int(p.Place) + 8
	}
	return int(p.Place) + 4
}

// LinkFormat is the layout of the blocks that [Link] returns.
func (p *Plan) LinkFormat() join.PairFormat {
	if p.Join != nil {
		return p.Join.PairFormat()
	}
	return join.PairFormat{Place: p.Place, Score: 1}
}

// CheckComponent returns an error if a component is too large to walk.
func (p *Plan) CheckComponent(documents, textBytes int64) error {
	if textBytes <= p.MaxComponentBytes {
		return nil
	}
	return fmt.Errorf("%d documents with %d bytes of text are linked by their sketches and must be compared on one worker, but the limit is %d bytes",
		documents, textBytes, p.MaxComponentBytes)
}

// Package join is the skeleton that runs any join scheme on Beam: a ParDo that emits keys, a GroupByKey, and a reducer.
//
// Every pair within the threshold comes out exactly once, in no particular order. A [Plan] affects only the speed.
//
// Most users want the transforms of a metric's own package, such as transforms/hamming. They are built on [Pairs], which
// takes an element for each record. [Blocks] takes and returns packed blocks, and is many times faster.
package join

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
)

// Options says how to join, apart from the metric.
type Options struct {
	// Algorithm is one of the metric's. Default: the one forecast to be fastest.
	Algorithm string
	// Goal is what to find. Default: every pair.
	Goal join.Goal
	// MaxPlace is the largest place of any record. Smaller places take fewer bytes in the shuffle. Default: any.
	MaxPlace uint64
	// MaxPairs makes the job fail as soon as one worker would write more pairs than this. Default: no limit.
	MaxPairs int64
	// Advice ends the message of that failure.
	Advice string
}

// A Plan is everything that is settled before the graph of a join is built.
type Plan struct {
	Options
	join.Candidate
	Grouping join.Grouping
	// Records is the estimated size of the input.
	Records float64
}

// NewPlan chooses an algorithm for an input, and finds its hot cells.
func NewPlan(metric join.Metric, in *join.Input, options Options) (*Plan, error) {
	if err := options.check(in); err != nil {
		return nil, err
	}
	if options.MaxPlace == 0 {
		options.MaxPlace = ^uint64(0)
	}
	chosen, err := join.Choose(metric, options.Algorithm, in)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Options: options, Candidate: chosen, Records: in.Records()}
	// Mapping even a sample is out of the question past this fan-out.
	const absurdMapCost = 1e7
	if chosen.MapCost > absurdMapCost {
		return nil, fmt.Errorf("algorithm %s cannot finish: it is forecast to make %.2g keys for each record", chosen.Algorithm, chosen.MapCost)
	}
	plan.Grouping = join.NewGrouping(chosen.Scheme, in)
	if cuts := plan.Grouping; chosen.Communication > 0 {
		if chosen.Scheme.Layout().MaxRows == 0 {
			plan.Communication += cuts.AddedRows
		} else { // a scheme that asks for cuts may have forecast their copies itself
			plan.Communication = max(plan.Communication, cuts.CutRows+cuts.AddedRows)
		}
		plan.ShuffleBytes *= plan.Communication / chosen.Communication
	}
	return plan, nil
}

func (o Options) check(in *join.Input) error {
	var problems []error
	if o.Goal.Best < 0 {
		problems = append(problems, fmt.Errorf("the number of best partners must not be negative, got %d", o.Goal.Best))
	}
	if o.Goal.Best > 0 && o.Goal.Groups {
		problems = append(problems, errors.New("a join finds either groups or the best partners, not both"))
	}
	if in.Left < 0 || in.Right < 0 {
		problems = append(problems, fmt.Errorf("sizes must not be negative, got %d and %d", in.Left, in.Right))
	}
	return errors.Join(problems...)
}

// PairFormat returns the layout of the blocks that [Blocks] returns.
func (p *Plan) PairFormat() PairFormat {
	return PairFormat{Place: blocks.UintFor(p.MaxPlace), Score: blocks.Uint(p.Scheme.Layout().ScoreBytes)}
}

// CheckPairs returns the error of a join that has at least that many pairs to write, if they are too many.
func (p *Plan) CheckPairs(pairs int64) error {
	if p.MaxPairs == 0 || pairs <= p.MaxPairs {
		return nil
	}
	what := "the result"
	if p.Goal.Best > 0 { // each reducer writes its own best, of which the merge keeps only some
		what = "the search for the best partners"
	}
	return fmt.Errorf("%s has at least %s pairs, and the limit is %s%s", what, humanize.Comma(pairs), humanize.Comma(p.MaxPairs), p.Advice)
}

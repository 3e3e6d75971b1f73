// Package jointest holds join schemes to a brute-force oracle.
package jointest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/wire"
)

// A Case is an input, with an independent statement of the right answer.
type Case struct {
	Name   string
	Metric join.Metric
	// Left and Right are encoded as the metric's schemes expect. Right is used only if Across is set.
	Left, Right join.Values
	Across      bool
	// Oracle returns the score of two records if they match. Records are numbered through Left and then Right, and i < j.
	Oracle func(i, j int) (score uint64, ok bool)
}

// A Pair is two matching records, numbered as for the oracle.
type Pair struct {
	Left, Right int
	Score       uint64
}

// All returns the values of both collections.
func (c *Case) All() join.Values {
	all := join.Values{Width: c.Left.Width}
	for _, side := range []*join.Values{&c.Left, &c.Right} {
		for i := range side.Len() {
			all.Append(side.At(i))
		}
	}
	return all
}

// Input describes the case to a planner as if it were scale times as large, which brings out the plans of large inputs.
func (c *Case) Input(scale int64) *join.Input {
	return &join.Input{Sample: c.All(), Left: scale * int64(c.Left.Len()), Right: scale * int64(c.Right.Len()), Across: c.Across}
}

// Want tries every pair on the oracle.
func (c *Case) Want() []Pair {
	var want []Pair
	left := c.Left.Len()
	for i := range left {
		from, to := i+1, left
		if c.Across {
			from, to = left, left+c.Right.Len()
		}
		for j := from; j < to; j++ {
			if score, ok := c.Oracle(i, j); ok {
				want = append(want, Pair{i, j, score})
			}
		}
	}
	return want
}

// Check returns an error that names the first pair of got that is missing, wrong or repeated. It sorts got.
func Check(got, want []Pair) error {
	order := func(a, b Pair) int { return cmp.Or(a.Left-b.Left, a.Right-b.Right, cmp.Compare(a.Score, b.Score)) }
	slices.SortFunc(got, order)
	for k := range max(len(got), len(want)) {
		switch {
		case k > 0 && k < len(got) && got[k] == got[k-1]:
			return fmt.Errorf("pair %v is repeated", got[k])
		case k == len(got) || k < len(want) && order(want[k], got[k]) < 0:
			return fmt.Errorf("pair %v is missing (got %d pairs, want %d)", want[k], len(got), len(want))
		case k == len(want) || got[k] != want[k]:
			return fmt.Errorf("pair %v is wrong (got %d pairs, want %d)", got[k], len(got), len(want))
		}
	}
	return nil
}

// Run joins a case in memory, with no cutting of cells and no collapsing of equal values. The scheme is serialised
// first, as it would be for a worker.
func (c *Case) Run(scheme join.Scheme) ([]Pair, join.Work, error) { return c.run(scheme, nil) }

// Stops reports whether a scheme's reducer gives up when it is told to, without waiting for a batch of pairs.
func (c *Case) Stops(scheme join.Scheme) bool {
	_, _, err := c.run(scheme, func() error { return context.Canceled })
	return errors.Is(err, context.Canceled)
}

func (c *Case) run(scheme join.Scheme, stopped func() error) ([]Pair, join.Work, error) {
	scheme, err := wire.Decode[join.Scheme](wire.Encode(scheme))
	if err != nil {
		return nil, join.Work{}, err
	}
	worker, all, width := scheme.NewWorker(), c.All(), scheme.Layout().Width
	var routes join.Routes
	routes.Reset(width)
	worker.Map(&all, &routes)

	cells := map[int][]int{}
	for k, hop := range routes.Hops {
		if int(hop.Cell) >= scheme.Layout().Cells {
			return nil, join.Work{}, fmt.Errorf("cell %d is not one of %d", hop.Cell, scheme.Layout().Cells)
		}
		cells[int(hop.Cell)] = append(cells[int(hop.Cell)], k)
	}
	var got []Pair
	matches := join.Matches{Stopped: stopped}
	for cell, hops := range cells {
		record := func(row uint32) int { return int(routes.Hops[hops[row]].Record) }
		slices.SortStableFunc(hops, func(a, b int) int { return cmp.Compare(routes.Hops[a].Record, routes.Hops[b].Record) })
		group := join.Group{Values: join.Values{Width: width}, Self: !c.Across}
		for row, k := range hops {
			group.Append(routes.Sent(k, &all))
			if record(uint32(row)) < c.Left.Len() {
				group.Left++
			}
		}
		err := matches.Reduce(worker, cell, &group, func(batch []join.Match) error {
			for _, m := range batch {
				got = append(got, Pair{min(record(m.I), record(m.J)), max(record(m.I), record(m.J)), m.Score})
			}
			return nil
		})
		if err != nil {
			return nil, join.Work{}, err
		}
	}
	return got, matches.Work, nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A forced algorithm is stopped after this many times our wall time, plus a second.
const patience = 5

// A result is what one tool did in a case.
type result struct {
	tool     Tool
	program  []string
	answer   string
	peer     bool
	runs     []usage  // one for each round
	unpaired bool     // the runs are those of an earlier invocation
	cells    []string // from the suite's Check
	excuse   error    // why there are no runs
}

// record is where a peer's runs are kept for -ours.
func (r *result) record() string { return r.answer + ".runs" }

// runCase returns the results of a case, ours first.
func runCase(ctx context.Context, w *Workspace, suite string, c Case, opts options) ([]*result, error) {
	contest, err := c.Prepare(w)
	if err != nil {
		return nil, err
	}
	results, err := enter(contest, filepath.Join(w.dir, "answers", suite, c.Name), opts)
	if err != nil {
		return nil, err
	}

	// An untimed run brings the input into the page cache, and gives the answer that the others are held to.
	ours := results[0]
	warm, err := measure(ctx, ours.tool, ours.program, ours.answer)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ours.tool.Name, err)
	}
	limit := time.Duration((patience*warm.Wall + 1) * float64(time.Second))

	order := slices.Clone(results)
	for round := range opts.runs {
		for _, r := range order {
			err := r.run(ctx, limit)
			if err == nil && round == 0 && r.excuse == nil {
				r.cells, err = contest.Check(r.tool, r.answer, ours.answer)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.tool.Name, err)
			}
		}
		log.Printf("%s %s: round %d of %d done", suite, c.Name, round+1, opts.runs)
		slices.Reverse(order) // so that a drift in the machine's speed favours nobody
	}
	return results, nil
}

// enter chooses the tools and gets them ready.
func enter(contest Contest, dir string, opts options) ([]*result, error) {
	results := []*result{{tool: contest.Ours}}
	if opts.variants {
		for _, tool := range contest.Variants {
			results = append(results, &result{tool: tool})
		}
	}
	for _, tool := range contest.Ways {
		results = append(results, &result{tool: tool})
	}
	for _, tool := range contest.Peers {
		if opts.peers.MatchString(tool.Name) {
			results = append(results, &result{tool: tool, peer: true, unpaired: opts.oursOnly})
		}
	}
	for _, r := range results {
		// With the settings in the name, -ours never shows a measurement that was taken with other settings.
		r.answer = filepath.Join(dir, digest([]string{r.tool.Name}, r.tool.Args, r.tool.Env), "answer.csv")
		var err error
		if r.unpaired {
			if err = readJSON(r.record(), &r.runs); errors.Is(err, os.ErrNotExist) {
				err = fmt.Errorf("%w: not measured yet", errMissing)
			}
		} else {
			r.program, err = r.tool.Program()
		}
		if r != results[0] && errors.Is(err, errMissing) {
			r.excuse = err
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", r.tool.Name, err)
		}
	}
	return results, nil
}

// run adds one measurement, unless the tool is out of the contest.
func (r *result) run(ctx context.Context, limit time.Duration) error {
	if r.excuse != nil || r.unpaired {
		return nil
	}
	if r.tool.forced {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("stopped after %.1f s", limit.Seconds()))
		defer cancel()
	}
	// If this run is interrupted, its answer is gone, and the record must be too.
	if err := makeRoom(r.record()); err != nil {
		return err
	}
	used, err := measure(ctx, r.tool, r.program, r.answer)
	if err != nil && r.tool.forced {
		r.runs, r.excuse = nil, err
		return nil
	} else if err != nil {
		return err
	}
	r.runs = append(r.runs, used)
	return writeJSON(r.record(), r.runs)
}

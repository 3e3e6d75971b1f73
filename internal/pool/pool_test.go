package pool

import (
	"context"
	"errors"
	"strings"
	"testing"

	"example.com/simjoin/internal/failure"
)

func newCounters(ctx context.Context) *Crew[*int, int] {
	return New[*int, int](ctx, func() *int { return new(int) })
}

// One crew's output feeds another's tasks, as with fused DoFns, and the first sends far more than can be queued.
func TestFusedCrewsDoNotDeadlock(t *testing.T) {
	const tasks, each = 8, 1000
	first, second := newCounters(t.Context()), newCounters(t.Context())
	sum := 0
	add := func(n int) { sum += n }
	feed := func(n int) {
		if err := second.Go(func(done *int, send func(int)) error { *done++; send(n); return nil }, add); err != nil {
			t.Error(err)
		}
	}
	for range tasks {
		if err := first.Go(func(_ *int, send func(int)) error {
			for n := range each {
				send(n)
			}
			return nil
		}, feed); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := first.Finish(feed); err != nil {
		t.Fatal(err)
	}
	states, err := second.Finish(add)
	done := 0
	for _, state := range states {
		done += *state
	}
	if err != nil || done != tasks*each || sum != tasks*each*(each-1)/2 {
		t.Errorf("%d tasks summed to %d, with error %v", done, sum, err)
	}
}

func TestFailuresReachTheCaller(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	for want, task := range map[string]Task[*int, int]{
		"no luck":              func(*int, func(int)) error { return errors.New("no luck") },
		"internal error: oops": func(*int, func(int)) error { panic("oops") },
		"context canceled":     func(*int, func(int)) error { cancel(); return nil },
	} {
		crew := newCounters(t.Context())
		if want == "context canceled" {
			crew = newCounters(ctx)
		}
		_ = crew.Go(task, func(int) {}) // Finish returns the error too
		_, err := crew.Finish(func(int) {})
		if err == nil || !strings.HasPrefix(failure.Extract(errors.New("plan dump: "+err.Error())).Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

// Package pool lets a DoFn use every core, even on the direct runner, which has one thread.
//
// Workers compute, and the DoFn's own goroutine emits, as Beam requires. All crews of a process share one slot for each
// core, so fused DoFns and parallel bundles do not oversubscribe the machine.
package pool

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"example.com/simjoin/internal/failure"
)

var slots = make(chan struct{}, runtime.GOMAXPROCS(0))

// A Task is run by a worker, whose state no other task uses meanwhile. It passes its output to send.
type Task[State, Out any] func(state State, send func(Out)) error

// A Crew runs the tasks of one bundle. Its methods are for the DoFn's goroutine alone, and the errors that they return
// are marked for [failure.Extract]. After an error the crew is spent.
type Crew[State, Out any] struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	newState func() State
	states   []State
	idle     chan State
	outputs  chan Out
	running  sync.WaitGroup
}

// New returns a crew that makes the state of each worker when it is first needed.
func New[State, Out any](ctx context.Context, newState func() State) *Crew[State, Out] {
	const queued = 256
	ctx, cancel := context.WithCancelCause(ctx)
	return &Crew[State, Out]{
		ctx: ctx, cancel: cancel, newState: newState,
		idle: make(chan State, cap(slots)), outputs: make(chan Out, queued),
	}
}

// Go starts a task once a worker is free. While it waits, it hands the output of earlier tasks to emit.
func (c *Crew[State, Out]) Go(task Task[State, Out], emit func(Out)) error {
	if len(c.idle) == 0 && len(c.states) < cap(c.idle) {
		c.states = append(c.states, c.newState())
		c.idle <- c.states[len(c.states)-1]
	}
	for c.ctx.Err() == nil {
		select {
		case state := <-c.idle:
			c.running.Go(func() { c.work(task, state) })
			return nil
		case out := <-c.outputs:
			emit(out)
		case <-c.ctx.Done():
		}
	}
	return c.err()
}

func (c *Crew[State, Out]) work(task Task[State, Out], state State) {
	slots <- struct{}{}
	defer func() {
		if fault := recover(); fault != nil {
			c.cancel(fmt.Errorf("internal error: %v\n%s", fault, debug.Stack()))
		}
		<-slots
		c.idle <- state
	}()
	if c.ctx.Err() != nil {
		return
	}
	if err := task(state, c.send); err != nil {
		c.cancel(err)
	}
}

func (c *Crew[State, Out]) send(out Out) {
	select {
	case c.outputs <- out:
		return
	default:
	}
	// The DoFn's goroutine may be waiting for a later DoFn's crew, which needs this slot to go on.
	<-slots
	select {
	case c.outputs <- out:
	case <-c.ctx.Done():
	}
	slots <- struct{}{}
}

// Finish waits for all tasks, handing their output to emit, and returns the workers' states.
func (c *Crew[State, Out]) Finish(emit func(Out)) ([]State, error) {
	defer c.Stop()
	go func() {
		c.running.Wait()
		close(c.outputs)
	}()
	for out := range c.outputs {
		emit(out)
	}
	if c.ctx.Err() != nil {
		return nil, c.err()
	}
	states := c.states
	c.states, c.idle = nil, nil
	return states, nil
}

// Stop abandons the tasks that have not finished. Call it from Teardown; the crew may be nil.
func (c *Crew[State, Out]) Stop() {
	if c != nil {
		c.cancel(errors.New("the bundle has ended"))
	}
}

// Err returns why the crew has stopped, or nil. Long tasks may call it, from any goroutine, to end early.
func (c *Crew[State, Out]) Err() error { return context.Cause(c.ctx) }

func (c *Crew[State, Out]) err() error {
	c.running.Wait()
	return failure.Mark(c.Err())
}

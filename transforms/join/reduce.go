package join

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/scratch"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*reduceFn]()) }

// reduceFn turns groups of rows into blocks of pairs.
type reduceFn struct {
	Plan []byte

	plan     *Plan
	crew     *pool.Crew[*reducer, []byte]
	groups   int64
	reserved *atomic.Int64
}

func (fn *reduceFn) Setup() (err error) {
	fn.plan, err = wire.Decode[*Plan](fn.Plan)
	return err
}

func (fn *reduceFn) StartBundle(ctx context.Context, _, _ func([]byte)) {
	fn.groups, fn.reserved = 0, new(atomic.Int64)
	fn.crew = pool.New[*reducer, []byte](ctx, func() *reducer {
		r := &reducer{plan: fn.plan, reserved: fn.reserved}
		r.format = fn.plan.PairFormat()
		r.Reducer = join.NewReducer(fn.plan.Scheme, fn.plan.Goal, fn.plan.Grouping.Across, r)
		r.Stopped = fn.crew.Err
		return r
	})
}

func (fn *reduceFn) ProcessElement(group int, next func(*[]byte) bool, emit, emitTally func([]byte)) error {
	if group == tallyGroup {
		for _, encoded := range blocks.Collect(next) {
			emitTally(encoded)
		}
		return nil
	}
	fn.groups++
	rows := blocks.Collect(next)
	return fn.crew.Go(func(r *reducer, send func([]byte)) error {
		r.send = send
		return r.reduceGroup(group, rows)
	}, emit)
}

func (fn *reduceFn) FinishBundle(emit, emitTally func([]byte)) error {
	reducers, err := fn.crew.Finish(emit)
	if err != nil {
		return err
	}
	counts := tally.Counts{CountGroups: fn.groups}
	for _, r := range reducers {
		r.send = emit
		r.flush()
		counts.Add(tally.Counts{CountKeys: r.Keys, CountComparisons: r.Comparisons, CountPairs: r.Found})
	}
	emitTally(counts.Encode())
	return nil
}

func (fn *reduceFn) Teardown() { fn.crew.Stop() }

type reducer struct {
	*join.Reducer
	pairPacker
	plan     *Plan
	reserved *atomic.Int64

	group  join.Group
	places []uint64
}

// Reserve implements [join.Outlet].
func (r *reducer) Reserve(pairs int64) error {
	tally.Progress.Pairs.Add(pairs)
	if err := r.plan.CheckPairs(r.reserved.Add(pairs)); err != nil {
		return err
	}
	return r.Stopped()
}

func (r *reducer) reduceGroup(group int, rows [][]byte) error {
	var bytes [sides]int
	for _, block := range rows {
		bytes[block[0]] += len(block)
	}
	cell, self := r.plan.Grouping.Describe(group)
	if !self && min(bytes[0], bytes[1]) == 0 {
		return nil
	}
	if total := bytes[0] + bytes[1]; total > math.MaxInt32 {
		return fmt.Errorf("one group of the shuffle has %d MB, far more than the sample of the input foretold", total>>20)
	}
	r.group.Reset(r.plan.Scheme.Layout().Width)
	r.group.Data = slices.Grow(r.group.Data, bytes[0]+bytes[1])
	r.places = r.places[:0]
	r.unpack(rows, 0)
	r.group.Left, r.group.Self = len(r.places), self
	r.unpack(rows, 1)
	return r.Reduce(cell, &r.group, r.places)
}

// unpack appends the rows of one side to the group.
func (r *reducer) unpack(group [][]byte, side byte) {
	for _, block := range group {
		switch {
		case block[0] != side:
		case r.group.Width == 8:
			r.unpackWords(block[1:])
		default:
			r.unpackAny(block[1:])
		}
	}
}

func (r *reducer) unpackAny(rows []byte) {
	place, width := r.format.Place, r.group.Width
	for len(rows) > 0 {
		r.places = append(r.places, place.Get(rows))
		var value []byte
		if rows = rows[place:]; width > 0 {
			value, rows = rows[:width], rows[width:]
		} else {
			value, rows = blocks.CutSized(rows)
		}
		r.group.Append(value)
	}
}

// unpackWords is unpackAny for the commonest width.
func (r *reducer) unpackWords(rows []byte) {
	size, mask := int(r.format.Place)+8, ^uint64(0)>>(64-8*r.format.Place)
	first, count := len(r.places), len(rows)/size
	r.places = scratch.Extend(r.places, count)
	r.group.Data = r.group.Data[:8*(first+count)]
	places, words := r.places[first:], r.group.Words()[first:]
	for i := range places {
		row := rows[i*size:][:size]
		places[i], words[i] = binary.LittleEndian.Uint64(row)&mask, binary.LittleEndian.Uint64(row[size-8:])
	}
}

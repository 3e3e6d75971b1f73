package join

import (
	"context"
	"encoding/binary"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*mapFn]()) }

// A shuffled row is a place and a value, with the value's length in between if lengths vary. The tag of its block is its
// side in the group.
const sides = 2

// mapFn turns blocks of records into KV<group, block of rows>.
type mapFn struct {
	Plan []byte

	plan *Plan
	crew *pool.Crew[*mapper, blocks.Block]
}

func (fn *mapFn) Setup() (err error) {
	fn.plan, err = wire.Decode[*Plan](fn.Plan)
	return err
}

func (fn *mapFn) StartBundle(ctx context.Context, _ func(int, []byte), _ func([]byte)) {
	fn.crew = pool.New[*mapper, blocks.Block](ctx, func() *mapper { return newMapper(fn.plan) })
}

func (fn *mapFn) ProcessElement(block []byte, emit func(int, []byte), _ func([]byte)) error {
	return fn.crew.Go(func(m *mapper, send func(blocks.Block)) error {
		m.scatter.Send = send
		return m.mapRecords(unpackRecords(block), fn.crew.Err)
	}, blocks.To(emit))
}

func (fn *mapFn) FinishBundle(emit func(int, []byte), emitTally func([]byte)) error {
	mappers, err := fn.crew.Finish(blocks.To(emit))
	if err != nil {
		return err
	}
	counts := tally.Counts{}
	for _, m := range mappers {
		m.scatter.FlushTo(blocks.To(emit))
		counts.Add(tally.Counts{CountShuffledRows: m.rows, CountShuffledBytes: m.scatter.Bytes})
	}
	emitTally(counts.Encode())
	return nil
}

func (fn *mapFn) Teardown() { fn.crew.Stop() }

type mapper struct {
	join.Mapper
	worker   join.Worker
	grouping *join.Grouping
	cuts     []*join.Cut
	place    blocks.Uint
	width    int
	scatter  *blocks.Scatter
	rows     int64
}

func newMapper(plan *Plan) *mapper {
	return &mapper{
		worker:   plan.Scheme.NewWorker(),
		grouping: &plan.Grouping,
		cuts:     plan.Grouping.CutsByCell(),
		place:    plan.PairFormat().Place,
		width:    plan.Scheme.Layout().Width,
		scatter:  blocks.NewScatter(plan.Grouping.Groups, sides, plan.ShuffleBytes),
	}
}

func (m *mapper) mapRecords(records Records, stopped func() error) error {
	for window, routes := range m.Routes(m.worker, m.width, &records.Values) {
		places := records.Places[window.First:]
		if m.width == 8 && m.cuts == nil && routes.Payloads.Len() == 0 {
			m.scatterWords(routes.Hops, places, window.Words(), records.Collection)
		} else {
			m.scatterAny(routes, places, &window.Values, records.Collection)
		}
		if err := stopped(); err != nil {
			return err
		}
	}
	return nil
}

// scatterWords is scatterAny for the commonest case, which it does three times as fast.
func (m *mapper) scatterWords(hops []join.Hop, places, words []uint64, side int) {
	size := int(m.place) + 8
	for _, hop := range hops {
		row := m.scatter.Row(int(hop.Cell)*sides+side, size)
		binary.LittleEndian.PutUint64(row, places[hop.Record])
		binary.LittleEndian.PutUint64(row[size-8:], words[hop.Record])
	}
	m.rows += int64(len(hops))
}

func (m *mapper) scatterAny(routes *join.Routes, places []uint64, values *join.Values, collection int) {
	for k, hop := range routes.Hops {
		place, value := places[hop.Record], routes.Sent(k, values)
		if m.cuts == nil || m.cuts[hop.Cell] == nil {
			m.put(int(hop.Cell), collection, place, value)
			continue
		}
		m.grouping.Spread(m.cuts[hop.Cell], collection, place, func(group, side int) { m.put(group, side, place, value) })
	}
}

func (m *mapper) put(group, side int, place uint64, value []byte) {
	m.rows++
	bin := m.scatter.Bin(group, side)
	if m.width > 0 {
		copy(m.place.Put(m.scatter.Row(bin, int(m.place)+m.width), place), value)
	} else {
		blocks.PutSized(m.place.Put(m.scatter.Row(bin, int(m.place)+blocks.SizedLen(len(value))), place), value)
	}
}

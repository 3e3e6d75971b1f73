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

// Tallies cross the shuffle in a group of their own. Flink writes all that a stage emits once for each of its outputs.
const tallyGroup = -1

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

func (fn *mapFn) StartBundle(ctx context.Context, _ func(int, []byte)) {
	fn.crew = pool.New[*mapper, blocks.Block](ctx, func() *mapper { return newMapper(fn.plan) })
}

func (fn *mapFn) ProcessElement(block []byte, emit func(int, []byte)) error {
	if block[tallyFlag] != 0 {
		emit(tallyGroup, block[recordsHeader:])
		return nil
	}
	return fn.crew.Go(func(m *mapper, send func(blocks.Block)) error {
		m.scatter.Send = send
		return m.mapRecords(unpackRecords(block), fn.crew.Err)
	}, blocks.To(emit))
}

func (fn *mapFn) FinishBundle(emit func(int, []byte)) error {
	mappers, err := fn.crew.Finish(blocks.To(emit))
	if err != nil {
		return err
	}
	counts := tally.Counts{}
	for _, m := range mappers {
		m.scatter.FlushTo(blocks.To(emit))
		counts.Add(tally.Counts{CountShuffledRows: m.rows, CountShuffledBytes: m.scatter.Bytes})
	}
	emit(tallyGroup, counts.Encode())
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

	places []uint64
	hops   [sides][]join.Hop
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
		places, values := records.Places[window.First:], &window.Values
		hops, side := routes.Hops, records.Collection
		if routes.Payloads.Len() > 0 {
			places, values = m.ownPayloads(hops, places), &routes.Payloads
		}
		if m.cuts == nil {
			m.write(hops, side, places, values)
		} else {
			for side, hops := range m.spread(hops, side, places) {
				m.write(hops, side, places, values)
			}
		}
		if err := stopped(); err != nil {
			return err
		}
	}
	return nil
}

// ownPayloads makes each hop refer to its payload in place of its record, and returns the places of the payloads.
func (m *mapper) ownPayloads(hops []join.Hop, places []uint64) []uint64 {
	m.places = m.places[:0]
	for k := range hops {
		m.places = append(m.places, places[hops[k].Record])
		hops[k].Record = uint32(k)
	}
	return m.places
}

// spread turns hops to cells into hops to groups, by side.
func (m *mapper) spread(hops []join.Hop, collection int, places []uint64) [sides][]join.Hop {
	m.hops = [sides][]join.Hop{m.hops[0][:0], m.hops[1][:0]}
	for _, hop := range hops {
		if m.cuts[hop.Cell] == nil {
			m.hops[collection] = append(m.hops[collection], hop)
			continue
		}
		m.grouping.Spread(m.cuts[hop.Cell], collection, places[hop.Record], func(group, side int) {
			m.hops[side] = append(m.hops[side], join.Hop{Record: hop.Record, Cell: uint32(group)})
		})
	}
	return m.hops
}

// write adds a row for each hop to a group.
func (m *mapper) write(hops []join.Hop, side int, places []uint64, values *join.Values) {
	m.rows += int64(len(hops))
	if m.width == 8 {
		m.writeWords(hops, side, places, values.Words())
		return
	}
	for _, hop := range hops {
		bin, place, value := int(hop.Cell)*sides+side, places[hop.Record], values.At(int(hop.Record))
		if m.width > 0 {
			copy(m.place.Put(m.scatter.Row(bin, int(m.place)+m.width), place), value)
		} else {
			blocks.PutSized(m.place.Put(m.scatter.Row(bin, int(m.place)+blocks.SizedLen(len(value))), place), value)
		}
	}
}

// writeWords is write for the commonest width, with no call for a row.
func (m *mapper) writeWords(hops []join.Hop, side int, places, words []uint64) {
	scatter, size := m.scatter, int(m.place)+8
	for _, hop := range hops {
		bin := int(hop.Cell)*sides + side
		row := scatter.TryRow(bin, size)
		if row == nil {
			row = scatter.Row(bin, size)
		}
		binary.LittleEndian.PutUint64(row, places[hop.Record])
		binary.LittleEndian.PutUint64(row[size-8:], words[hop.Record])
	}
}

package dedup

import (
	"context"
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/dedup"
	joinalgo "example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/transforms/join"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*probeFn]()) }

// A History is the documents that earlier runs kept, numbered in their order. It travels by encoding/gob.
//
// None of it is shuffled. The reducer of each cell looks up that cell's keys, which are a range of all keys. The numbers that
// it finds are candidates, and the reducer of a component fetches the texts of its own.
type History interface {
	Open() HistoryReader
}

// A HistoryReader is safe for concurrent use.
type HistoryReader interface {
	// Probe reports each document that has one of some sorted, distinct keys, with that key's position.
	Probe(ctx context.Context, keys []uint64, found func(position int, number uint64)) error
	// Fetch returns documents as references, in the order of the numbers. Their places must keep the order of the history,
	// and follow those of other references.
	Fetch(ctx context.Context, numbers []uint64) ([]dedup.Document, error)
}

// SetHistory makes the plan compare with earlier runs. Its method must have keys.
func (p *Plan) SetHistory(history History) {
	rows := p.ShuffleBytes / float64(p.keyRowBytes())
	p.History = history
	p.ShuffleBytes = rows * float64(p.keyRowBytes())
	// Each cell reads from every segment of the history, so a small batch gets fewer than a join would.
	const cellBytes, enoughToShare = 1 << 20, 2
	p.Cells = min(joinalgo.CellsFor(p.ShuffleBytes), int(p.ShuffleBytes/cellBytes)+enoughToShare)
}

// CandidateFormat is the layout of pairs whose Left is a place or a component, and whose Right is a number in the history.
var CandidateFormat = join.PairFormat{Place: 8, Score: 1}

// LinkWithHistory is [Link] for a plan that has a history. It also returns a PCollection<[]byte> in [CandidateFormat], which
// pairs each earlier document with one place for each key that it shares. The links connect that place to the others.
func LinkWithHistory(s beam.Scope, sketches beam.PCollection, plan *Plan) (links, candidates beam.PCollection) {
	s = s.Scope("dedup.LinkWithHistory")
	cells, encoded := beam.GroupByKey(s, sketches), wire.Encode(plan)
	return beam.ParDo(s, &linkFn{Plan: encoded}, cells), beam.ParDo(s, &probeFn{Plan: encoded}, cells)
}

// probeFn turns cells of keys into blocks of candidates.
type probeFn struct {
	Plan []byte

	plan    *Plan
	history HistoryReader
	crew    *pool.Crew[*prober, []byte]
}

type prober struct {
	sorter, candidateSorter joinalgo.Sorter
	rows, candidates        []joinalgo.Pair
	keys                    []uint64
}

func (fn *probeFn) Setup() (err error) {
	if fn.plan, err = wire.Decode[*Plan](fn.Plan); err == nil {
		fn.history = fn.plan.History.Open()
	}
	return err
}

func (fn *probeFn) StartBundle(ctx context.Context, _ func([]byte)) {
	fn.crew = pool.New[*prober, []byte](ctx, func() *prober { return new(prober) })
}

func (fn *probeFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool, emit func([]byte)) error {
	cell := blocks.Collect(next)
	return fn.crew.Go(func(p *prober, send func([]byte)) error {
		p.sortKeys(cell, fn.plan)
		err := fn.history.Probe(ctx, p.keys, func(position int, number uint64) {
			p.candidates = append(p.candidates, joinalgo.Pair{Left: p.rows[position].Score, Right: number})
		})
		if len(p.candidates) >= heldLinks {
			p.flush(send)
		}
		return err
	}, emit)
}

// sortKeys leaves one row for each key, with a place that has the key as its Score.
func (p *prober) sortKeys(cell [][]byte, plan *Plan) {
	p.rows, p.keys = p.rows[:0], p.keys[:0]
	for _, block := range cell {
		for rows := block[1:]; len(rows) > 0; rows = rows[plan.keyRowBytes():] {
			p.rows = append(p.rows, joinalgo.Pair{Left: binary.LittleEndian.Uint64(rows[plan.Place:]), Score: plan.Place.Get(rows)})
		}
	}
	p.rows = slices.CompactFunc(p.sorter.SortHashes(p.rows), func(a, b joinalgo.Pair) bool { return a.Left == b.Left })
	for _, row := range p.rows {
		p.keys = append(p.keys, row.Left)
	}
}

func (p *prober) flush(send func([]byte)) {
	p.candidates = p.candidateSorter.Sort(p.candidates)
	SendPairs(CandidateFormat, slices.Compact(p.candidates), send)
	p.candidates = p.candidates[:0]
}

func (fn *probeFn) FinishBundle(emit func([]byte)) error {
	probers, err := fn.crew.Finish(emit)
	for _, p := range probers {
		p.flush(emit)
	}
	return err
}

func (fn *probeFn) Teardown() { fn.crew.Stop() }

// candidateTag marks a router's blocks of pairs in [CandidateFormat].
const candidateTag = 2

// AddCandidate tells the reducer of a component to compare it with an earlier document. Give each to one component, once.
func (r *Router) AddCandidate(component, number uint64) {
	row := r.scatter.Row(r.scatter.Bin(joinalgo.CellOf(component, r.groups), candidateTag), CandidateFormat.Size())
	CandidateFormat.Put(row, joinalgo.Pair{Left: component, Right: number})
}

// portionBytes is the least earlier text that a reducer takes at a time. Tests lower it.
var portionBytes int64 = 32 << 20

// A candidateQueue hands out the earlier documents of a group, in order of component and then of number. It fetches them
// some at a time, since most components have only one.
type candidateQueue struct {
	fetch   func(numbers []uint64) ([]dedup.Document, error)
	sorter  joinalgo.Sorter
	waiting []joinalgo.Pair
	fetched []dedup.Document // the first of waiting
}

// start takes the candidates of a group, and returns its other blocks.
func (q *candidateQueue) start(group [][]byte) [][]byte {
	q.waiting, q.fetched = nil, nil
	group = slices.DeleteFunc(group, func(block []byte) bool {
		if block[0] == candidateTag {
			q.waiting = CandidateFormat.Append(q.waiting, block[1:])
		}
		return block[0] == candidateTag
	})
	q.waiting = q.sorter.Sort(q.waiting)
	return group
}

func (q *candidateQueue) has(component uint64) bool {
	return len(q.waiting) > 0 && q.waiting[0].Left == component
}

// skip drops what is left of a component.
func (q *candidateQueue) skip(component uint64) {
	for q.has(component) {
		q.waiting, q.fetched = q.waiting[1:], q.fetched[min(1, len(q.fetched)):]
	}
}

// appendNext appends a component's next documents, until they have that many bytes of text.
func (q *candidateQueue) appendNext(documents []dedup.Document, component uint64, textBytes int64) (_ []dedup.Document, err error) {
	const fetchedAtOnce = 256
	for textBytes > 0 && q.has(component) {
		if len(q.fetched) == 0 {
			numbers := make([]uint64, min(fetchedAtOnce, len(q.waiting)))
			for i := range numbers {
				numbers[i] = q.waiting[i].Right
			}
			if q.fetched, err = q.fetch(numbers); err != nil {
				return nil, err
			}
		}
		documents, textBytes = append(documents, q.fetched[0]), textBytes-int64(len(q.fetched[0].Text))
		q.waiting, q.fetched = q.waiting[1:], q.fetched[1:]
	}
	return documents, nil
}

// undecided drops the references and the removed documents.
func undecided(documents []dedup.Document, removals []dedup.Removal) []dedup.Document {
	for _, r := range removals {
		r.Removed.Reference = true
	}
	return slices.DeleteFunc(documents, func(d dedup.Document) bool { return d.Reference })
}

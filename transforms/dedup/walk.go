package dedup

import (
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/dedup"
	joinalgo "example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/wire"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*walkFn]()) }

// A Router sends documents to the reducers of their components, on one goroutine. It makes the input of [Walk].
//
// A row is a component, a place, and then the rank, block, id and text, each after its length. The tag of a block is 1
// for references.
type Router struct {
	scatter *blocks.Scatter
	place   blocks.Uint
	groups  int
}

// NewRouter returns a router that passes its blocks to send, to be emitted as KV<int, []byte>. All routers of a pipeline
// must have the same estimate of the bytes that they are to send between them.
func (p *Plan) NewRouter(textBytes int64, send func(key int, block []byte)) *Router {
	// A group holds many components, and is larger than a join's cell since a row is a whole text.
	const cellsPerGroup = 4
	groups := max(joinalgo.CellsFor(float64(textBytes)/cellsPerGroup), 1)
	r := &Router{scatter: blocks.NewScatter(groups, candidateTag+1, float64(textBytes)), place: p.Place, groups: groups}
	r.scatter.Send = blocks.To(send)
	return r
}

// Add sends a document. Its component is any number, no larger than a place, that stands for the whole of it.
func (r *Router) Add(component uint64, d *dedup.Document) {
	fields := [...][]byte{d.Rank, d.Block, d.ID, d.Text}
	size, tag := 2*int(r.place), 0
	for _, field := range fields {
		size += blocks.SizedLen(len(field))
	}
	if d.Reference {
		tag = 1
	}
	row := r.scatter.Row(r.scatter.Bin(joinalgo.CellOf(component, r.groups), tag), size)
	row = r.place.Put(r.place.Put(row, component), d.Place)
	for _, field := range fields {
		row = blocks.PutSized(row, field)
	}
}

// Flush sends what has been held back.
func (r *Router) Flush() { r.scatter.Flush() }

// Walk takes the KV<int, []byte> of routers, and applies the rule to each component. It returns a PCollection<[]byte> of
// blocks for [Verdicts], and one of digests of the removals, each a gob-encoded [dedup.Digest].
func Walk(s beam.Scope, documents beam.PCollection, plan *Plan) (verdicts, digests beam.PCollection) {
	s = s.Scope("dedup.Walk")
	return beam.ParDo2(s, &walkFn{Plan: wire.Encode(plan)}, beam.GroupByKey(s, documents))
}

type walkFn struct {
	Plan []byte

	plan    *Plan
	history HistoryReader
	crew    *pool.Crew[*walker, []byte]
}

func (fn *walkFn) Setup() (err error) {
	if fn.plan, err = wire.Decode[*Plan](fn.Plan); err == nil && fn.plan.History != nil {
		fn.history = fn.plan.History.Open()
	}
	return err
}

func (fn *walkFn) StartBundle(ctx context.Context, _, _ func([]byte)) {
	fn.crew = pool.New[*walker, []byte](ctx, func() *walker {
		fetch := func(numbers []uint64) ([]dedup.Document, error) { return fn.history.Fetch(ctx, numbers) }
		return &walker{Walker: fn.plan.NewWalker(), plan: fn.plan, earlier: candidateQueue{fetch: fetch}}
	})
}

func (fn *walkFn) ProcessElement(_ int, next func(*[]byte) bool, emit, _ func([]byte)) error {
	group := blocks.Collect(next)
	return fn.crew.Go(func(w *walker, send func([]byte)) error { return w.walkGroup(group, send, fn.crew.Err) }, emit)
}

func (fn *walkFn) FinishBundle(emit, emitDigest func([]byte)) error {
	walkers, err := fn.crew.Finish(emit)
	digests := make(chan []byte, len(walkers))
	for _, w := range walkers {
		go func() { digests <- wire.Encode(w.digester.Finish(fn.plan.Plan)) }() // aligning long texts takes a while
	}
	for range walkers {
		emitDigest(<-digests)
	}
	return err
}

func (fn *walkFn) Teardown() { fn.crew.Stop() }

type walker struct {
	*dedup.Walker
	plan      *Plan
	earlier   candidateQueue
	digester  dedup.Digester
	rows      []routedRow
	documents []dedup.Document
	removals  []dedup.Removal
	verdicts  []byte
}

// A routedRow points into a group, and is small so that sorting is cheap.
type routedRow struct {
	component     uint64
	block, offset uint32
}

func (w *walker) walkGroup(group [][]byte, send func([]byte), poll func() error) error {
	group, w.rows = w.earlier.start(group), w.rows[:0]
	for i, block := range group {
		for rest := block[1:]; len(rest) > 0; _, rest = w.cutDocument(rest) {
			w.rows = append(w.rows, routedRow{w.plan.Place.Get(rest), uint32(i), uint32(len(block) - len(rest))})
		}
	}
	slices.SortFunc(w.rows, func(a, b routedRow) int { return cmp.Compare(a.component, b.component) })
	w.documents = w.documents[:0]
	for i, row := range w.rows {
		d, _ := w.cutDocument(group[row.block][row.offset:])
		d.Reference = group[row.block][0] == 1
		w.documents = append(w.documents, d)
		last := i+1 == len(w.rows)
		if !last && w.rows[i+1].component == row.component {
			continue
		}
		if err := w.walkComponent(row.component, send, poll); err != nil {
			return err
		}
		w.documents = w.documents[:0]
	}
	w.flush(send)
	return nil
}

func (w *walker) cutDocument(row []byte) (d dedup.Document, rest []byte) {
	d.Place, rest = w.plan.Place.Get(row[w.plan.Place:]), row[2*w.plan.Place:]
	d.Rank, rest = blocks.CutSized(rest)
	d.Block, rest = blocks.CutSized(rest)
	d.ID, rest = blocks.CutSized(rest)
	d.Text, rest = blocks.CutSized(rest)
	return d, rest
}

// walkComponent takes a component's earlier documents in portions, so that its memory does not grow with the history. Until
// the last, only removals for references stand, since a later portion may remove the document that another one names.
func (w *walker) walkComponent(component uint64, send func([]byte), poll func() error) (err error) {
	var textBytes int64
	for i := range w.documents {
		textBytes += int64(len(w.documents[i].Text))
	}
	if err := w.plan.CheckComponent(int64(len(w.documents)), textBytes); err != nil {
		return err
	}
	for len(w.documents) > 0 {
		if w.documents, err = w.earlier.appendNext(w.documents, component, max(textBytes, portionBytes)); err != nil {
			return err
		}
		last := !w.earlier.has(component)
		w.removals = w.removals[:0]
		err := w.Walk(w.documents, func(r dedup.Removal) {
			if last || r.Kept.Reference {
				w.removals = append(w.removals, r)
			}
		}, poll)
		w.digester.Add(w.removals)
		for _, r := range w.removals {
			if w.verdicts = verdictOf(r).Append(w.verdicts); len(w.verdicts) >= blockBytes {
				w.flush(send)
			}
		}
		if last || err != nil {
			return err
		}
		w.documents = undecided(w.documents, w.removals)
	}
	w.earlier.skip(component)
	return nil
}

func (w *walker) flush(send func([]byte)) {
	if len(w.verdicts) > 0 {
		send(slices.Clone(w.verdicts))
		w.verdicts = w.verdicts[:0]
	}
}

// A Verdict is a removal without the texts.
type Verdict struct {
	Place, KeptPlace uint64
	dedup.Overlap
	// KeptReference says that the kept document is a reference.
	KeptReference bool
	ID, KeptID    []byte
}

func verdictOf(r dedup.Removal) Verdict {
	return Verdict{r.Removed.Place, r.Kept.Place, r.Overlap, r.Kept.Reference, r.Removed.ID, r.Kept.ID}
}

// Append adds v to a block.
func (v Verdict) Append(block []byte) []byte {
	var reference uint64
	if v.KeptReference {
		reference = 1
	}
	for _, n := range [...]uint64{v.Place, v.KeptPlace, uint64(v.Shared), uint64(v.Union), reference} {
		block = binary.AppendUvarint(block, n)
	}
	return blocks.AppendSized(blocks.AppendSized(block, v.ID), v.KeptID)
}

// Verdicts yields the verdicts of a block. Their ids point into it.
func Verdicts(block []byte) iter.Seq[Verdict] {
	return func(yield func(Verdict) bool) {
		number := func() uint64 {
			n, used := binary.Uvarint(block)
			block = block[used:]
			return n
		}
		for len(block) > 0 {
			v := Verdict{Place: number(), KeptPlace: number(), Overlap: dedup.Overlap{Shared: int(number()), Union: int(number())}, KeptReference: number() == 1}
			v.ID, block = blocks.CutSized(block)
			v.KeptID, block = blocks.CutSized(block)
			if !yield(v) {
				return
			}
		}
	}
}

// Package passages finds the passages that documents share, as a Beam transform. The package of the same name under
// algorithms states what is found.
//
// [Find] serves most pipelines. [Within], [Index] and [Align] are its steps, on packed blocks, for callers that read files.
package passages

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/side"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/transforms/join"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Passage]())
	register.DoFn4x1[int64, string, func(*[]byte) bool, func(int, []byte), error](&packFn{})
	register.Emitter1[Passage]()
	beam.RegisterFunction(unpack)
}

// Params are the settings of [Find].
type Params struct {
	// Settings default to runs of 12 words.
	Settings
	// Against is a collection of references, of the same type as the input. If it is given, only passages that the input
	// shares with them are found, and each worker holds a filter of about a quarter of their size. Default: none.
	Against beam.PCollection
	// Size is about how many references there are or, without any, how many documents. Required. It affects only the speed.
	Size int64
	// MeanBytes is about how long one of those is. Default: 4096. It affects only the speed.
	MeanBytes int64
}

// A Passage is a stretch of each of two documents. Offsets count code points from 0, and ends are exclusive.
type Passage struct {
	// Left is the smaller id or, with [Params.Against], the id from the input.
	Left, LeftStart, LeftEnd    int64
	Right, RightStart, RightEnd int64
	// Words counts the words that lie in shared runs, and Score is their share of the longer side.
	Words int64
	Score float64
}

// Find takes a PCollection<KV<int64, string>> of ids and texts, and returns a PCollection<Passage>. Ids must be unique
// within a collection, and collections must be in the global window.
func Find(s beam.Scope, documents beam.PCollection, params Params) (beam.PCollection, error) {
	plan, err := params.plan(documents)
	if err != nil {
		return beam.PCollection{}, err
	}
	return plan.find(s.Scope("passages.Find"), documents, params.Against), nil
}

func (p Params) plan(documents beam.PCollection) (*Plan, error) {
	_, err := p.Settle()
	if err = errors.Join(err, join.CheckCollection[string](documents)); p.Against.IsValid() {
		err = errors.Join(err, join.CheckCollection[string](p.Against))
	}
	if p.Size < 1 || p.MeanBytes < 0 {
		err = errors.Join(err, fmt.Errorf("the Size is required, and no size may be negative: got Size %d and MeanBytes %d", p.Size, p.MeanBytes))
	}
	if err != nil {
		return nil, err
	}
	const usualBytes = 4096
	return NewPlan(p.Settings, Sources{p.Against.IsValid(), p.Size, p.Size * cmp.Or(p.MeanBytes, usualBytes), math.MaxUint64})
}

func (p *Plan) find(s beam.Scope, documents, references beam.PCollection) beam.PCollection {
	pack := func(c, pages beam.PCollection, route bool) beam.PCollection {
		return beam.ParDo(s, &packFn{Plan: wire.Encode(p), Route: route}, c, side.Whole(s, pages))
	}
	var pairs beam.PCollection
	if p.Sources.References {
		sources := pack(references, noPages(s), false)
		pages, filters := Index(s, sources, p)
		pairs, _ = Align(s, sources, pack(documents, beam.Flatten(s, pages, filters), true), pages, p)
	} else {
		pairs, _ = Within(s, pack(documents, noPages(s), false), p)
	}
	return beam.ParDo(s, unpack, pairs)
}

// signBit turns ids into places of the same order.
const signBit = 1 << 63

// packFn adds documents to a packer or, if Route is set, to a router.
type packFn struct {
	Plan  []byte
	Route bool

	adder Adder
	emit  func(int, []byte)
	text  []byte
}

func (fn *packFn) ProcessElement(id int64, text string, pages func(*[]byte) bool, emit func(int, []byte)) error {
	if fn.adder == nil {
		if err := fn.open(pages); err != nil {
			return err
		}
	}
	fn.emit, fn.text = emit, append(fn.text[:0], text...)
	fn.adder.Add(uint64(id)^signBit, nil, fn.text)
	return nil
}

func (fn *packFn) open(pages func(*[]byte) bool) error {
	plan, err := wire.Decode[*Plan](fn.Plan)
	if err != nil {
		return err
	}
	send := func(b blocks.Block) { fn.emit(b.Key, b.Data) }
	if !fn.Route {
		fn.adder = plan.NewPacker(send)
		return nil
	}
	directory, err := plan.NewDirectory(blocks.Collect(pages))
	if err == nil {
		fn.adder = plan.NewRouter(directory, send)
	}
	return err
}

func (fn *packFn) FinishBundle(_ func(*[]byte) bool, emit func(int, []byte)) {
	if fn.emit = emit; fn.adder != nil {
		fn.adder.Flush()
	}
}

func unpack(_ int, block []byte, emit func(Passage)) {
	var pair passages.Pair
	for _, row := range blocks.AppendRows(nil, tagOther, block) {
		pair.Decode(row)
		for _, p := range pair.Passages {
			emit(Passage{
				int64(pair.Left.Place ^ signBit), int64(p.Left.Start), int64(p.Left.End),
				int64(pair.Right.Place ^ signBit), int64(p.Right.Start), int64(p.Right.End), int64(p.Matched), p.Score(),
			})
		}
	}
}

package dedup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/simjoin/algorithms/dedup"
	joinalgo "example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/side"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/transforms/join"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Removal]())
	register.DoFn3x0[int64, string, func(int, []byte)](&sketchFn{})
	register.DoFn4x0[int64, string, func(*[]byte) bool, func(int, []byte)](&routeFn{})
	register.Emitter1[Removal]()
	beam.RegisterFunction(unpackVerdicts)
}

// Params are the settings of [Removals].
type Params struct {
	// Settings says what counts as a near-duplicate. Default: MinHash on words:5, at 0.8.
	dedup.Settings
	// Against is a collection of references, of the same type as the input. They come first and are never removed.
	// Default: none.
	Against beam.PCollection
	// KeepLongest takes the documents from the longest down. Default: in order of id.
	KeepLongest bool
	// Size is about how many documents there are, references included. Required. It affects only the speed.
	Size int64
	// MeanBytes is about how long a document is. Default: 4096. It affects only the speed.
	MeanBytes int64
	// MaxComponentBytes is the most text that one reducer is asked to hold. Default: [DefaultMaxComponentBytes].
	MaxComponentBytes int64
}

// A Removal is a document that repeats a kept one.
type Removal struct {
	ID, KeptID int64
	// KeptReference says that KeptID is from [Params.Against].
	KeptReference bool
	// Shared and Union count shingles, and Similarity is their ratio.
	Shared, Union int64
	Similarity    float64
}

// Removals takes a PCollection<KV<int64, string>> of ids and texts, and returns a PCollection<Removal>. Every document
// that it does not name is kept. Ids must be unique within a collection, and collections must be in the global window.
//
// The links between nominated documents are a side input, so each worker holds some 50 bytes for every such document.
func Removals(s beam.Scope, documents beam.PCollection, params Params) (beam.PCollection, error) {
	collections := []beam.PCollection{documents}
	if params.Against.IsValid() {
		collections = append(collections, params.Against)
	}
	plan, err := params.plan(collections)
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("dedup.Removals")
	encoded := wire.Encode(plan)
	links, err := Link(s, beam.ParDo(s, &sketchFn{Plan: encoded}, beam.Flatten(s, collections...)), plan)
	if err != nil {
		return beam.PCollection{}, err
	}
	const usualBytes = 4096
	for i, c := range collections {
		fn := &routeFn{Plan: encoded, Reference: i > 0, Longest: params.KeepLongest, Bytes: params.Size * cmp.Or(params.MeanBytes, usualBytes)}
		collections[i] = beam.ParDo(s, fn, c, side.Whole(s, links))
	}
	verdicts, _ := Walk(s, beam.Flatten(s, collections...), plan)
	return beam.ParDo(s, unpackVerdicts, verdicts), nil
}

func (p Params) plan(collections []beam.PCollection) (*Plan, error) {
	rule, err := dedup.NewPlan(p.Settings)
	for _, c := range collections {
		err = errors.Join(err, join.CheckCollection[string](c))
	}
	if p.Size < 1 || p.MeanBytes < 0 || p.MaxComponentBytes < 0 {
		err = errors.Join(err, fmt.Errorf("the Size of the input is required, and no size may be negative: got Size %d, MeanBytes %d and MaxComponentBytes %d",
			p.Size, p.MeanBytes, p.MaxComponentBytes))
	}
	if err != nil {
		return nil, err
	}
	plan, err := NewPlan(rule, p.Size, math.MaxUint64, nil)
	if err == nil && p.MaxComponentBytes > 0 {
		plan.MaxComponentBytes = p.MaxComponentBytes
	}
	return plan, err
}

// signBit turns ids into places of the same order. A reference may thus share its place with a document, which at
// worst puts them in one component.
const signBit = 1 << 63

type sketchFn struct {
	Plan []byte

	packer *Packer
	emit   func(int, []byte)
	text   []byte
}

func (fn *sketchFn) StartBundle(func(int, []byte)) error {
	plan, err := wire.Decode[*Plan](fn.Plan)
	if err == nil {
		fn.packer = plan.NewPacker(func(key int, block []byte) { fn.emit(key, block) })
	}
	return err
}

func (fn *sketchFn) ProcessElement(id int64, text string, emit func(int, []byte)) {
	fn.emit, fn.text = emit, append(fn.text[:0], text...)
	fn.packer.Add(uint64(id)^signBit, fn.text, nil)
}

func (fn *sketchFn) FinishBundle(emit func(int, []byte)) {
	fn.emit = emit
	fn.packer.Flush()
}

type routeFn struct {
	Plan               []byte
	Reference, Longest bool
	Bytes              int64

	plan       *Plan
	components map[uint64]uint64
	router     *Router
	emit       func(int, []byte)
}

func (fn *routeFn) Setup() (err error) {
	fn.plan, err = wire.Decode[*Plan](fn.Plan)
	return err
}

func (fn *routeFn) StartBundle(_ func(*[]byte) bool, _ func(int, []byte)) {
	fn.router = fn.plan.NewRouter(fn.Bytes, func(key int, block []byte) { fn.emit(key, block) })
}

func (fn *routeFn) ProcessElement(id int64, text string, links func(*[]byte) bool, emit func(int, []byte)) {
	if fn.components == nil {
		fn.components = componentsOf(links, fn.plan.LinkFormat())
	}
	place := uint64(id) ^ signBit
	component, nominated := fn.components[place]
	if !nominated {
		return
	}
	d := dedup.Document{Place: place, Reference: fn.Reference, Text: []byte(text)}
	if fn.Longest && !fn.Reference {
		d.Rank = dedup.Keep{Order: dedup.Longest}.AppendRank(nil, d.Text, nil)
	}
	fn.emit = emit
	fn.router.Add(component, &d)
}

func (fn *routeFn) FinishBundle(_ func(*[]byte) bool, emit func(int, []byte)) {
	fn.emit = emit
	fn.router.Flush()
}

func componentsOf(links func(*[]byte) bool, format join.PairFormat) map[uint64]uint64 {
	var components joinalgo.Components
	for block := []byte(nil); links(&block); {
		for _, link := range format.Append(nil, block) {
			components.Union(link.Left, link.Right)
		}
	}
	return maps.Collect(components.All())
}

func unpackVerdicts(block []byte, emit func(Removal)) {
	for v := range Verdicts(block) {
		emit(Removal{
			ID: int64(v.Place ^ signBit), KeptID: int64(v.KeptPlace ^ signBit), KeptReference: v.KeptReference,
			Shared: int64(v.Shared), Union: int64(v.Union), Similarity: v.Similarity(),
		})
	}
}

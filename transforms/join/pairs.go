package join

import (
	"encoding/gob"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/wire"
)

// A Codec connects a metric to the values V and the pair structs P of a user's pipeline. It travels by encoding/gob.
type Codec[V, P any] interface {
	// Width is the size of every encoded value, or 0 if sizes vary.
	Width() int
	// NewEncoder returns a function that appends a value of the given collection to dst, in the form that the metric's
	// schemes read. A value for which it appends nothing matches nothing.
	NewEncoder(collection int) func(dst []byte, value V) ([]byte, error)
	// Pair makes an element of the output.
	Pair(left, right int64, score uint64) P
}

// Register makes a codec's type known to workers. Call it from an init function.
func Register[V, P any](codec Codec[V, P]) {
	gob.Register(codec)
	beam.RegisterType(reflect.TypeFor[P]())
	// These are called for each record and pair, so they are spared reflection.
	register.DoFn3x1[int64, V, func([]byte), error](&packFn[V, P]{})
	register.Emitter1[P]()
	beam.RegisterDoFn(reflect.TypeFor[*unpackFn[V, P]]())
}

// Params are the settings that all joins share. Size, AgainstSize and Sample affect the speed, never the answer.
type Params[V any] struct {
	// Against is a second collection, of the same type as the input. With it, only pairs across the two are found, and
	// Left is the id from the input. Default: a self-join, in which Left is the smaller id.
	Against beam.PCollection
	// Best keeps only that many nearest partners of each input record, which is then Left. Ties go to the smaller id.
	// Default: every pair.
	Best int
	// Size is about how many records the input has. Required: a tenfold error makes groups ten times too large or small.
	Size int64
	// AgainstSize is the same for Against. Default: Size.
	AgainstSize int64
	// Sample is a few thousand values drawn at random. Default: none, and the plan cannot allow for skew.
	Sample []V
}

// Pairs joins a PCollection<KV<int64, V>> of ids and values by the named algorithm, and returns a PCollection<P>.
// Ids must be unique within a collection, and collections must be in the global window.
func Pairs[V, P any](s beam.Scope, input beam.PCollection, metric join.Metric, algorithm string, codec Codec[V, P], params Params[V]) (beam.PCollection, error) {
	collections := []beam.PCollection{input}
	if params.Against.IsValid() {
		collections = append(collections, params.Against)
	}
	for _, c := range collections {
		if err := CheckCollection[V](c); err != nil {
			return beam.PCollection{}, err
		}
	}
	in, err := describe(codec, params)
	if err != nil {
		return beam.PCollection{}, err
	}
	plan, err := NewPlan(metric, in, Options{Algorithm: algorithm, Goal: join.Goal{Best: params.Best}})
	if err != nil {
		return beam.PCollection{}, err
	}

	encoded := wire.Encode(codec)
	for i, c := range collections {
		collections[i] = beam.ParDo(s.Scope("Pack"), &packFn[V, P]{Codec: encoded, Collection: i}, c)
	}
	pairs, _, err := Blocks(s, beam.Flatten(s, collections...), plan)
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s.Scope("Unpack"), &unpackFn[V, P]{Codec: encoded, Format: plan.PairFormat()}, pairs), nil
}

// CheckCollection returns an error unless c is a PCollection<KV<int64, V>> in the global window.
func CheckCollection[V any](c beam.PCollection) error {
	if err := checkWindow(c); err != nil {
		return err
	}
	want := typex.NewKV(typex.New(reflect.TypeFor[int64]()), typex.New(reflect.TypeFor[V]()))
	if !typex.IsEqual(c.Type(), want) {
		return fmt.Errorf("the input must be %v, got %v", want, c.Type())
	}
	return nil
}

func describe[V, P any](codec Codec[V, P], params Params[V]) (*join.Input, error) {
	if params.Size <= 0 {
		return nil, fmt.Errorf("the Size of the input is required and must be at least 1, got %d", params.Size)
	}
	in := &join.Input{Sample: join.Values{Width: codec.Width()}, Left: params.Size, Across: params.Against.IsValid()}
	if in.Across {
		if in.Right = params.AgainstSize; in.Right == 0 {
			in.Right = params.Size
		}
	}
	encode := codec.NewEncoder(0)
	for i, value := range params.Sample {
		if _, err := in.Sample.Encode(func(dst []byte) ([]byte, error) { return encode(dst, value) }); err != nil {
			return nil, fmt.Errorf("value %d of the Sample: %w", i, err)
		}
	}
	return in, nil
}

// signBit turns ids into places of the same order.
const signBit = 1 << 63

type packFn[V, P any] struct {
	Codec      []byte
	Collection int

	encode  func([]byte, V) ([]byte, error)
	records Records
}

func (fn *packFn[V, P]) StartBundle(func([]byte)) error {
	codec, err := wire.Decode[Codec[V, P]](fn.Codec)
	if err == nil {
		fn.encode = codec.NewEncoder(fn.Collection)
		fn.records.Reset(fn.Collection, codec.Width())
	}
	return err
}

func (fn *packFn[V, P]) ProcessElement(id int64, value V, emit func([]byte)) error {
	const blockBytes = 256 << 10
	added, err := fn.records.Values.Encode(func(dst []byte) ([]byte, error) { return fn.encode(dst, value) })
	if err != nil {
		return fmt.Errorf("the record with id %d: %w", id, err)
	}
	if added {
		fn.records.Places = append(fn.records.Places, uint64(id)^signBit)
	}
	if len(fn.records.Values.Data) >= blockBytes {
		fn.FinishBundle(emit)
	}
	return nil
}

func (fn *packFn[V, P]) FinishBundle(emit func([]byte)) {
	if len(fn.records.Places) > 0 {
		emit(fn.records.Pack())
		fn.records.Reset(fn.Collection, fn.records.Values.Width)
	}
}

type unpackFn[V, P any] struct {
	Codec  []byte
	Format PairFormat

	codec Codec[V, P]
	pairs []join.Pair
}

func (fn *unpackFn[V, P]) Setup() (err error) {
	fn.codec, err = wire.Decode[Codec[V, P]](fn.Codec)
	return err
}

func (fn *unpackFn[V, P]) ProcessElement(block []byte, emit func(P)) {
	fn.pairs = fn.Format.Append(fn.pairs[:0], block)
	for _, p := range fn.pairs {
		emit(fn.codec.Pair(int64(p.Left^signBit), int64(p.Right^signBit), p.Score))
	}
}

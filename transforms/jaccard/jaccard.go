// Package jaccard finds the pairs of similar sets, in any Beam pipeline.
//
// Each transform takes a PCollection<KV<int64, V>> of ids and values in the global window, where V is one of the types
// of [Value], and returns a PCollection<Pair>. Every pair that reaches the threshold comes out exactly once, in no
// particular order, whichever algorithm finds it. An empty set matches nothing. Use [Join] unless you are studying the
// algorithms.
package jaccard

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/sets"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/transforms/join"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Bag]())
	join.Register[string, Pair](codec[string]{})
	join.Register[[]string, Pair](codec[[]string]{})
	join.Register[Bag, Pair](codec[Bag]{})
}

// A Value is a text, a list of items, or items with weights.
type Value interface{ string | []string | Bag }

// A Bag has a weight for each of its items. Weights must be finite and not negative.
type Bag struct {
	Items   []string
	Weights []float64
}

// A Pair is the ids of two sets, and how similar they are.
type Pair struct {
	Left, Right int64
	Similarity  float64
}

// Params says what to join.
type Params[V Value] struct {
	// Threshold is the least similarity of a pair. Required. Lowering it costs time steeply.
	Threshold ratio.Ratio
	// Measure is the kind of similarity. Default: Jaccard's. Containment is that of Left in Right if there is a second
	// collection, and otherwise that of the smaller set in the larger.
	Measure sets.Measure
	// Universe is that of [sets.Metric].
	Universe int64
	// Tokens says how a text becomes a set. Default: words:1. Lists and bags take none: their items are taken as they are.
	Tokens text.Tokens
	join.Params[V]
}

// Join uses the algorithm that is forecast to be fastest for the size and the sample. Without a sample it cannot tell
// frequent tokens from rare ones, so give one.
func Join[V Value](s beam.Scope, input beam.PCollection, params Params[V]) (beam.PCollection, error) {
	return run(s.Scope("jaccard.Join"), input, "", params)
}

// Naive compares every pair, in a triangle of reducers. A pair is owned by the reducer of its two buckets.
func Naive[V Value](s beam.Scope, input beam.PCollection, params Params[V]) (beam.PCollection, error) {
	return run(s.Scope("jaccard.Naive"), input, sets.Naive, params)
}

// Length keys a set on the bands of sizes that its smaller partners can have. A pair is owned by the smaller set's band.
func Length[V Value](s beam.Scope, input beam.PCollection, params Params[V]) (beam.PCollection, error) {
	return run(s.Scope("jaccard.Length"), input, sets.Length, params)
}

// Prefix keys a set on its rarest tokens. A pair is owned by the rarest token that it shares.
func Prefix[V Value](s beam.Scope, input beam.PCollection, params Params[V]) (beam.PCollection, error) {
	return run(s.Scope("jaccard.Prefix"), input, sets.Prefix, params)
}

// Subsequence keys a set on its large subsets. A pair is owned by its intersection. It does not apply to the weighted
// measure.
func Subsequence[V Value](s beam.Scope, input beam.PCollection, params Params[V]) (beam.PCollection, error) {
	return run(s.Scope("jaccard.Subsequence"), input, sets.Subsequence, params)
}

func run[V Value](s beam.Scope, input beam.PCollection, algorithm string, params Params[V]) (beam.PCollection, error) {
	c := codec[V]{sets.Metric{Measure: params.Measure, Threshold: params.Threshold, Universe: params.Universe}, text.Tokens{Unit: text.Items}}
	if reflect.TypeFor[V]().Kind() == reflect.String {
		c.Tokens = cmp.Or(params.Tokens, text.Tokens{Unit: text.Words, K: 1})
	} else if params.Tokens.Unit > text.Items {
		return beam.PCollection{}, fmt.Errorf("only texts are split into tokens, but Tokens is %s", params.Tokens)
	}
	if err := errors.Join(c.Metric.Check(), c.Tokens.Validate()); err != nil {
		return beam.PCollection{}, err
	}
	return join.Pairs[V, Pair](s, input, c.Metric, algorithm, c, params.Params)
}

type codec[V Value] struct {
	Metric sets.Metric
	Tokens text.Tokens
}

func (codec[V]) Width() int { return 0 }

func (c codec[V]) NewEncoder(collection int) func(dst []byte, value V) ([]byte, error) {
	encoder := sets.NewEncoder(c.Metric, c.Tokens)
	encoder.Container = collection > 0
	return func(dst []byte, value V) ([]byte, error) {
		if err := add(encoder, value); err != nil {
			return dst, err
		}
		return encoder.Finish(dst)
	}
}

func add(encoder *sets.Encoder, value any) (err error) {
	switch value := value.(type) {
	case string:
		encoder.AddText([]byte(value))
	case []string:
		for i := 0; i < len(value) && err == nil; i++ {
			err = encoder.Add([]byte(value[i]), 1)
		}
	case Bag:
		if len(value.Items) != len(value.Weights) {
			return fmt.Errorf("a bag has %d items but %d weights", len(value.Items), len(value.Weights))
		}
		for i := 0; i < len(value.Items) && err == nil; i++ {
			err = encoder.Add([]byte(value.Items[i]), value.Weights[i])
		}
	}
	return err
}

func (c codec[V]) Pair(left, right int64, score uint64) Pair {
	return Pair{left, right, c.Metric.Similarity(score)}
}

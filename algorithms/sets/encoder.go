package sets

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/spaolacci/murmur3"
	"golang.org/x/text/unicode/norm"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/algorithms/weighted"
	"example.com/simjoin/internal/blocks"
)

// An Encoder makes values. Give it the tokens of a set with Add or AddText, and then call Finish.
// Items are compared in Unicode's composed form NFC. It holds scratch space, so each goroutine needs its own.
type Encoder struct {
	// Container marks the sets in which others are sought, for [Containment]. Other measures ignore it.
	Container bool

	metric   Metric
	shingler *text.Shingler // nil for items
	hashLong func([]byte) uint64
	sorter   text.Sorter
	codes    []uint64
	weights  []float64 // beside codes, if the measure is weighted
	long     []longItem
	bag      weighted.Bag
	names    []byte
}

type longItem struct {
	name   []byte
	weight float64
}

// NewEncoder returns an encoder for the sets of a metric. Tokens says how AddText splits a text, and must be valid.
func NewEncoder(m Metric, tokens text.Tokens) *Encoder {
	e := &Encoder{metric: m, hashLong: murmur3.Sum64}
	if tokens.Unit != text.Items {
		e.shingler = text.NewShingler(tokens)
	}
	return e
}

func (e *Encoder) keepsWeights() bool { return e.metric.Measure.Kind == Weighted }

// AddText adds the tokens of a text, each with weight 1. The text must not change until Finish.
func (e *Encoder) AddText(s []byte) {
	if e.shingler == nil {
		for item := range bytes.FieldsSeq(norm.NFC.Bytes(s)) {
			e.add(item, 1)
		}
		return
	}
	e.codes = e.shingler.Append(e.codes, s)
	for e.keepsWeights() && len(e.weights) < len(e.codes) {
		e.weights = append(e.weights, 1)
	}
}

// Add adds an item, which must not change until Finish, to an encoder of [text.Items]. The weights of a repeated item
// add up. An item of weight 0 is absent; apart from that, only [Weighted] looks at weights. After an error the set is
// empty again.
func (e *Encoder) Add(item []byte, weight float64) error {
	if !(weight >= 0 && weight <= math.MaxFloat64) {
		e.Reset()
		return fmt.Errorf("the weight of %q is %v, but must be a finite number that is not negative", item, weight)
	}
	if weight > 0 {
		e.add(norm.NFC.Bytes(item), weight)
	}
	return nil
}

func (e *Encoder) add(item []byte, weight float64) {
	if len(item) >= 8 {
		e.long = append(e.long, longItem{item, weight})
		return
	}
	e.codes = append(e.codes, shortCode(item))
	if e.keepsWeights() {
		e.weights = append(e.weights, weight)
	}
}

// shortCode packs an item into an even number, and scrambles it by steps that map even numbers one to one.
func shortCode(item []byte) uint64 {
	x := uint64(1)
	for _, b := range item {
		x = x<<8 | uint64(b)
	}
	x *= 2 * 0x9e3779b97f4a7c15 & math.MaxUint64
	x = (x ^ x>>32&^1) * 0xd6e8feb86659fd93
	return x ^ x>>32&^1
}

// Reset drops the tokens that were added.
func (e *Encoder) Reset() { e.codes, e.weights, e.long = e.codes[:0], e.weights[:0], e.long[:0] }

// Finish appends the value of the set to dst, and starts a new set. An empty set has no value, and matches nothing:
// dst is returned as it is.
func (e *Encoder) Finish(dst []byte) ([]byte, error) {
	defer e.Reset()
	if len(e.codes)+len(e.long) == 0 {
		return dst, nil
	}
	s := set{container: e.Container && e.metric.Measure.Kind == Containment}
	if e.keepsWeights() || len(e.long) > 0 {
		e.collect(&s)
	} else {
		s.codes = e.sorter.Set(e.codes)
		s.size = float64(len(s.codes))
	}
	const lightest, heaviest = 1e-280, 1e280
	if universe := e.metric.Universe; universe > 0 && s.size > float64(universe) {
		return dst, fmt.Errorf("the set has %.0f tokens, more than the universe of %d", s.size, universe)
	} else if s.size < lightest || s.size > heaviest {
		return dst, fmt.Errorf("the weights add up to %g, which is not between %g and %g", s.size, lightest, heaviest)
	}
	return s.appendTo(dst), nil
}

// collect builds a set that may have weights or names.
func (e *Encoder) collect(s *set) {
	if !e.keepsWeights() {
		e.codes = e.sorter.Set(e.codes)
		for range e.codes {
			e.weights = append(e.weights, 1)
		}
	}
	e.mergeLong()
	for _, item := range e.long {
		e.codes, e.weights = append(e.codes, e.hashLong(item.name)|1), append(e.weights, item.weight)
	}
	e.bag.Fill(e.codes, e.weights)
	s.codes = e.bag.Tokens
	notOne := func(w float64) bool { return w != 1 }
	if slices.ContainsFunc(e.bag.Weights, notOne) || len(e.long) > 0 && e.keepsWeights() {
		s.weights = e.bag.Weights
	}
	for _, w := range e.bag.Weights {
		s.size += w
	}
	s.names = e.names[:0]
	for _, item := range e.long {
		if s.names = blocks.AppendSized(s.names, item.name); s.weights != nil {
			s.names = appendFloat(s.names, item.weight)
		}
	}
	e.names = s.names
}

// mergeLong sorts the long items and leaves one of each.
func (e *Encoder) mergeLong() {
	slices.SortFunc(e.long, func(a, b longItem) int {
		return cmp.Or(bytes.Compare(a.name, b.name), cmp.Compare(a.weight, b.weight))
	})
	merged := e.long[:0]
	for _, item := range e.long {
		if !e.keepsWeights() {
			item.weight = 1
		}
		if last := len(merged) - 1; last < 0 || !bytes.Equal(merged[last].name, item.name) {
			merged = append(merged, item)
		} else if e.keepsWeights() {
			merged[last].weight += item.weight
		}
	}
	e.long = merged
}

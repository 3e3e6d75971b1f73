// Package dedup decides which documents are near-duplicates of others, with proof for each.
//
// Documents are taken in order. One is removed exactly when an earlier kept document is nominated with it by their
// sketches, and the exact Jaccard similarity of their shingle sets reaches the threshold. The earliest such document is
// named. Similarity is not transitive, so a document that resembles only removed ones is kept.
//
// Nothing is removed wrongly. What is not guaranteed is that sketches nominate every similar pair: see [Plan.Recall].
//
// The rule is sequential, but only within a connected component of nominated pairs. So a [Sketcher] gives each document
// keys, a [Linker] connects the documents that share one, and a [Walker] applies the rule to each component.
package dedup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/simjoin/algorithms/minhash"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/simhash"
	"example.com/simjoin/algorithms/text"
)

// The methods of nominating pairs.
const (
	MinHash      = "minhash"      // a shared band of MinHash values
	SimHash      = "simhash"      // fingerprints within a Hamming distance
	Supershingle = "supershingle" // two of six supershingles, as AltaVista did
	Weighted     = "weighted"     // a shared band of a weighted sketch; each shingle counts as often as it occurs
	Exact        = "exact"        // equal text
)

// Methods lists the methods, the default first.
var Methods = []string{MinHash, SimHash, Supershingle, Weighted, Exact}

// Settings says what counts as a near-duplicate. The zero value asks for the defaults.
type Settings struct {
	// Method is one of [Methods]. Default: MinHash.
	Method string
	// Tokens makes the sets that are compared. Default: words:5. Exact takes none.
	Tokens text.Tokens
	// Threshold is the least similarity of a removal. Default: 0.8, or 0.95 for Supershingle. Exact takes none.
	Threshold ratio.Ratio
	// Recall is the least probability that a pair exactly at the threshold is nominated, for MinHash, SimHash and Weighted.
	// Default: 0.99. Raising it costs more bands, and more documents that must be compared. At 1, which SimHash
	// refuses, the keys of the exact join take the place of the sketch.
	Recall float64
	// Bits is the width of a SimHash: 64, 128 or 256. Default: 128, since at 64 unrelated texts are often nominated.
	Bits int
}

// A Plan is settings with their defaults filled in, and the sketch that follows from them. It is a plain value.
type Plan struct {
	Settings
	// Bands is set for MinHash, Supershingle and Weighted, unless the recall is 1.
	Bands minhash.Bands
	// Distance is the most bits in which nominated SimHashes differ.
	Distance int
}

// NewPlan checks settings, and reports all that is wrong with them.
func NewPlan(s Settings) (Plan, error) {
	s.Method = cmp.Or(s.Method, MinHash)
	if err := s.check(); err != nil {
		return Plan{}, err
	}
	p := Plan{Settings: s.withDefaults()}
	var err error
	switch p.Method {
	case MinHash, Weighted:
		if p.Settings.Recall < 1 {
			p.Bands, err = minhash.ChooseBands(p.Threshold.Float(), p.Settings.Recall)
		}
	case SimHash:
		p.Distance = simhash.ChooseDistance(p.Bits, p.Threshold.Float(), p.Settings.Recall)
	case Supershingle:
		p.Bands = minhash.Supershingles
	}
	return p, err
}

func (s Settings) check() error {
	if !slices.Contains(Methods, s.Method) {
		return fmt.Errorf("unknown method %q: choose one of %s", s.Method, strings.Join(Methods, ", "))
	}
	var problems []error
	if s.Tokens != (text.Tokens{}) {
		problems = append(problems, s.Tokens.Validate())
	}
	if !s.Threshold.IsZero() {
		problems = append(problems, s.Threshold.Check())
	}
	if s.Method == Exact && (s.Tokens != text.Tokens{} || s.Threshold.Num != s.Threshold.Den) {
		problems = append(problems, errors.New("method exact compares whole texts, and takes no tokens or threshold"))
	}
	if !(s.Recall >= 0 && s.Recall <= 1) || s.Recall == 1 && s.Method == SimHash {
		problems = append(problems, fmt.Errorf("recall must be above 0 and below 1, such as 0.99, or 1 with method minhash or weighted, not %v", s.Recall))
	} else if s.Recall != 0 && (s.Method == Supershingle || s.Method == Exact) {
		problems = append(problems, fmt.Errorf("method %s has a fixed recall: choose minhash to set one", s.Method))
	}
	if s.Bits != 0 && (s.Method != SimHash || !slices.Contains([]int{64, 128, 256}, s.Bits)) {
		problems = append(problems, fmt.Errorf("bits must be 64, 128 or 256, with method simhash, not %d with %s", s.Bits, s.Method))
	}
	return errors.Join(problems...)
}

func (s Settings) withDefaults() Settings {
	defaults := Settings{Tokens: text.Tokens{Unit: text.Words, K: 5}, Threshold: ratio.Ratio{Num: 4, Den: 5}, Recall: 0.99}
	switch s.Method {
	case SimHash:
		defaults.Bits = 128
	case Supershingle:
		defaults.Threshold, defaults.Recall = ratio.Ratio{Num: 19, Den: 20}, 0
	case Exact:
		defaults = Settings{Threshold: ratio.Ratio{Num: 1, Den: 1}}
	}
	return Settings{
		Method: s.Method, Tokens: cmp.Or(s.Tokens, defaults.Tokens), Threshold: cmp.Or(s.Threshold, defaults.Threshold),
		Recall: cmp.Or(s.Recall, defaults.Recall), Bits: cmp.Or(s.Bits, defaults.Bits),
	}
}

// Recall returns the probability that two documents of the given similarity are nominated.
func (p Plan) Recall(similarity float64) float64 { return p.newNominator().recall(similarity) }

// Keys returns how many keys each document has. It is 0 for SimHash, whose pairs come from a Hamming join.
func (p Plan) Keys() int {
	s := p.NewSketcher()
	return len(s.Keys(s.Sketch([]byte("any text"))))
}

// String describes the sketch, such as "16 bands of 6".
func (p Plan) String() string { return p.newNominator().String() }

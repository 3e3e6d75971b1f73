// Package jaccard is the file-to-file set-similarity join. Pass a [Comparison] to the Run function of pipelines/join.
package jaccard

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/sets"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/join"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/results"
)

func init() { gob.Register(&codec{}) }

// Comparison matches the records whose sets of tokens are similar.
type Comparison struct {
	// Threshold is the least similarity of a pair. Required.
	Threshold ratio.Ratio
	// Measure is a name that [sets.ParseMeasure] reads. Default: "jaccard".
	Measure string
	// Universe is that of [sets.Metric].
	Universe int64
	// Tokens is "items", "words:K" or "chars:K". Default: items for plain lines, lists and maps, and words:1 for a
	// column of text.
	Tokens string
}

// parse leaves the tokens unset if they were not given.
func (c Comparison) parse() (*codec, error) {
	measure, err := sets.ParseMeasure(cmp.Or(c.Measure, sets.Measure{}.String()))
	parsed := &codec{Metric: sets.Metric{Measure: measure, Threshold: c.Threshold, Universe: c.Universe}}
	if err == nil && c.Tokens != "" {
		parsed.Tokens, err = text.ParseTokens(c.Tokens)
	}
	return parsed, cmp.Or(err, parsed.Metric.Check())
}

// Algorithms implements [join.Comparison].
func (Comparison) Algorithms() []string { return sets.Algorithms }

// Check implements [join.Comparison].
func (c Comparison) Check() error {
	_, err := c.parse()
	return err
}

// Settle implements [join.Comparison].
func (c Comparison) Settle(collections []join.Sampled) (join.Setup, error) {
	settled, err := c.parse()
	if err == nil && c.Tokens == "" {
		settled.Tokens, err = settled.defaultTokens(collections)
	}
	if err == nil && c.Universe > 0 {
		err = settled.checkUniverse(collections)
	}
	description := fmt.Sprintf("%s similarity %s, tokens %s", settled.Metric.Measure, c.Threshold, settled.Tokens)
	return join.Setup{Command: "jaccard", Metric: settled.Metric, Codec: settled, Description: description}, err
}

type codec struct {
	Metric sets.Metric
	Tokens text.Tokens
}

// defaultTokens refuses to guess where the samples allow two readings, since the choice changes the result.
func (c *codec) defaultTokens(collections []join.Sampled) (text.Tokens, error) {
	const advice = "give --tokens items or --tokens words:1"
	var itemised, prose, unseen bool
	for _, collection := range collections {
		var lines, tables, lists, texts bool
		for _, file := range collection.Source.Files {
			lines, tables = lines || file.Format == records.Lines, tables || file.Format != records.Lines
		}
		for values, i := &collection.Sample.Values, 0; i < values.Len(); i++ {
			kind := c.kindOf(values.At(i), values.Kind(i))
			isList := kind == records.List || kind == records.Map
			lists, texts = lists || isList, texts || !isList && len(values.At(i)) > 0
		}
		itemised, prose = itemised || lines || lists, prose || tables && texts
		unseen = unseen || tables && !lists && !texts && !collection.Sample.Complete
	}
	switch {
	case itemised && prose:
		return text.Tokens{}, job.Usagef("the input has both a column of text, and plain lines, lists or values that start with {: %s", advice)
	case unseen:
		return text.Tokens{}, job.Usagef("every sampled value of a column is empty, so it may hold text or lists: %s", advice)
	case prose:
		return text.Tokens{Unit: text.Words, K: 1}, nil
	}
	return text.Tokens{Unit: text.Items}, nil
}

// kindOf lets the weighted measure read a map from a CSV cell or a plain line, which cannot say that they hold one.
func (c *codec) kindOf(value []byte, kind records.Kind) records.Kind {
	if c.Metric.Measure.Kind == sets.Weighted && c.Tokens.Unit <= text.Items && bytes.HasPrefix(value, []byte("{")) {
		return records.Map
	}
	return kind
}

// checkUniverse refuses a universe that the samples show to be too small.
func (c *codec) checkUniverse(collections []join.Sampled) error {
	var all []uint64
	encode := c.NewEncoder(0)
	for _, collection := range collections {
		for values, i := &collection.Sample.Values, 0; i < values.Len(); i++ {
			// The read stage will report a bad value, with its line.
			if value, err := encode(nil, values.At(i), values.Kind(i)); err == nil && len(value) > 0 {
				all = append(all, sets.Codes(value)...)
			}
		}
	}
	if seen := int64(len(new(text.Sorter).Set(all))); seen > c.Metric.Universe {
		return fmt.Errorf("the input has at least %s different tokens, more than the --universe of %d", job.Commas(seen), c.Metric.Universe)
	}
	return nil
}

var errMapOfText = errors.New("the keys of a map are taken as they are: use --tokens items")

func (c *codec) NewEncoder(collection int) join.Encoder {
	encoder := sets.NewEncoder(c.Metric, c.Tokens)
	encoder.Container = collection > 0
	itemised := c.Tokens.Unit == text.Items
	addElement := func(item []byte) error {
		if itemised {
			return encoder.Add(item, 1)
		}
		encoder.AddText(item)
		return nil
	}
	var elements records.Elements
	return func(dst, value []byte, kind records.Kind) (_ []byte, err error) {
		switch kind = c.kindOf(value, kind); {
		case kind == records.List:
			err = elements.List(value, addElement)
		case kind == records.Map && itemised:
			err = elements.Weights(value, encoder.Add)
		case kind == records.Map:
			err = errMapOfText
		default:
			encoder.AddText(value)
		}
		if err != nil {
			encoder.Reset()
			return dst, err
		}
		return encoder.Finish(dst)
	}
}

func (*codec) ScoreColumns() []results.Column {
	return []results.Column{{Name: "similarity", Type: results.Float}}
}

func (c *codec) WriteScore(rows *results.Rows, score uint64) { rows.Float(c.Metric.Similarity(score)) }

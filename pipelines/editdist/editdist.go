// Package editdist is the file-to-file edit-distance join. Pass a [Comparison] to the Run function of pipelines/join.
package editdist

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"

	"example.com/simjoin/algorithms/editdist"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/pipelines/join"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/results"
)

func init() { gob.Register(&codec{}) }

// Comparison matches strings within an edit distance. A symbol is a code point after NFC.
type Comparison struct {
	// Metric is "levenshtein", "indel" or "osa". Default: the first.
	Metric string
	// Distance is the most edits between a pair.
	Distance int
	// Similarity excludes Distance, and adds a column. It is the least value of 1 - distance/n, where n is the length of the
	// longer string, or for indel the sum of both lengths.
	Similarity ratio.Ratio
	// IgnoreCase and IgnoreAccents are those of [editdist.Normalizer].
	IgnoreCase, IgnoreAccents bool
}

func (c Comparison) metric() editdist.Metric {
	measure := cmp.Or(editdist.Measure(c.Metric), editdist.Levenshtein)
	return editdist.Metric{Measure: measure, Distance: c.Distance, Similarity: c.Similarity}
}

// Algorithms implements [join.Comparison].
func (Comparison) Algorithms() []string { return editdist.Algorithms }

// Check implements [join.Comparison].
func (c Comparison) Check() error { return c.metric().Check() }

// Settle implements [join.Comparison].
func (c Comparison) Settle([]join.Sampled) (join.Setup, error) {
	metric := c.metric()
	description := fmt.Sprintf("%s distance %d", metric.Measure, c.Distance)
	if !c.Similarity.IsZero() {
		description = fmt.Sprintf("%s similarity %s", metric.Measure, c.Similarity)
	}
	if c.IgnoreCase {
		description += ", ignoring case"
	}
	if c.IgnoreAccents {
		description += ", ignoring accents"
	}
	normalizer := editdist.Normalizer{IgnoreCase: c.IgnoreCase, IgnoreAccents: c.IgnoreAccents}
	return join.Setup{Command: "editdist", Metric: metric, Codec: &codec{metric, normalizer}, Description: description}, nil
}

type codec struct {
	Metric     editdist.Metric
	Normalizer editdist.Normalizer
}

var errNotText = errors.New("the value is a list or a map, not text: choose another --column, or compare it with jaccard")

func (c *codec) NewEncoder(int) join.Encoder {
	return func(dst, value []byte, kind records.Kind) ([]byte, error) {
		if kind == records.List || kind == records.Map {
			return dst, errNotText
		}
		return c.Normalizer.Append(dst, value)
	}
}

func (c *codec) ScoreColumns() []results.Column {
	columns := []results.Column{{Name: "distance", Type: results.Int}}
	if !c.Metric.Similarity.IsZero() {
		columns = append(columns, results.Column{Name: "similarity", Type: results.Float})
	}
	return columns
}

func (c *codec) WriteScore(rows *results.Rows, score uint64) {
	distance, similarity := c.Metric.Distances(score)
	rows.Int(int64(distance))
	if !c.Metric.Similarity.IsZero() {
		rows.Float(similarity)
	}
}

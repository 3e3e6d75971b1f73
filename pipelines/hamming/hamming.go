// Package hamming is the file-to-file Hamming join. Pass a [Comparison] to the Run function of pipelines/join.
package hamming

import (
	"cmp"
	"encoding/gob"
	"fmt"
	"slices"

	"example.com/simjoin/algorithms/hamming"
	"example.com/simjoin/pipelines/join"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/results"
)

func init() { gob.Register(codec{}) }

// The notations of values in text.
const (
	Hex     = "hex"
	Binary  = "binary"
	Decimal = "decimal"
)

// Comparison matches values that differ in at most Distance bits.
type Comparison struct {
	Distance int
	// Notation is Hex, Binary or Decimal. Default: the one that the values leave no reasonable doubt of.
	Notation string
	// AgainstNotation is that of the second collection. Default: Notation.
	AgainstNotation string
	// Bits is the width of a value, from 1 to 4096; shorter values are padded with zeros. Default: that of the digits or of
	// the Parquet column, which must then be the same in every record, or 64 for decimal text.
	Bits int
}

// Algorithms implements [join.Comparison].
func (Comparison) Algorithms() []string { return hamming.Algorithms }

// Check implements [join.Comparison].
func (c Comparison) Check() error {
	for _, notation := range []string{c.Notation, c.AgainstNotation} {
		if !slices.Contains([]string{"", Hex, Binary, Decimal}, notation) {
			return fmt.Errorf("unknown notation %q: choose hex, binary or decimal", notation)
		}
	}
	return hamming.Metric{Bits: cmp.Or(c.Bits, 64), Distance: c.Distance}.Check()
}

// Settle implements [join.Comparison].
func (c Comparison) Settle(collections []join.Sampled) (join.Setup, error) {
	readings, err := c.settleReadings(collections)
	if err != nil {
		return join.Setup{}, err
	}
	metric := hamming.Metric{Bits: readings[0].Bits, Distance: c.Distance}
	if err := metric.Check(); err != nil {
		return join.Setup{}, err
	}
	notations := readings[0].Notation
	if last := readings[len(readings)-1]; last.Notation != notations {
		notations += " and " + last.Notation
	}
	return join.Setup{
		Command: "hamming", Metric: metric, Width: metric.Width(), Codec: codec{readings},
		Description: fmt.Sprintf("%d-bit %s values, distance %d", metric.Bits, notations, c.Distance),
	}, nil
}

func (c Comparison) settleReadings(collections []join.Sampled) ([]reading, error) {
	given := []string{c.Notation, cmp.Or(c.AgainstNotation, c.Notation)}
	readings := make([]reading, len(collections))
	for i := range collections {
		readings[i] = infer(&collections[i].Sample.Values, given[i])
	}
	for i := range readings {
		r, other := &readings[i], readings[len(readings)-1-i]
		if r.doubt != "" && other.doubt == "" && other.Bits > 0 {
			// A few values may be unclear by themselves, but not beside a collection with as many digits.
			if alike := infer(&collections[i].Sample.Values, other.Notation); alike.Bits == other.Bits {
				*r = alike
			}
		}
		if err := c.checkReading(r, collections[i].Source); err != nil {
			return nil, err
		}
	}
	first, last := readings[0], readings[len(readings)-1]
	if c.Bits == 0 && first.Bits != last.Bits && min(first.Bits, last.Bits) > 0 {
		return nil, fmt.Errorf("the values of --input have %d bits, and those of --against %d", first.Bits, last.Bits)
	}
	for i := range readings {
		readings[i].Bits, readings[i].Padded = cmp.Or(c.Bits, first.Bits, last.Bits, 64), c.Bits > 0
	}
	return readings, nil
}

// checkReading refuses values that would be compared without complaint, and give the wrong pairs.
func (c Comparison) checkReading(r *reading, source *records.Source) error {
	var problem string
	switch {
	case r.doubt != "":
		problem = fmt.Sprintf("%s; say which with --%snotation", r.doubt, source.Options.FlagPrefix)
	case r.signed32 && c.Bits == 0:
		problem = "the values look like signed 32-bit numbers, whose sign would count 33 times in 64 bits; give --bits 32, or --bits 64"
	case r.truncated && c.Bits == 0:
		problem = "every value has only zeros after its 15th digit, as when a spreadsheet has rounded it; " +
			"export the column as text, or give --bits 64 if the values are right"
	default:
		return nil
	}
	return fmt.Errorf("%s: %s", source.Files[0].Name, problem)
}

// codec has the reading of each collection.
type codec struct{ Readings []reading }

func (c codec) NewEncoder(collection int) join.Encoder { return c.Readings[collection].encoder() }

func (codec) ScoreColumns() []results.Column {
	return []results.Column{{Name: "distance", Type: results.Int}}
}

func (codec) WriteScore(rows *results.Rows, score uint64) { rows.Int(int64(score)) }

// Package tally counts things across a pipeline. Tallies travel as elements, since Beam's counters also count the bundles
// that failed and were retried.
package tally

import "example.com/simjoin/internal/wire"

// Counts holds totals by name.
type Counts map[string]int64

// Add adds other to c.
func (c Counts) Add(other Counts) {
	for name, n := range other {
		c[name] += n
	}
}

// Encode makes an element of c. It decodes with [wire.Decode] into any struct that has a field Counts.
func (c Counts) Encode() []byte { return wire.Encode(struct{ Counts Counts }{c}) }

// Package dedup is the file-to-file job that removes near-duplicate documents, with proof for each removal.
//
// It runs three pipelines, and reads the input in each, so that no text is shuffled unless a sketch nominates it. The first
// sketches and links the documents. The second compares the linked ones exactly, and lists the removals. The third copies
// the input without them. The output folder is not touched until the second has succeeded, and is complete once its
// summary.json exists.
package dedup

import (
	"cmp"
	"slices"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	transform "example.com/simjoin/transforms/dedup"
)

// Methods lists the values of [Options.Method].
var Methods = dedup.Methods

// A Collection is documents to be read. A folder or glob of plain-text files is one document a file.
type Collection struct {
	records.Options
	// BlockBy names columns that must be equal for two documents to match. A document with one of them empty is kept.
	BlockBy []string
}

// Options says what to deduplicate and how. Only Input.Paths and Output are required.
type Options struct {
	Input Collection
	// Against, if it has paths, holds references. What matches one is removed too, and they are left alone.
	Against Collection
	// Output is a folder that is new, empty, or holds only what an earlier run wrote there.
	Output string

	// Method is one of [Methods]. Default: minhash.
	Method string
	// Tokens is items, words:K or chars:K. Default: words:5.
	Tokens string
	// Threshold is the least similarity of a removal, as a decimal or a fraction. Default: 0.8, or 0.95 for supershingle.
	Threshold string
	// Recall is the least chance that a pair at the threshold is found. Default: 0.99.
	Recall float64
	// Bits is the width of a SimHash. Default: 128.
	Bits int
	// Keep is first, longest, max:FIELD or min:FIELD. Default: first.
	Keep string

	// Sketches adds sketches.csv, with the sketch of each input document in hex.
	Sketches bool
	// RawCells leaves CSV cells as they are, even those that a spreadsheet would run as formulas.
	RawCells bool
	// Explain makes the job return its plan and run nothing.
	Explain bool

	// MaxComponentBytes bounds the text of documents that are linked to each other. Default: 1 GiB.
	MaxComponentBytes int64
	// MaxMemory bounds, in bytes, the forecast memory of a job on a local runner. Default: that of the machine.
	MaxMemory int64
	// WorkDir is where files are staged, which every worker must be able to reach. Default: inside Output.
	WorkDir string
}

// settings is the options, checked and parsed.
type settings struct {
	Options
	rule dedup.Plan
	keep dedup.Keep
}

func (o Options) parse() (s settings, err error) {
	switch {
	case len(o.Input.Paths) == 0:
		return s, job.Usagef("--input is required")
	case len(o.Against.Paths) > 0 && len(o.Input.BlockBy) != len(o.Against.BlockBy):
		return s, job.Usagef("--block_by and --against_block_by must name equally many columns")
	case o.MaxMemory < 0 || o.MaxComponentBytes < 0:
		return s, job.Usagef("--max_memory and --max_component_bytes must not be negative")
	}
	o.MaxComponentBytes = cmp.Or(o.MaxComponentBytes, transform.DefaultMaxComponentBytes)
	o.Against.FlagPrefix = "against_"
	s.Options = o

	given := dedup.Settings{Method: o.Method, Recall: o.Recall, Bits: o.Bits}
	var badTokens, badThreshold, badKeep error
	if o.Tokens != "" {
		given.Tokens, badTokens = text.ParseTokens(o.Tokens)
	}
	if o.Threshold != "" {
		given.Threshold, badThreshold = ratio.Parse(o.Threshold)
	}
	s.keep, badKeep = dedup.ParseKeep(cmp.Or(o.Keep, string(dedup.First)))
	s.rule, err = dedup.NewPlan(given)
	return s, job.Usage(cmp.Or(badTokens, badThreshold, badKeep, err, o.Input.Validate()))
}

// readOptions says how to read each collection. Its extra columns are as a [reading] expects.
func (s *settings) readOptions(folder job.Folder) []records.Options {
	var all []records.Options
	for i, c := range []Collection{s.Input, s.Against} {
		if len(c.Paths) == 0 {
			break
		}
		c.Documents, c.Spool, c.Extra = true, folder.Path("input"), slices.Clone(c.BlockBy)
		if i == 0 && s.keep.Field != "" {
			c.Extra = append(c.Extra, s.keep.Field)
		}
		all = append(all, c.Options)
	}
	return all
}

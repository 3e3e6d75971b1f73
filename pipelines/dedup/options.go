// Package dedup is the file-to-file job that removes near-duplicate documents, with proof for each removal.
//
// It runs three pipelines, and reads the input in each, so that no text is shuffled unless a sketch nominates it. The first
// sketches and links the documents. The second compares the linked ones exactly, and lists the removals. The third copies
// the input without them. The output folder is not touched until the second has succeeded, and is complete once its
// summary.json exists.
package dedup

import (
	"cmp"
	"log/slog"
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

	// State, if set, is a folder in which runs store what they keep. The run then takes only files that no earlier run took,
	// and also removes what repeats a document that one kept. Settings that are left out are those of the state.
	State string
	// OnChanged is one of [OnChanged], and says what to do with a file that has changed since a run took it. Default: refuse.
	OnChanged string
	// MaxRemoved is the largest share of the records that may be removed. Past it, the job fails and writes nothing. Default: 1.
	MaxRemoved string
	// Log receives an event for each step. Default: none.
	Log *slog.Logger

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
	rule       dedup.Plan
	keep       dedup.Keep
	maxRemoved ratio.Ratio
}

func (o Options) parse() (s settings, err error) {
	switch {
	case len(o.Input.Paths) == 0:
		return s, job.Usagef("--input is required")
	case len(o.Against.Paths) > 0 && len(o.Input.BlockBy) != len(o.Against.BlockBy):
		return s, job.Usagef("--block_by and --against_block_by must name equally many columns")
	case slices.Contains(o.Input.Paths, "-") && slices.Contains(o.Against.Paths, "-"):
		return s, job.Usagef("only one of --input and --against can be standard input")
	case o.MaxMemory < 0 || o.MaxComponentBytes < 0:
		return s, job.Usagef("--max_memory and --max_component_bytes must not be negative")
	}
	o.MaxComponentBytes = cmp.Or(o.MaxComponentBytes, transform.DefaultMaxComponentBytes)
	o.Against.FlagPrefix = "against_"
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	s.Options = o

	given := dedup.Settings{Method: o.Method, Recall: o.Recall, Bits: o.Bits}
	var badTokens, badThreshold, badKeep, badShare error
	if o.Tokens != "" {
		given.Tokens, badTokens = text.ParseTokens(o.Tokens)
	}
	if o.Threshold != "" {
		given.Threshold, badThreshold = ratio.Parse(o.Threshold)
	}
	s.keep, badKeep = dedup.ParseKeep(cmp.Or(o.Keep, string(dedup.First)))
	s.maxRemoved, badShare = parseMaxRemoved(o.MaxRemoved)
	s.rule, err = dedup.NewPlan(given)
	return s, cmp.Or(job.Usage(cmp.Or(badTokens, badThreshold, badKeep, badShare, err, o.Input.Validate())), s.checkState())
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

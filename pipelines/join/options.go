// Package join is the file-to-file job that the exact joins share: read, plan, join, and write the pairs in order.
//
// A [Comparison] supplies what differs between them. The same records in the same order give the same result on any
// runner, and a run that fails leaves the earlier output as it was.
package join

import (
	"cmp"
	"io"
	"slices"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/results"
)

// A Comparison is a measure and a threshold, as the user gave them.
type Comparison interface {
	// Algorithms lists the names that [Options.Algorithm] may take.
	Algorithms() []string
	// Check returns an error if a setting is wrong whatever the data.
	Check() error
	// Settle fills in what depends on the data. It is given the input and, if there is one, the second collection.
	Settle(collections []Sampled) (Setup, error)
}

// Sampled is a collection with a sample of its values.
type Sampled struct {
	Source *records.Source
	Sample records.Sample
}

// A Setup is a comparison that is ready to run.
type Setup struct {
	// Command names the kind of join, such as "hamming".
	Command string
	Metric  join.Metric
	// Width is the size of every encoded value, or 0 if sizes vary.
	Width int
	Codec Codec
	// Description says in a few words what is compared, such as "64-bit hex values, distance 3".
	Description string
}

// A Codec turns values into what the metric's schemes read, and scores into columns. It travels by encoding/gob.
type Codec interface {
	// NewEncoder returns the encoder of one goroutine, for collection 0 or 1.
	NewEncoder(collection int) Encoder
	ScoreColumns() []results.Column
	WriteScore(rows *results.Rows, score uint64)
}

// An Encoder appends the form of a value, never empty, to dst. If it appends nothing, the record counts as empty.
// An error says what is wrong with the value; the job adds the file and line.
type Encoder func(dst, value []byte, kind records.Kind) ([]byte, error)

// A Collection is records to be joined.
type Collection struct {
	records.Options
	// BlockBy names columns that must be equal in a pair. A record with one of them empty matches nothing.
	BlockBy []string
	// Show names columns to copy into the result.
	Show []string
}

// Options says what to join and where the result goes. Only Input.Paths is required.
type Options struct {
	Input Collection
	// Against, if it has paths, is a second collection: only pairs across the two are found.
	Against Collection

	// Output is the result's file, whose extension gives its format. Default: CSV on Stdout.
	Output string
	Stdout io.Writer
	// Unmatched, if set, is a file for the input records that have no partner.
	Unmatched string
	// Shards cuts Output into that many files.
	Shards int
	// Places adds the file and number of each record to the result.
	Places bool
	// RawCells leaves CSV cells as they are, even those that a spreadsheet would run as formulas.
	RawCells bool

	// Groups asks for the connected components of the pairs, in place of the pairs.
	Groups bool
	// Best, if not 0, keeps only that many nearest partners of each input record.
	Best int
	// Algorithm is one of the comparison's. Default: the one forecast to be fastest.
	Algorithm string
	// Explain makes the job return its plan and run nothing.
	Explain bool

	// MaxPairs bounds the pairs written. Default: [DefaultMaxPairs].
	MaxPairs int64
	// MaxMemory bounds, in bytes, the forecast memory of a job on a local runner. Default: that of the machine.
	MaxMemory int64
	// MaxCPUHours bounds the forecast time of an Algorithm that was asked for by name. Default: [DefaultMaxCPUHours].
	MaxCPUHours float64
	// WorkDir is where files are staged, which every worker must be able to reach. Default: beside Output.
	WorkDir string
}

// Defaults of [Options].
const (
	DefaultMaxPairs    = 1_000_000_000
	DefaultMaxCPUHours = 24
)

func (o *Options) fillDefaults() {
	o.MaxPairs = cmp.Or(o.MaxPairs, DefaultMaxPairs)
	o.MaxCPUHours = cmp.Or(o.MaxCPUHours, DefaultMaxCPUHours)
	o.Against.FlagPrefix = "against_"
}

func (o *Options) across() bool { return len(o.Against.Paths) > 0 }

func (o *Options) collections() []Collection {
	if o.across() {
		return []Collection{o.Input, o.Against}
	}
	return []Collection{o.Input}
}

func (o *Options) check(c Comparison) error {
	switch {
	case len(o.Input.Paths) == 0:
		return job.Usagef("--input is required")
	case o.Best < 0:
		return job.Usagef("--best must be at least 1, got %d", o.Best)
	case o.Best > 0 && o.Groups:
		return job.Usagef("--groups and --best exclude each other")
	case o.Shards < 0 || o.Shards > results.MaxShards:
		return job.Usagef("--shards must be from 1 to %d, got %d", results.MaxShards, o.Shards)
	case o.Shards > 0 && isStdout(o.Output):
		return job.Usagef("--shards needs --output")
	case o.Unmatched == "-" && isStdout(o.Output):
		return job.Usagef("--unmatched and the result cannot both go to standard output: add --output")
	case slices.Contains(o.Input.Paths, "-") && slices.Contains(o.Against.Paths, "-"):
		return job.Usagef("--input and --against cannot both be standard input")
	case o.MaxPairs < 0 || o.MaxMemory < 0 || o.MaxCPUHours < 0:
		return job.Usagef("--max_pairs, --max_memory and --max_cpu_hours must not be negative")
	case o.across() && len(o.Input.BlockBy) != len(o.Against.BlockBy):
		return job.Usagef("--block_by and --against_block_by must name equally many columns")
	}
	return job.Usage(cmp.Or(c.Check(), join.CheckAlgorithm(o.Algorithm, c.Algorithms())))
}

func isStdout(path string) bool { return path == "" || path == "-" }

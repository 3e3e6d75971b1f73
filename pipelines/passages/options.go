// Package passages is the file-to-file job that shows which passage was copied from where.
//
// One collection is searched by one pipeline. With references there are two: the first builds a filter of the
// references, and the second streams the input through it, so that only excerpts that may match are ever shuffled.
package passages

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/simjoin/algorithms/bloom"
	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
	transform "example.com/simjoin/transforms/passages"
)

// Options says what to search and how. Only Input.Paths is required.
type Options struct {
	// Input is the documents. A folder or glob of plain-text files is one document a file.
	Input records.Options
	// Against, if it has paths, holds references, and only passages that the input shares with them are wanted.
	Against records.Options

	// MinWords is the length of the shortest run that is sure to be found. Default: 12.
	MinWords int
	// MaxSources is the most holders that a run is reported against; beyond it, only the earliest counts. Default: 100.
	MaxSources int
	// Sensitive also chains short runs, which is what rewording leaves.
	Sensitive bool
	// Filter is the architecture of the Bloom filter: original, modi1 or modi2, the default. FilterRate is its rate of
	// false positives, by default 0.001. Neither affects the result.
	Filter     string
	FilterRate float64

	// Output is the table of passages, in the format of its extension. Default: CSV on Stdout.
	Output string
	Stdout io.Writer
	// Report, unless it is empty, is the path of an HTML page.
	Report string
	// Clean, unless it is empty, is a folder for the input without the documents that have a passage. It needs Against.
	Clean string
	// Places adds each document's file and number to the table.
	Places bool
	// RawCells leaves CSV cells as they are, even those that a spreadsheet would run as formulas.
	RawCells bool
	// Explain makes the job return its plan and run nothing.
	Explain bool

	// MaxMemory bounds, in bytes, the forecast memory of a job on a local runner. Default: that of the machine.
	MaxMemory int64
	// WorkDir is where files are staged, which every worker must be able to reach. Default: beside Output.
	WorkDir string
}

func (o *Options) across() bool { return len(o.Against.Paths) > 0 }

func (o *Options) settle() (transform.Settings, error) {
	settings, err := transform.Settings{
		Rule:   passages.Rule{MinWords: o.MinWords, MaxSources: o.MaxSources, Sensitive: o.Sensitive},
		Filter: bloom.Design{Architecture: bloom.Architecture(o.Filter), Rate: o.FilterRate},
	}.Settle()
	err = cmp.Or(o.checkRanges(), err)
	within := func(dir, path string) bool { return dir != "" && path != "" && storage.Contains(dir, path) }
	switch {
	case len(o.Input.Paths) == 0:
		err = job.Usagef("--input is required")
	case o.Clean != "" && !o.across():
		err = job.Usagef("--clean needs --against; to remove documents that repeat each other, use dedup")
	case o.Clean == "-" || o.Report == "-":
		err = job.Usagef("--clean and --report need a path, and cannot be standard output")
	case within(o.Report, o.Output):
		err = job.Usagef("--report and --output are the same file")
	case within(o.Clean, o.Output) || within(o.Clean, o.Report):
		err = job.Usagef("--output and --report must lie outside the folder of --clean")
	case slices.Contains(o.Input.Paths, "-") && slices.Contains(o.Against.Paths, "-"):
		err = job.Usagef("only one of --input and --against can be standard input")
	case o.MaxMemory < 0:
		err = job.Usagef("--max_memory must not be negative")
	}
	return settings, job.Usage(cmp.Or(err, o.Input.Validate()))
}

// checkRanges settles each setting alone, so as to name its flag.
func (o *Options) checkRanges() error {
	check := func(flag string, alone transform.Settings) error {
		if _, err := alone.Settle(); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		return nil
	}
	return errors.Join(
		check("--min_words", transform.Settings{Rule: passages.Rule{MinWords: o.MinWords}}),
		check("--max_sources", transform.Settings{Rule: passages.Rule{MaxSources: o.MaxSources}}),
		check("--filter", transform.Settings{Filter: bloom.Design{Architecture: bloom.Architecture(o.Filter)}}),
		check("--filter_rate", transform.Settings{Filter: bloom.Design{Rate: o.FilterRate}}))
}

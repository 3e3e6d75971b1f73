package cli

import (
	"flag"
	"slices"
	"strings"

	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
)

// A reading flag has a twin for the second collection.
const twinPrefix = "against_"

// twinUsage describes the twin of a flag, with the same name for its argument.
func twinUsage(usage string) string {
	const same = "the same for --against"
	if quoted := strings.Split(usage, "`"); len(quoted) > 2 {
		return "`" + quoted[1] + "`: " + same
	}
	return same
}

// Reading holds the flags that say how to read --input and --against.
type Reading struct {
	input, against records.Options
}

// AddReading defines the reading flags, each with its against_ twin.
func (c *Command) AddReading() *Reading {
	r := &Reading{}
	c.reading = r
	ListVar(&r.input.Paths, "input", "`PATH`: a file, folder, glob or gs:// URL, or - for standard input; repeatable")
	ListVar(&r.against.Paths, "against", "`PATH`: a second collection, to compare the input with")
	c.addColumnFlags(&r.input, "", func(usage string) string { return usage })
	c.addColumnFlags(&r.against, twinPrefix, twinUsage)
	flag.BoolVar(&r.input.SkipBad, "skip_bad", false, "count and list unreadable records instead of stopping at the first")
	SizeVar(&r.input.MaxRecordBytes, "max_record_bytes", "refuse a record larger than `SIZE` (default 64MiB)")
	c.first = slices.Insert(c.first, 0, "input", "column", "id_column", "against")
	c.Lesser("max_record_bytes", "against_column", "against_id_column")
	return r
}

func (c *Command) addColumnFlags(o *records.Options, prefix string, usage func(string) string) {
	ListVar(&o.Columns, prefix+"column", usage("`NAME`: what is compared, by name or position; repeat it to join several with a space"))
	flag.StringVar(&o.IDColumn, prefix+"id_column", "", usage("`NAME`: the ids (default: id, else the record's number)"))
	flag.StringVar(&o.Format, prefix+"format", "", usage("`NAME`: lines, csv, tsv, jsonl, json, parquet or documents (default: by extension)"))
	flag.StringVar(&o.Delimiter, prefix+"delimiter", "", usage("`CHARACTER`: what separates CSV cells; also comma, semicolon, tab or bar (default: found for each file)"))
	flag.BoolVar(&o.NoHeader, prefix+"no_header", false, usage("the first row of a CSV file is data"))
	flag.StringVar(&o.Encoding, prefix+"encoding", "", usage("`NAME`: the character set of files without a byte-order mark, such as windows-1252 (default UTF-8)"))
	c.Lesser(prefix+"format", prefix+"delimiter", prefix+"no_header", prefix+"encoding")
}

// Options returns, once the flags are parsed, how to read each collection. The second has no paths without --against.
func (r *Reading) Options() (input, against records.Options) {
	against = r.input
	against.Paths, against.FlagPrefix = r.against.Paths, twinPrefix
	against.Columns = twinOr("column", r.against.Columns, r.input.Columns)
	against.IDColumn = twinOr("id_column", r.against.IDColumn, r.input.IDColumn)
	against.Format = twinOr("format", r.against.Format, r.input.Format)
	against.Delimiter = twinOr("delimiter", r.against.Delimiter, r.input.Delimiter)
	against.NoHeader = twinOr("no_header", r.against.NoHeader, r.input.NoHeader)
	against.Encoding = twinOr("encoding", r.against.Encoding, r.input.Encoding)
	return r.input, against
}

// twinOr returns a setting of --against: that of the named flag's twin if it was given, and else the input's.
func twinOr[T any](name string, twin, input T) T {
	if Given(twinPrefix + name) {
		return twin
	}
	return input
}

// check refuses the reading flags that are wrong whatever the files hold.
func (r *Reading) check() error {
	input, against := r.Options()
	for _, o := range []records.Options{input, against} {
		if err := o.Validate(); err != nil && len(o.Paths) > 0 { // a missing --input is the job's to report
			return job.Usage(err)
		}
	}
	return checkTwins()
}

// checkTwins refuses a flag for a second collection that was not given, since a run without it is not what was meant.
func checkTwins() (err error) {
	flag.Visit(func(f *flag.Flag) {
		if strings.HasPrefix(f.Name, twinPrefix) && !Given("against") {
			err = job.Usagef("--%s needs --against", f.Name)
		}
	})
	return err
}

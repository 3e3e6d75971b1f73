package cli

import (
	"flag"

	"example.com/simjoin/pipelines/records"
)

// Reading holds the flags that say how to read --input and --against.
type Reading struct {
	input, against records.Options
}

// AddReading defines the reading flags, each with its against_ twin.
func (c *Command) AddReading() *Reading {
	r := &Reading{}
	ListVar(&r.input.Paths, "input", "`PATH`: a file, folder, glob or gs:// URL, or - for standard input; repeatable")
	ListVar(&r.against.Paths, "against", "`PATH`: a second collection, to compare the input with")
	c.addColumnFlags(&r.input, "", func(usage string) string { return usage })
	c.addColumnFlags(&r.against, "against_", func(string) string { return "the same for --against" })
	flag.BoolVar(&r.input.SkipBad, "skip_bad", false, "count and list unreadable records instead of stopping at the first")
	SizeVar(&r.input.MaxRecordBytes, "max_record_bytes", "refuse a record larger than `SIZE` (default 64MiB)")
	c.First("input", "column", "id_column", "against")
	c.Lesser("max_record_bytes", "against_column", "against_id_column")
	return r
}

func (c *Command) addColumnFlags(o *records.Options, prefix string, usage func(string) string) {
	ListVar(&o.Columns, prefix+"column", usage("`NAME`: what is compared, by name or position; repeat it to join several with a space"))
	flag.StringVar(&o.IDColumn, prefix+"id_column", "", usage("`NAME`: the ids (default: id, else the record's number)"))
	flag.StringVar(&o.Format, prefix+"format", "", usage("`NAME`: the format, if the extension does not tell: lines, csv, tsv, jsonl, json or parquet"))
	flag.StringVar(&o.Delimiter, prefix+"delimiter", "", usage("`CHARACTER`: what separates CSV cells; also comma, semicolon, tab or bar"))
	flag.BoolVar(&o.NoHeader, prefix+"no_header", false, usage("the first row of a CSV file is data"))
	flag.StringVar(&o.Encoding, prefix+"encoding", "", usage("`NAME`: the character set, such as windows-1252 (default UTF-8)"))
	c.Lesser(prefix+"format", prefix+"delimiter", prefix+"no_header", prefix+"encoding")
}

// Options returns, once the flags are parsed, how to read each collection. The second has no paths without --against.
func (r *Reading) Options() (input, against records.Options) {
	against = r.input
	against.Paths, against.FlagPrefix = r.against.Paths, "against_"
	Twin(&against.Columns, r.against.Columns, "column")
	Twin(&against.IDColumn, r.against.IDColumn, "id_column")
	Twin(&against.Format, r.against.Format, "format")
	Twin(&against.Delimiter, r.against.Delimiter, "delimiter")
	Twin(&against.NoHeader, r.against.NoHeader, "no_header")
	Twin(&against.Encoding, r.against.Encoding, "encoding")
	return r.input, against
}

// Twin overrides a setting that --against takes from the input, if the against_ twin of the named flag was given.
func Twin[T any](setting *T, twin T, name string) {
	if Given("against_" + name) {
		*setting = twin
	}
}

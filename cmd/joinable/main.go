// Command joinable finds the tables of a data lake that join with yours.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"example.com/simjoin/cmd/internal/cli"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/joinable"
	"example.com/simjoin/pipelines/joinable/web"
)

const about = `
joinable index --input lake/ --index lake.idx
joinable search --index lake.idx --query mine.csv --column country --top 10
joinable serve --index lake.idx

Finds the tables of a data lake that join with yours. Each subcommand has its own --help.
`

func main() {
	switch cli.Subcommand("index", "search", "serve") {
	case "index":
		index()
	case "search":
		search()
	case "serve":
		serve()
	default:
		command := cli.New("joinable", about)
		command.Lesser("runner", "stats")
		command.Args = len(os.Args)
		command.Main(func(context.Context, job.Runner) (fmt.Stringer, error) {
			return nil, job.Usagef("the first argument must be index, search or serve")
		})
	}
}

const aboutIndex = `
joinable index --input lake/ --index lake.idx

Indexes every column of every table. Run again, it reads only the tables that have changed.
`

func index() {
	var o joinable.BuildOptions
	command := cli.New("joinable index", aboutIndex)
	cli.ListVar(&o.Input, "input", "`PATH`: a file, folder, glob or gs:// URL of tables; repeatable")
	flag.StringVar(&o.Index, "index", "", "`FOLDER`: the index; new, empty, or written by an earlier run")
	ensemble := flag.Bool("lshensemble", false, "also build the tables for search --algorithm lshensemble")
	flag.BoolVar(&o.Rebuild, "rebuild", false, "read every table, and use nothing of the earlier index")
	command.First("input", "index", "lshensemble", "rebuild")

	addDialect(command, &o.Dialect)
	cli.CountVar(&o.Partitions, "partitions", "give LSH Ensemble `N` partitions; implies --lshensemble (default 32)")
	cli.CountVar(&o.SegmentValues, "segment_values", "put at most `N` values in a segment, which takes 50 bytes each to build (default 33554432, or fewer to fit --max_memory)")
	command.Lesser("partitions", "segment_values")
	command.AddMaxMemory(&o.MaxMemory)
	command.AddWorkDir(&o.WorkDir, "inside --index")
	command.Main(func(ctx context.Context, runner job.Runner) (fmt.Stringer, error) {
		if *ensemble && o.Partitions == 0 {
			o.Partitions = joinable.DefaultPartitions
		}
		o.Stats = command.Stats
		return joinable.Build(ctx, runner, o)
	})
}

const aboutSearch = `
joinable search --index lake.idx --query mine.csv --column country --top 10

Ranks the indexed columns by how many values they share with yours, and writes
table,column,overlap,containment and more.
`

func search() {
	o := joinable.SearchOptions{Stdout: os.Stdout}
	command := cli.New("joinable search", aboutSearch)
	flag.StringVar(&o.Index, "index", "", "`FOLDER`: the index")
	flag.StringVar(&o.Query, "query", "", "`FILE`: your table, or - for standard input")
	cli.ListVar(&o.Columns, "column", "`NAME`: by name or position; repeatable (default: each that has 10 values and is not numeric)")
	cli.CountVar(&o.Top, "top", "keep the best `K` matches (default 10, or all with --threshold)")
	flag.StringVar(&o.Threshold, "threshold", "", "keep the columns that contain at least this `SHARE` of your values, such as 0.8")
	flag.StringVar(&o.Algorithm, "algorithm", "auto", "`NAME`: auto (default), josie or lists, which are exact; or lshensemble, which may miss some")
	command.First("index", "query", "column", "top", "threshold", "algorithm")
	command.AddOutput(&o.Output, &o.RawCells)

	addDialect(command, &o.Dialect)
	flag.StringVar(&o.Format, "format", "", "`NAME`: the query's format, if the extension does not tell: lines, csv, tsv, jsonl, json or parquet")
	flag.BoolVar(&o.SkipBad, "skip_bad", false, "count the query's unreadable rows instead of stopping at the first")
	command.Lesser("format", "skip_bad", "runner")
	command.Main(func(ctx context.Context, _ job.Runner) (fmt.Stringer, error) {
		o.Stats = command.Stats
		return joinable.Search(ctx, o)
	})
}

func addDialect(command *cli.Command, d *joinable.Dialect) {
	flag.StringVar(&d.Encoding, "encoding", "", "`NAME`: the character set of files without a byte-order mark, such as windows-1252 (default UTF-8)")
	flag.StringVar(&d.Delimiter, "delimiter", "", "`CHARACTER`: what separates CSV cells; also comma, semicolon, tab or bar (default: found for each file)")
	flag.BoolVar(&d.NoHeader, "no_header", false, "the first row of a CSV file is data")
	cli.SizeVar(&d.MaxRecordBytes, "max_record_bytes", "refuse a row larger than `SIZE` (default 64MiB)")
	command.Lesser("encoding", "delimiter", "no_header", "max_record_bytes")
}

const aboutServe = `
joinable serve --index lake.idx

Serves a page on which to search the index, preview and download joins, and go from table to table.
`

func serve() {
	var o web.Options
	command := cli.New("joinable serve", aboutServe)
	flag.StringVar(&o.Index, "index", "", "`FOLDER`: the index")
	flag.StringVar(&o.Listen, "listen", "", "`HOST:PORT`: where to serve; port 0 takes any that is free (default "+web.DefaultListen+")")
	command.First("index", "listen")

	cli.ListVar(&o.Hosts, "allow_host", "also answer requests for the host `NAME`; repeatable")
	cli.SizeVar(&o.MaxUploadBytes, "max_upload_bytes", "refuse an upload larger than `SIZE` (default 64MiB)")
	cli.CountVar(&o.MaxJoinRows, "max_join_rows", "refuse to download a join of more than `N` rows (default 10000000)")
	cli.SizeVar(&o.MaxJoinBytes, "max_join_bytes", "refuse a join that would hold more than `SIZE` of rows in memory (default 1GiB)")
	command.Lesser("max_upload_bytes", "max_join_rows", "max_join_bytes", "runner", "stats")
	command.Main(func(ctx context.Context, _ job.Runner) (fmt.Stringer, error) {
		return nil, web.Serve(ctx, o, os.Stderr)
	})
}

package joinable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/results"
	"example.com/simjoin/pipelines/storage"
)

const (
	// DefaultTop is how many matches a column gets, unless there is a threshold.
	DefaultTop = 10
	// Examples is how many shared values are shown with a match.
	Examples = 3
	// fewestValues is the size below which a column is not taken for a key unasked.
	fewestValues = 10
)

// LikelyKey reports whether a column is worth searching for when none is named.
func LikelyKey(c lake.Column) bool { return !c.Numeric && c.Distinct >= fewestValues }

// SearchOptions say what to search for. Index and Query are required.
type SearchOptions struct {
	Index string
	// Query is the file of a table, or "-" for standard input.
	Query string
	// Columns are joined with a space to make one query. Default: the only column, else each [LikelyKey] by itself.
	Columns []string
	// Format overrides the query's extension.
	Format string
	// Dialect and SkipBad say how to read the query. One that is in the index is by default read as it was then.
	Dialect Dialect
	SkipBad bool

	// Top keeps only so many matches for each column. Default: [DefaultTop], or all if there is a threshold.
	Top int
	// Threshold is the least containment of a match, as a decimal or a fraction.
	Threshold string
	// Algorithm is auto or josie, lists, or lshensemble.
	Algorithm string

	// Output and RawCells are those of [results.Options]. Without an Output, the result goes to Stdout.
	Output   string
	RawCells bool
	Stdout   io.Writer
	// Stats is where the caller will write the summary, if anywhere. It is only checked.
	Stats string
}

func (o *SearchOptions) query() (q lake.Query, err error) {
	q = lake.Query{Top: o.Top, Examples: Examples}
	if o.Algorithm != "auto" {
		q.Algorithm = o.Algorithm
	}
	reading := o.Dialect.options()
	reading.Paths, reading.Format = []string{o.Query}, o.Format
	switch {
	case o.Index == "":
		return q, errors.New("--index is required")
	case o.Query == "":
		return q, errors.New("--query is required")
	case o.Threshold != "":
		if q.Threshold, err = ratio.Parse(o.Threshold); err != nil {
			return q, fmt.Errorf("--threshold: %w", err)
		}
	case q.Top == 0:
		q.Top = DefaultTop
	}
	return q, errors.Join(q.Check(), reading.Validate())
}

var resultColumns = []results.Column{
	{Name: "table"}, {Name: "column"}, {Name: "overlap", Type: results.Int}, {Name: "containment", Type: results.Float},
	{Name: "uniqueness", Type: results.Float}, {Name: "row_counter"}, {Name: "shared_values"},
	{Name: "position", Type: results.Int}, {Name: "rows", Type: results.Int}, {Name: "distinct", Type: results.Int}, {Name: "query_column"},
}

// Search writes the columns of the index that best match those of a query file.
func Search(ctx context.Context, o SearchOptions) (_ *SearchSummary, err error) {
	start := time.Now()
	q, err := o.query()
	if err != nil {
		return nil, job.Usage(err)
	}
	output, err := results.New(results.Options{Path: o.Output, RawCells: o.RawCells}, resultColumns)
	if err != nil {
		return nil, err
	}
	x, err := Open(ctx, o.Index)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, x.Close()) }()
	if output.Replaces(o.Query) {
		return nil, job.Usagef("--output would replace the query: give another path")
	}
	if err := errors.Join(x.checkOutput(ctx, "--output", output.Paths()...), x.checkOutput(ctx, "--stats", o.Stats)); err != nil {
		return nil, err
	}
	summary := &SearchSummary{Command: "joinable search"}
	keys, err := o.readKeys(ctx, x, summary)
	if err != nil {
		return nil, err
	}
	q.Skip = summary.LeftOut
	matches, err := x.searchEach(ctx, q, keys, summary)
	if err != nil {
		return nil, err
	}
	fill := func(rows *results.Rows) error {
		for i := range keys {
			writeMatches(rows, &keys[i], matches[i])
		}
		summary.Guarded = rows.Guarded()
		return nil
	}
	if len(output.Paths()) == 0 {
		err = output.Print(ctx, o.Stdout, fill)
	} else {
		err = output.WriteAll(ctx, fill)
	}
	summary.Seconds = time.Since(start).Seconds()
	return summary, err
}

// searchEach returns the matches of each key.
func (x *Index) searchEach(ctx context.Context, q lake.Query, keys []Key, summary *SearchSummary) ([][]lake.Match, error) {
	matches := make([][]lake.Match, len(keys))
	summary.Columns = make([]ColumnSummary, len(keys))
	group, failed := errgroup.WithContext(ctx)
	cores := runtime.GOMAXPROCS(0)
	for core := range cores {
		group.Go(func() (err error) {
			for i, q := core, q; i < len(keys) && err == nil && failed.Err() == nil; i += cores {
				var work lake.Work
				q.Values = keys[i].Values
				matches[i], work, err = x.Search(q)
				summary.Columns[i] = ColumnSummary{keys[i].Name, int64(keys[i].Distinct), int64(len(matches[i])), work}
			}
			return err
		})
	}
	return matches, cmp.Or(group.Wait(), context.Cause(ctx))
}

// checkOutput refuses paths that would replace an indexed table or a part of the index.
func (x *Index) checkOutput(ctx context.Context, flag string, paths ...string) error {
	for _, path := range paths {
		if path == "" {
			continue
		}
		table, err := x.nameOf(ctx, path)
		indexed := table != ""
		if err == nil && !indexed {
			indexed, err = x.linksTo(ctx, path)
		}
		if err != nil {
			return err
		}
		if indexed || storage.Contains(x.folder, path) {
			return job.Usagef("%s would replace an indexed table, or lie in the index: give another path", flag)
		}
	}
	return nil
}

func (o *SearchOptions) readKeys(ctx context.Context, x *Index, summary *SearchSummary) (_ []Key, err error) {
	if summary.LeftOut, err = x.nameOf(ctx, o.Query); err != nil {
		return nil, err
	}
	reading := o.Dialect.options()
	if summary.LeftOut != "" && o.Dialect == (Dialect{}) {
		reading = x.Dialect.options()
	}
	spool := job.Folder(storage.TempName(os.TempDir()))
	defer spool.Remove(ctx)
	reading.Format, reading.SkipBad, reading.Spool = o.Format, o.SkipBad || summary.LeftOut != "", string(spool)
	table, err := OpenTable(ctx, o.Query, reading)
	if err != nil {
		return nil, err
	}
	summary.Notes = table.source.Notes
	if len(table.Columns()) == 0 {
		summary.Notes = append(summary.Notes, table.file.Name+" is empty")
		return nil, nil
	}
	columns, err := table.choose(o.Columns)
	if err != nil {
		return nil, err
	}
	keys, problem, err := table.Keys(ctx, columns...)
	if problem != "" {
		summary.Notes = append(summary.Notes, table.file.Name+": left out "+problem)
	}
	if len(keys) > 1 {
		if keys = slices.DeleteFunc(keys, func(k Key) bool { return !LikelyKey(k.Column) }); len(keys) == 0 {
			summary.Notes = append(summary.Notes, fmt.Sprintf("every column is numeric or has under %d values: name one with --column", fewestValues))
		}
	}
	return keys, err
}

// choose returns the named columns as one key, or else each column as a key.
func (t *Table) choose(names []string) (keys [][]int, err error) {
	if len(names) == 0 {
		for c := range t.Columns() {
			keys = append(keys, []int{c})
		}
		return keys, nil
	}
	key := make([]int, len(names))
	for i, name := range names {
		if key[i], err = t.file.Column(name); err != nil {
			return nil, err
		}
	}
	return [][]int{key}, nil
}

func writeMatches(rows *results.Rows, key *Key, matches []lake.Match) {
	for _, m := range matches {
		rows.Text([]byte(m.Table))
		rows.Text([]byte(m.Column.Name))
		rows.Int(int64(m.Overlap))
		rows.Float(float64(m.Overlap) / float64(key.Distinct))
		rows.Float(m.Column.Uniqueness())
		rows.Text([]byte(strconv.FormatBool(m.Column.Counter)))
		rows.Text([]byte(strings.Join(key.Spell(m), " | ")))
		rows.Int(int64(m.Position + 1))
		rows.Int(int64(m.Rows))
		rows.Int(int64(m.Column.Distinct))
		rows.Text([]byte(key.Name))
		rows.End()
	}
}

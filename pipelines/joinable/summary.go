package joinable

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/pipelines/job"
)

// A List counts things, and has the first [job.MaxListed] of them.
type List struct {
	Count  int64    `json:"count"`
	Listed []string `json:"listed,omitempty"`
}

func (l *List) add(item string) {
	if l.Count++; len(l.Listed) < job.MaxListed {
		l.Listed = append(l.Listed, item)
	}
}

// A BuildSummary describes an index, and the run that made it.
type BuildSummary struct {
	Command string `json:"command"`
	Index   string `json:"index"`
	Tables  int64  `json:"tables"`
	Columns int64  `json:"columns"`
	// Values is the sum of the sizes of the columns.
	Values   int64 `json:"values"`
	Bytes    int64 `json:"bytes"`
	Segments int64 `json:"segments"`

	// Read and Unchanged add up to Tables.
	Read          int64 `json:"tables_read"`
	Unchanged     int64 `json:"tables_unchanged"`
	Removed       int64 `json:"tables_removed"`
	SegmentsBuilt int64 `json:"segments_built"`

	// Broken tables are not in the index, and each run tries them again.
	Broken List `json:"broken_tables"`
	// Partial tables are in the index without their UndecodableCells and BadRows.
	Partial          List  `json:"partial_tables"`
	UndecodableCells int64 `json:"undecodable_cells"`
	BadRows          int64 `json:"bad_rows"`
	// Skipped files are hidden or of no known format.
	Skipped List     `json:"skipped_files"`
	Notes   []string `json:"notes,omitempty"`
	Seconds float64  `json:"seconds"`
}

// survey fills in what the index holds.
func (s *BuildSummary) survey(ctx context.Context, folder string) error {
	x, err := Open(ctx, folder)
	if err != nil {
		return err
	}
	s.Segments, s.Bytes = int64(len(x.segments)), int64(len(x.revision.text))
	for i, segment := range x.segments {
		s.Bytes += int64(x.Segments[i].Layout.Size())
		err = errors.Join(err, segment.Each(nil, func(t lake.Table) bool {
			s.Tables, s.Columns, s.Values = s.Tables+1, s.Columns+int64(len(t.Columns)), s.Values+int64(t.Values())
			s.UndecodableCells, s.BadRows = s.UndecodableCells+int64(t.Undecodable()), s.BadRows+int64(t.BadRows)
			if t.Problem != "" {
				s.Partial.add(t.Name + ": " + t.Problem)
			}
			return true
		}))
	}
	return errors.Join(advise(err), x.Close())
}

func (s *BuildSummary) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s, %s, %s, %s, in %s\n", s.Index,
		job.Counted(s.Tables, "table"), job.Counted(s.Columns, "column"), job.Counted(s.Values, "value"), job.Size(float64(s.Bytes)), job.Duration(s.Seconds))
	fmt.Fprintf(&text, "%s read, %s unchanged, %s removed\n", job.Counted(s.Read, "table"), job.Commas(s.Unchanged), job.Commas(s.Removed))
	job.List(&text, job.Counted(s.Broken.Count, "table")+" could not be read", s.Broken.Count, s.Broken.Listed)
	job.List(&text, job.Counted(s.Partial.Count, "table")+" could be read only in part", s.Partial.Count, s.Partial.Listed)
	job.List(&text, job.Counted(s.Skipped.Count, "file")+" skipped, as hidden or of no known format", s.Skipped.Count, s.Skipped.Listed)
	writeNotes(&text, s.Notes)
	return text.String()
}

func writeNotes(text *strings.Builder, notes []string) {
	for _, note := range notes {
		fmt.Fprintf(text, "note: %s\n", note)
	}
}

// A SearchSummary describes a search.
type SearchSummary struct {
	Command string          `json:"command"`
	Columns []ColumnSummary `json:"query_columns"`
	// LeftOut is the query's own name in the index, if it is there.
	LeftOut string `json:"left_out,omitempty"`
	// Guarded counts the cells that got an apostrophe to keep them from being formulas.
	Guarded int64    `json:"guarded_cells"`
	Notes   []string `json:"notes,omitempty"`
	Seconds float64  `json:"seconds"`
}

// A ColumnSummary describes the search for one column of the query.
type ColumnSummary struct {
	Name    string    `json:"name"`
	Values  int64     `json:"values"`
	Matches int64     `json:"matches"`
	Read    lake.Work `json:"read"`
}

func (s *SearchSummary) String() string {
	var text strings.Builder
	var matches int64
	var columns List
	for _, c := range s.Columns {
		matches += c.Matches
		columns.add(fmt.Sprintf("%q: %s, %s", c.Name, job.Counted(c.Values, "value"), job.Counted(c.Matches, "matching column")))
	}
	fmt.Fprintf(&text, "%s, in %s\n", job.Counted(matches, "matching column"), job.Duration(s.Seconds))
	job.List(&text, "Searched for", columns.Count, columns.Listed)
	if s.LeftOut != "" {
		fmt.Fprintf(&text, "%s is the query's own file, and is left out\n", s.LeftOut)
	}
	if s.Guarded > 0 {
		fmt.Fprintf(&text, "%s got an apostrophe, so as not to be run as a formula (see --raw_cells)\n", job.Counted(s.Guarded, "cell"))
	}
	writeNotes(&text, s.Notes)
	return text.String()
}

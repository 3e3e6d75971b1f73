package join

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/pipelines/job"
	skeleton "example.com/simjoin/transforms/join"
)

// A Summary says what a job planned and, unless it was only to explain that, what it did.
type Summary struct {
	Command    string `json:"command"`
	Comparison string `json:"comparison"`
	// Algorithm is the one chosen, with its parameters in Detail and its expected cost in Forecast.
	Algorithm string        `json:"algorithm"`
	Detail    string        `json:"detail"`
	Forecast  join.Forecast `json:"forecast"`
	*Explanation
	*Outcome
}

// An Explanation is the forecast of every algorithm.
type Explanation struct {
	Records    int64            `json:"estimated_records"`
	Candidates []join.Candidate `json:"candidates"`
	// Refusal is why the job would not run, if so.
	Refusal string `json:"refusal,omitempty"`
}

// An Outcome is the measured counts of a run.
type Outcome struct {
	// Read counts the records of both collections; the next four counts are among them.
	Read        int64 `json:"read"`
	ReadAgainst int64 `json:"read_against"`
	Empty       int64 `json:"empty"`
	EmptyBlock  int64 `json:"empty_block"`
	Rejected    int64 `json:"rejected"`
	// Pairs counts the pairs within the threshold, whether or not they were written as such.
	Pairs int64 `json:"pairs"`
	// Rows counts the rows of the result.
	Rows      int64  `json:"rows"`
	Groups    *int64 `json:"groups,omitempty"`
	Unmatched *int64 `json:"unmatched,omitempty"`
	// GuardedCells counts the cells that got an apostrophe so that a spreadsheet does not run them.
	GuardedCells int64    `json:"guarded_cells"`
	Measured     Measured `json:"measured"`
	// RejectedRecords lists the first [job.MaxListed].
	RejectedRecords []string `json:"rejected_records,omitempty"`
	SkippedFiles    []string `json:"skipped_files,omitempty"`
	Notes           []string `json:"notes,omitempty"`
	Seconds         float64  `json:"seconds"`
}

// Measured has the counts that a [join.Forecast] foretells.
type Measured struct {
	MapCost       float64 `json:"map_cost"`
	Reducers      int64   `json:"reducers"`
	Communication int64   `json:"communication"`
	ReducerCost   int64   `json:"reducer_cost"`
	ShuffleBytes  int64   `json:"shuffle_bytes"`
	ShuffleGroups int64   `json:"shuffle_groups"`
}

func (j *joinJob) newSummary() *Summary {
	s := &Summary{Command: j.setup.Command, Comparison: j.setup.Description}
	if j.plan != nil {
		s.Algorithm, s.Detail, s.Forecast = j.plan.Candidate.Algorithm, j.plan.Detail, j.plan.Forecast
	}
	return s
}

func (j *joinJob) explain() (*Summary, error) {
	refusal := j.makePlan()
	s := j.newSummary()
	s.Explanation = &Explanation{Records: int64(j.sample.Records()), Candidates: join.Survey(j.metric, j.sample)}
	if refusal != nil {
		s.Refusal = refusal.Error()
	} else if j.seemsTooDense() {
		s.Refusal = fmt.Sprintf("if the sample is typical, the result has more pairs than the limit of %s%s", job.Commas(j.plan.MaxPairs), j.plan.Advice)
	}
	return s, nil
}

func (j *joinJob) summarise(report job.Report, took time.Duration) *Summary {
	counts := report.Counts
	o := &Outcome{
		Read: counts[job.CountRead], ReadAgainst: counts[countAgainst], Rejected: counts[job.CountRejected],
		Empty: counts[countEmpty], EmptyBlock: counts[countEmptyBlock],
		Pairs: counts[skeleton.CountPairs], Rows: countRows(report.Parts[resultName]),
		Measured: Measured{
			Reducers: counts[skeleton.CountKeys], Communication: counts[skeleton.CountShuffledRows], ReducerCost: counts[skeleton.CountComparisons],
			ShuffleBytes: counts[skeleton.CountShuffledBytes], ShuffleGroups: counts[skeleton.CountGroups],
		},
		RejectedRecords: j.input.Number(report.SplitCounts).ListRejected(report),
		Seconds:         took.Seconds(),
	}
	o.Measured.MapCost = float64(o.Measured.Communication) / float64(max(o.Read-o.Empty-o.EmptyBlock-o.Rejected, 1))
	if j.Groups {
		o.Groups = new(counts[skeleton.CountComponents])
	}
	if j.lonely != nil {
		o.Unmatched = new(countRows(report.Parts[unmatchedName]))
	}
	for _, part := range slices.Concat(report.Parts[resultName], report.Parts[unmatchedName]) {
		o.GuardedCells += part.Guarded
	}
	for _, source := range j.input.Sources {
		o.SkippedFiles, o.Notes = append(o.SkippedFiles, source.Skipped...), append(o.Notes, source.Notes...)
	}
	s := j.newSummary()
	s.Outcome = o
	return s
}

// String gives the summary as a few lines for a person to read.
func (s *Summary) String() string {
	var text strings.Builder
	if s.Explanation != nil {
		s.writeExplanation(&text)
	} else {
		s.writeOutcome(&text)
	}
	return text.String()
}

func (s *Summary) writeExplanation(text *strings.Builder) {
	fmt.Fprintf(text, "About %s: %s\n\n", job.Counted(s.Records, "record"), s.Comparison)
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  algorithm\tmap cost\treducers\tcommunication\treducer cost\tshuffle\tCPU time")
	for _, c := range s.Candidates {
		mark := " "
		if c.Algorithm == s.Algorithm {
			mark = "*"
		}
		if c.Unfit != "" {
			fmt.Fprintf(table, "%s %s\t-\t-\t-\t-\t-\t-\tdoes not apply: %s\n", mark, c.Algorithm, c.Unfit)
			continue
		}
		fmt.Fprintf(table, "%s %s\t%.4g\t%.3g\t%.3g\t%.3g\t%s\t%s\t%s\n", mark, c.Algorithm, c.MapCost, c.Reducers,
			c.Communication, c.ReducerCost, job.Size(c.ShuffleBytes), job.Duration(c.CPUSeconds), c.Detail)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	if s.Algorithm != "" {
		fmt.Fprintf(text, "\nChosen: %s (%s)\n", s.Algorithm, s.Detail)
	}
	if s.Refusal != "" {
		fmt.Fprintf(text, "\nThe job would be refused: %s\n", s.Refusal)
	}
}

func (s *Summary) writeOutcome(text *strings.Builder) {
	fmt.Fprintf(text, "%s among %s in %s: %s\n", job.Counted(s.Pairs, "pair"), job.Counted(s.Read, "record"), job.Duration(s.Seconds), s.Comparison)
	switch {
	case s.Groups != nil:
		fmt.Fprintf(text, "%s of %s in all\n", job.Counted(*s.Groups, "group"), job.Counted(s.Rows, "record"))
	case s.Rows != s.Pairs:
		fmt.Fprintf(text, "%s written\n", job.Counted(s.Rows, "row"))
	}
	if s.Unmatched != nil {
		fmt.Fprintf(text, "%s with no partner\n", job.Counted(*s.Unmatched, "input record"))
	}
	m := s.Measured
	fmt.Fprintf(text, "%s (%s): map cost %.4g, reducers %s, communication %s (%s), reducer cost %s\n", s.Algorithm, s.Detail,
		m.MapCost, job.Commas(m.Reducers), job.Commas(m.Communication), job.Size(float64(m.ShuffleBytes)), job.Commas(m.ReducerCost))
	for _, remark := range []struct {
		count      int64
		noun, rest string
	}{
		{s.Empty, "empty value", "matched nothing"},
		{s.EmptyBlock, "record", "with an empty --block_by value matched nothing"},
		{s.GuardedCells, "cell", "got an apostrophe, so that no spreadsheet runs a formula (--raw_cells turns this off)"},
	} {
		if remark.count > 0 {
			fmt.Fprintf(text, "%s %s\n", job.Counted(remark.count, remark.noun), remark.rest)
		}
	}
	job.List(text, job.Counted(s.Rejected, "unreadable record")+" skipped", s.Rejected, s.RejectedRecords)
	job.List(text, job.Counted(int64(len(s.SkippedFiles)), "file")+" skipped", int64(len(s.SkippedFiles)), s.SkippedFiles)
	job.List(text, "Notes", int64(len(s.Notes)), s.Notes)
}

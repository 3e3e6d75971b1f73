package passages

import (
	"fmt"
	"strings"

	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	transform "example.com/simjoin/transforms/passages"
)

const commandName = "passages"

// A Summary says what a job planned and, unless it was only to explain that, what it did.
type Summary struct {
	Command    string `json:"command"`
	MinWords   int    `json:"min_words"`
	MaxSources int    `json:"max_sources"`
	Sensitive  bool   `json:"sensitive"`
	Shards     int    `json:"shards"`
	// Filter and FilterRate are set if there are references.
	Filter     string  `json:"filter,omitempty"`
	FilterRate float64 `json:"filter_rate,omitempty"`
	*Forecast
	*Outcome
}

// A Forecast is the expected cost of a job.
type Forecast struct {
	Documents  int64 `json:"estimated_documents"`
	References int64 `json:"estimated_references"`
	// ShuffleBytes leaves out the excerpts, which depend on how much is shared.
	ShuffleBytes float64 `json:"estimated_shuffle_bytes"`
	FilterBytes  float64 `json:"estimated_filter_bytes"`
	// Refusal is why the job would not run, if so.
	Refusal string `json:"refusal,omitempty"`
}

// Counts describe a collection as it was read.
type Counts struct {
	// Read counts its records; the next three counts are among them. Short ones have fewer words than a run.
	Read     int64 `json:"read"`
	Empty    int64 `json:"empty"`
	Short    int64 `json:"short"`
	Rejected int64 `json:"rejected"`
	Words    int64 `json:"words"`
}

// An Outcome is the measured counts of a run.
type Outcome struct {
	// Counts are of the input.
	Counts
	Against  *Counts `json:"against,omitempty"`
	Passages int64   `json:"passages"`
	// Pairs counts the pairs of documents that share passages.
	Pairs int64 `json:"pairs"`
	// Crowded counts the passages that hold a run with more than MaxSources holders, of which only the earliest is named.
	Crowded int64 `json:"crowded"`
	// Copying counts the input documents that share a passage with a reference, and Kept those in the clean folder.
	Copying *int64 `json:"copying,omitempty"`
	Kept    *int64 `json:"kept,omitempty"`
	// Anchors counts those of the input that the filter tested, and Passed those that it did not drop.
	Anchors      int64 `json:"anchors,omitempty"`
	Passed       int64 `json:"passed,omitempty"`
	ExcerptBytes int64 `json:"excerpt_bytes"`
	// GuardedCells counts the cells that got an apostrophe so that a spreadsheet does not run them.
	GuardedCells int64   `json:"guarded_cells"`
	Seconds      float64 `json:"seconds"`
	// RejectedRecords lists the first [job.MaxListed] of each collection.
	RejectedRecords []string `json:"rejected_records,omitempty"`
	SkippedFiles    []string `json:"skipped_files,omitempty"`
	Notes           []string `json:"notes,omitempty"`
	// Outputs names the files in the clean folder.
	Outputs []string `json:"outputs,omitempty"`
}

func (j *search) newSummary() *Summary {
	p := j.plan
	s := &Summary{Command: commandName, MinWords: p.MinWords, MaxSources: p.MaxSources, Sensitive: p.Sensitive, Shards: p.Shards}
	if j.across() {
		s.Filter, s.FilterRate = string(p.Filter.Architecture), p.Filter.Rate
	}
	return s
}

func (j *search) explain() *Summary {
	s := j.newSummary()
	s.Forecast = &Forecast{Documents: j.input.documents, ShuffleBytes: j.plan.ShuffleBytes(), FilterBytes: j.plan.FilterBytes()}
	if j.across() {
		s.References = j.sources.documents
	}
	if err := j.checkMemory(); err != nil {
		s.Refusal = err.Error()
	}
	return s
}

func (c *collection) counts() Counts {
	n := c.read.Counts
	return Counts{n[job.CountRead], n[transform.CountEmpty], n[transform.CountShort], n[job.CountRejected], n[transform.CountWords]}
}

func (j *search) summarise() *Summary {
	n := j.input.read.Counts
	o := &Outcome{
		Counts: j.input.counts(), Pairs: n[countPairs], Crowded: n[countCrowded],
		Anchors: n[transform.CountAnchors], Passed: n[transform.CountPassed], ExcerptBytes: n[transform.CountExcerptBytes],
	}
	if j.across() {
		o.Against, o.Copying = new(j.sources.counts()), new(n[countLefts])
	}
	for _, part := range j.input.read.Parts[stagedRows] {
		o.Passages, o.GuardedCells = o.Passages+part.Rows, o.GuardedCells+part.Guarded
	}
	for _, c := range j.collections() {
		o.RejectedRecords = append(o.RejectedRecords, c.numbering().ListRejected(c.read)...)
		o.SkippedFiles, o.Notes = append(o.SkippedFiles, c.source().Skipped...), append(o.Notes, c.source().Notes...)
		o.Notes = append(o.Notes, j.advise(c)...)
	}
	s := j.newSummary()
	s.Outcome = o
	return s
}

// advise remarks on documents that may not have been read, or cannot match, as the user expects.
func (j *search) advise(c *collection) (notes []string) {
	noun, flag := "document", "--format"
	if c != j.input {
		noun, flag = "reference", "--against_format"
	}
	counts := c.counts()
	if counts.Short > 0 {
		notes = append(notes, fmt.Sprintf("%s had fewer than %d words (--min_words), and matched nothing", job.Counted(counts.Short, noun), j.plan.MinWords))
	}
	if counts.Empty > 0 {
		notes = append(notes, job.Counted(counts.Empty, noun)+" had no words")
	}
	for _, file := range c.source().Files {
		if file.Format == records.Lines && c.source().Options.Format == "" && counts.Read > 1 {
			return append(notes, fmt.Sprintf("each line of %s was one %s: %s documents reads a file as one", file.Name, noun, flag))
		}
	}
	return notes
}

// Comparison says in a few words what was searched for.
func (s *Summary) Comparison() string {
	return passages.Rule{MinWords: s.MinWords, Sensitive: s.Sensitive}.String()
}

// String gives the summary as a few lines for a person to read.
func (s *Summary) String() string {
	var text strings.Builder
	if s.Forecast != nil {
		s.writeForecast(&text)
	} else {
		s.writeOutcome(&text)
	}
	return text.String()
}

func (s *Summary) writeForecast(text *strings.Builder) {
	fmt.Fprintf(text, "About %s: %s\n", job.Counted(s.Documents, "document"), s.Comparison())
	if s.Filter != "" {
		fmt.Fprintf(text, "A %s filter of about %s routes them to about %s, at a false-positive rate of %g\n",
			s.Filter, job.Size(s.FilterBytes), job.Counted(s.References, "reference"), s.FilterRate)
	}
	fmt.Fprintf(text, "The shuffles carry about %s in %s, and then the excerpts that may match\n", job.Size(s.ShuffleBytes), job.Counted(int64(s.Shards), "shard"))
	if s.Refusal != "" {
		fmt.Fprintf(text, "\nThe job would be refused: %s\n", s.Refusal)
	}
}

func (s *Summary) writeOutcome(text *strings.Builder) {
	fmt.Fprintf(text, "%s in %s among %s, in %s: %s\n", job.Counted(s.Passages, "passage"), job.Counted(s.Pairs, "pair"),
		job.Counted(s.Read, "document"), job.Duration(s.Seconds), s.Comparison())
	unreadable := s.Rejected
	if s.Against != nil {
		unreadable += s.Against.Rejected
		fmt.Fprintf(text, "%s had a passage from %s; the filter passed %s of %s\n", job.Counted(*s.Copying, "document"),
			job.Counted(s.Against.Read, "reference"), job.Commas(s.Passed), job.Counted(s.Anchors, "k-gram"))
	}
	if s.Kept != nil {
		fmt.Fprintf(text, "%s kept in the clean folder\n", job.Counted(*s.Kept, "document"))
	}
	if s.Crowded > 0 {
		fmt.Fprintf(text, "%s had a run with over %s (--max_sources), reported only against the earliest\n",
			job.Counted(s.Crowded, "passage"), job.Counted(int64(s.MaxSources), "holder"))
	}
	if s.GuardedCells > 0 {
		fmt.Fprintf(text, "%s got an apostrophe, so that no spreadsheet runs a formula (--raw_cells turns this off)\n", job.Counted(s.GuardedCells, "cell"))
	}
	job.List(text, job.Counted(unreadable, "unreadable record")+" skipped", unreadable, s.RejectedRecords)
	job.List(text, job.Counted(int64(len(s.SkippedFiles)), "file")+" skipped", int64(len(s.SkippedFiles)), s.SkippedFiles)
	job.List(text, "Notes", int64(len(s.Notes)), s.Notes)
}

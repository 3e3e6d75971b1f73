package dedup

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/kept"
	"example.com/simjoin/pipelines/records"
)

// A Summary says what a job planned and, unless it was only to explain that, what it did. It is written as summary.json.
type Summary struct {
	Command string `json:"command"`
	*Outcome
	Method    string  `json:"method"`
	Tokens    string  `json:"tokens,omitempty"`
	Threshold float64 `json:"threshold"`
	Keep      string  `json:"keep"`
	// Sketch describes it, such as "16 bands of 6".
	Sketch string `json:"sketch"`
	// ExpectedRecall is the chance that a pair exactly at the threshold is nominated. It is higher for more similar pairs.
	ExpectedRecall float64 `json:"expected_recall"`
	*Forecast
}

// A Forecast is the expected cost of a job.
type Forecast struct {
	Documents   int64   `json:"estimated_documents"`
	TextBytes   int64   `json:"estimated_text_bytes"`
	SketchBytes float64 `json:"estimated_sketch_bytes"`
	// Recalls gives the chance of nomination at several similarities.
	Recalls []Recall `json:"recalls"`
	// Refusal is why the job would not run, if so.
	Refusal string `json:"refusal,omitempty"`
}

// A Recall is the chance that a pair of some similarity is nominated.
type Recall struct {
	Similarity float64 `json:"similarity"`
	Recall     float64 `json:"recall"`
}

// An Outcome is the measured counts of a run.
type Outcome struct {
	// Counts are of the input, without the references.
	Counts
	// Empty counts the kept records that could match nothing, since their text or a BlockBy value was empty.
	Empty int64 `json:"empty"`
	// Clusters counts the kept documents and references that some removal names.
	Clusters int64 `json:"clusters"`
	// References counts the readable records of Against.
	References         int64 `json:"references"`
	RejectedReferences int64 `json:"rejected_references"`
	// Nominated counts the documents and references whose text was compared, and LargestComponentBytes the most text
	// that one worker had to hold. Chance links, which depend on how the input was cut, can raise both a little.
	Nominated             int64 `json:"nominated"`
	LargestComponentBytes int64 `json:"largest_component_bytes"`
	// GuardedCells counts the cells that got an apostrophe so that a spreadsheet does not run them.
	GuardedCells int64   `json:"guarded_cells"`
	Seconds      float64 `json:"seconds"`
	// State is nil for a run without one.
	State *StateOutcome `json:"state,omitempty"`
	// RejectedRecords lists the first [job.MaxListed].
	RejectedRecords []string     `json:"rejected_records,omitempty"`
	SkippedFiles    []string     `json:"skipped_files,omitempty"`
	Notes           []string     `json:"notes,omitempty"`
	Files           []FileCounts `json:"files"`
	// Outputs names the files that were written, below the output folder.
	Outputs []string `json:"outputs"`
}

// FileCounts says what became of the records of an input file.
type FileCounts struct {
	File string `json:"file"`
	Counts
}

func (j *dedupJob) newSummary() *Summary {
	threshold := j.rule.Threshold.Float()
	return &Summary{
		Command: commandName, Method: j.rule.Method, Tokens: j.rule.Tokens.String(), Threshold: threshold, Keep: j.keep.String(),
		Sketch: j.rule.String(), ExpectedRecall: j.rule.Recall(threshold),
	}
}

func (j *dedupJob) explain() *Summary {
	s, plan := j.newSummary(), j.reading.Plan
	s.Forecast = &Forecast{Documents: plan.Documents, TextBytes: j.textBytes, SketchBytes: plan.ShuffleBytes}
	for _, step := range []float64{-0.5, -0.3, -0.1, 0, 0.05, 0.1} {
		if similarity := math.Round(1e9*(s.Threshold+step)) / 1e9; similarity > 0 && similarity <= 1 && (step == 0 || s.Method != dedup.Exact) {
			s.Recalls = append(s.Recalls, Recall{similarity, j.rule.Recall(similarity)})
		}
	}
	if err := j.checkSketchesFit(); err != nil {
		s.Refusal = err.Error()
	}
	return s
}

func (j *dedupJob) summarise(read job.Report, output *kept.Folder) *Summary {
	o := &Outcome{
		Empty: read.Counts[countEmpty], Clusters: j.digest.ClusterCount, Nominated: j.components.nominated,
		LargestComponentBytes: j.components.largest.textBytes, RejectedRecords: j.census.ListRejected(read), Files: []FileCounts{},
	}
	for i, counts := range j.census.countFiles(0) {
		file := j.input.Sources[0].Files[i]
		o.add(counts)
		o.Files = append(o.Files, FileCounts{file.Name, counts})
		if file.Format != records.Document || counts.Kept == counts.Read {
			o.Outputs = append(o.Outputs, output.Copies[i])
		}
	}
	o.Outputs = append(o.Outputs, output.Others...)
	if len(j.input.Sources) > 1 {
		for _, counts := range j.census.countFiles(1) {
			o.References, o.RejectedReferences = o.References+counts.Kept, o.RejectedReferences+counts.Rejected
		}
	}
	for _, t := range j.tables {
		for _, part := range t.parts {
			o.GuardedCells += part.Guarded
		}
	}
	for _, source := range j.input.Sources {
		o.SkippedFiles, o.Notes = append(o.SkippedFiles, source.Skipped...), append(o.Notes, source.Notes...)
	}
	o.Notes = append(o.Notes, j.advise(read, o.Read-o.Rejected-o.Empty)...)
	s := j.newSummary()
	s.Outcome = o
	return s
}

// advise remarks on settings that may not suit the documents that were compared.
func (j *dedupJob) advise(read job.Report, documents int64) (notes []string) {
	if tokens := j.rule.Tokens; tokens.Unit == text.Words && 2*read.Counts[countShort] > documents {
		notes = append(notes, fmt.Sprintf("most documents are under %d words, where one changed word lowers the similarity a lot: try --tokens chars:5", shortWords))
	}
	if n := read.Counts[countUnranked]; n > 0 {
		notes = append(notes, fmt.Sprintf("%s had no %s, and came last in the order of --keep", job.Counted(n, "record"), j.keep.Field))
	}
	// A remark on dates that do sort as text would teach people to overlook it on those that do not.
	if n := read.Counts[countTextRanked]; n > 0 && read.Counts[countUndated] > 0 {
		notes = append(notes, fmt.Sprintf("%s is not a number in %s, and was compared as text, which suits dates only in the form 2024-01-31",
			j.keep.Field, job.Counted(n, "record")))
	}
	return notes
}

// Comparison says in a few words how documents were compared.
func (s *Summary) Comparison() string {
	if s.Method == dedup.Exact {
		return "equal text"
	}
	return fmt.Sprintf("%s at similarity %.6g or more", s.Tokens, s.Threshold)
}

// Nomination says in a few words how pairs were found.
func (s *Summary) Nomination() string {
	return fmt.Sprintf("%s, %s: expected recall %s at the threshold", s.Method, s.Sketch, percent(s.ExpectedRecall))
}

// percent rounds down, so that only the whole is 100%.
func percent(share float64) string { return fmt.Sprintf("%g%%", math.Floor(1000*share+1e-9)/10) }

func share(part, whole int64) float64 { return float64(part) / float64(cmp.Or(whole, 1)) }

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
	fmt.Fprintf(text, "About %s with %s of text: %s\n%s\n", job.Counted(s.Documents, "document"), job.Size(float64(s.TextBytes)), s.Comparison(), s.Nomination())
	fmt.Fprintf(text, "The shuffles carry about %s of sketches, and then the text of the nominated documents\n\n  similarity  nominated\n", job.Size(s.SketchBytes))
	for _, r := range s.Recalls {
		fmt.Fprintf(text, "  %-10.4g  %s\n", r.Similarity, percent(r.Recall))
	}
	if s.Refusal != "" {
		fmt.Fprintf(text, "\nThe job would be refused: %s\n", s.Refusal)
	}
}

func (s *Summary) writeOutcome(text *strings.Builder) {
	fmt.Fprintf(text, "Removed %s of %s (%s) and kept %s, in %s: %s\n%s\n", job.Commas(s.Removed), job.Counted(s.Read, "document"),
		percent(share(s.Removed, s.Read)), job.Commas(s.Kept), job.Duration(s.Seconds), s.Comparison(), s.Nomination())
	if s.State != nil {
		s.State.write(text, len(s.Files))
	}
	if s.References > 0 {
		fmt.Fprintf(text, "Also compared with %s\n", job.Counted(s.References, "reference"))
	}
	if s.Empty > 0 {
		fmt.Fprintf(text, "Kept %s with an empty text or --block_by value\n", job.Counted(s.Empty, "record"))
	}
	if s.GuardedCells > 0 {
		fmt.Fprintf(text, "%s got an apostrophe, so that no spreadsheet runs a formula (--raw_cells turns this off)\n", job.Counted(s.GuardedCells, "cell"))
	}
	unreadable := s.Rejected + s.RejectedReferences
	job.List(text, job.Counted(unreadable, "unreadable record")+" left out", unreadable, s.RejectedRecords)
	job.List(text, job.Counted(int64(len(s.SkippedFiles)), "file")+" skipped", int64(len(s.SkippedFiles)), s.SkippedFiles)
	job.List(text, "Notes", int64(len(s.Notes)), s.Notes)
}

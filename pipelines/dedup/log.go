package dedup

import (
	"fmt"
	"log/slog"
	"strings"

	"example.com/simjoin/pipelines/job"
)

// LogValue leaves out the lists of files and records, which would make a line too long for a log.
func (s *Summary) LogValue() slog.Value {
	type plain Summary
	brief := plain(*s)
	if s.Outcome != nil {
		outcome := *s.Outcome
		outcome.Files, outcome.Outputs, outcome.SkippedFiles, outcome.RejectedRecords = nil, nil, nil, nil
		brief.Outcome = &outcome
	}
	return slog.AnyValue(brief)
}

func (o *StateOutcome) write(text *strings.Builder, files int) {
	switch o.Repeat {
	case repeatComplete:
		fmt.Fprintf(text, "That was run %d of the state, and is complete, so nothing was done now. New files need a new --output\n", o.Run)
	case repeatReplayed:
		fmt.Fprintf(text, "Replayed run %d of the state from its %s, and added nothing. New files need a new --output\n", o.Run, job.Counted(int64(files), "file"))
	default:
		fmt.Fprintf(text, "Run %d of the state took %s and passed over %s. It removed %s for the %s kept before, and added %s\n", o.Run,
			job.Counted(int64(files), "new file"), job.Commas(int64(o.OldFiles)), job.Commas(o.RemovedForEarlier), job.Counted(o.EarlierDocuments, "document"), job.Commas(o.Added))
	}
	job.List(text, "Notes on the state", int64(len(o.Notes)), o.Notes)
}

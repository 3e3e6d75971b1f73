package dedup

import (
	"context"
	"slices"

	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/kept"
)

const commandName = "dedup"

// The names in an output folder.
const (
	keptName     = "kept"
	removedName  = "removed.csv"
	sketchesName = "sketches.csv"
	reportName   = "report.html"
	summaryName  = "summary.json"
)

// openOutput checks what can be checked before the input is listed. With Explain, the folder is never written.
func (s *settings) openOutput(ctx context.Context) (*kept.Folder, error) {
	if s.Explain {
		return &kept.Folder{}, nil
	}
	if s.Output == "" || s.Output == "-" {
		return nil, job.Usagef("--output is required, and names a folder")
	}
	layout := kept.Layout{Command: commandName, Flag: "--output", Dir: s.Output, Subfolder: keptName, Summary: summaryName}
	return kept.Open(ctx, layout, slices.Concat(s.Input.Paths, s.Against.Paths))
}

package dedup

import (
	"context"
	"slices"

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
	return kept.Open(ctx, outputLayout(s.Output), slices.Concat(s.Input.Paths, s.Against.Paths))
}

func outputLayout(dir string) kept.Layout {
	return kept.Layout{Command: commandName, Flag: "--output", Dir: dir, Subfolder: keptName, Summary: summaryName}
}

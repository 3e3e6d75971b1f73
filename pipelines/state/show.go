package state

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"example.com/simjoin/pipelines/job"
)

// A Size says how much a state holds.
type Size struct {
	Documents int64 `json:"documents"`
	Segments  int   `json:"segments"`
	Files     int   `json:"files"`
	// Bytes counts all the files but the manifest.
	Bytes     int64 `json:"bytes"`
	KeyBytes  int64 `json:"key_bytes"`
	TextBytes int64 `json:"text_bytes"`
}

// Size returns the size of the state.
func (m *Manifest) Size() Size {
	files := m.files()
	return Size{m.Documents(), len(m.Segments), len(files), countBytes(files), countBytes(m.keyFiles()), countBytes(m.Texts)}
}

func (s Size) String() string {
	return fmt.Sprintf("%s in %s and %s, %s (%s of keys, %s of text)", job.Counted(s.Documents, "document"), job.Counted(int64(s.Segments), "segment"),
		job.Counted(int64(s.Files), "file"), job.Size(float64(s.Bytes)), job.Size(float64(s.KeyBytes)), job.Size(float64(s.TextBytes)))
}

// A Description is what a manifest says, without the lists of files.
type Description struct {
	Size
	Settings Settings `json:"settings"`
	Runs     []Run    `json:"runs"`
}

// Show describes a state.
func Show(ctx context.Context, dir string) (*Description, error) {
	s, err := Read(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &Description{Size: s.Size(), Settings: s.Settings, Runs: s.Runs}, nil
}

func (d *Description) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%v\n", d.Size)
	if len(d.Runs) == 0 {
		return text.String()
	}
	fmt.Fprintf(&text, "Settings: %v\n\n", d.Settings)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "run\ttime\tfiles\tadded\tremoved\toutput")
	for _, run := range d.Runs {
		fmt.Fprintf(table, "%d\t%s\t%d\t%d\t%d\t%s\n", run.Number, run.Time.Format(time.RFC3339), run.Files, run.Added, run.Removed, run.Output)
	}
	_ = table.Flush() // a Builder does not fail
	return text.String()
}

package state

import (
	"slices"
	"sort"
	"time"

	"example.com/simjoin/pipelines/manifest"
)

const manifestName = "manifest"

// The versions of the format:
//
//	1: the first.
var format = manifest.Format{Name: "simjoin-dedup-state", Version: 1}

// A Manifest lists all that a state holds.
type Manifest struct {
	// Revision counts the replacements of the manifest, and Writer is the random name of the process that made the last.
	Revision int64    `json:"revision"`
	Writer   string   `json:"writer"`
	Settings Settings `json:"settings"`
	Runs     []Run    `json:"runs"`
	// Segments are in order of their documents.
	Segments []Segment `json:"segments"`
	// Texts hold [Document] rows, and Inputs hold [Input] rows.
	Texts  []File `json:"texts"`
	Inputs []File `json:"inputs"`
}

// A Run is one batch.
type Run struct {
	// Number counts from 1.
	Number int `json:"number"`
	// Output is the run's folder as the user gave it. Path is its absolute form, which identifies the run.
	Output string    `json:"output"`
	Path   string    `json:"path"`
	Time   time.Time `json:"time"`
	// Patterns are the absolute forms of the paths that the run was given.
	Patterns []string `json:"patterns"`
	Keep     string   `json:"keep"`
	// Files counts those that the run took, and OldFiles those that it passed over.
	Files    int `json:"files"`
	OldFiles int `json:"old_files"`
	// The run's records are numbered from First up to End.
	First uint64 `json:"first"`
	End   uint64 `json:"end"`
	// Earlier counts the documents that the state held before the run, and Added those that the run stored.
	Earlier int64 `json:"earlier"`
	Added   int64 `json:"added"`
	Removed int64 `json:"removed"`
	// Digest stands for what became of each record, so that a replay can be held to it.
	Digest string `json:"digest"`
}

// A Segment is the keys of the documents that are numbered from First up to End. Its files are disjoint ranges, in order.
type Segment struct {
	First uint64 `json:"first"`
	End   uint64 `json:"end"`
	Keys  []File `json:"keys"`
}

// Documents returns how many documents the state holds.
func (m *Manifest) Documents() int64 { return countRows(m.Texts) }

// NextNumber returns the number of the next run's first record.
func (m *Manifest) NextNumber() uint64 {
	if len(m.Runs) == 0 {
		return 0
	}
	return m.Runs[len(m.Runs)-1].End
}

// RunOf returns the run that stored a document.
func (m *Manifest) RunOf(number uint64) *Run {
	return &m.Runs[sort.Search(len(m.Runs)-1, func(i int) bool { return m.Runs[i].End > number })]
}

func (m *Manifest) keyFiles() (files []File) {
	for _, segment := range m.Segments {
		files = append(files, segment.Keys...)
	}
	return files
}

func (m *Manifest) files() []File { return slices.Concat(m.keyFiles(), m.Texts, m.Inputs) }

func countRows(files []File) (rows int64) {
	for _, f := range files {
		rows += f.Rows
	}
	return rows
}

func countBytes(files []File) (bytes int64) {
	for _, f := range files {
		bytes += f.Bytes
	}
	return bytes
}

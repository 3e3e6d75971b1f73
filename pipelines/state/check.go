package state

import (
	"encoding/binary"
	"math"
	"path"
	"slices"
	"strings"

	"example.com/simjoin/algorithms/dedup"
)

// Checksums catch damage. The checks here catch what was edited or written wrongly and then summed, so that readers can
// trust every size and offset.

// decode fills in the manifest from its text.
func (s *Snapshot) decode(text []byte) error {
	if err := format.Decode(s.manifestPath(), text, &s.Manifest); err != nil {
		return err
	}
	if flaw := s.flaw(); flaw != "" {
		return damaged(s.manifestPath(), "what it says of %s is impossible", flaw)
	}
	return nil
}

// flaw names a part of the manifest that is wrong, if any is.
func (m *Manifest) flaw() string {
	var next uint64
	for i, run := range m.Runs {
		if run.Number != i+1 || run.First != next || run.End < run.First || run.End-run.First > segmentSpan {
			return "the runs"
		}
		next = run.End
	}
	var end uint64
	for _, segment := range m.Segments {
		if segment.First < end || segment.End <= segment.First || segment.End > next || segment.End-segment.First > segmentSpan {
			return "the segments"
		}
		end = segment.End
	}
	for _, list := range []struct {
		kind  string
		files []File
		end   uint64
	}{{keysKind, m.keyFiles(), storedKeyEnd}, {textsKind, m.Texts, next}, {inputsKind, m.Inputs, uint64(len(m.Runs)) + 1}} {
		if slices.ContainsFunc(list.files, func(f File) bool { return !f.possible(list.kind, list.end) }) {
			return "the files of " + list.kind
		}
	}
	switch {
	case m.Revision < 1 || m.Revision > math.MaxInt64/2:
		return "its revision"
	case len(m.Runs) > 0 && !m.Settings.possible():
		return "the settings"
	}
	return ""
}

func kindOf(name string) string { return strings.TrimPrefix(path.Ext(name), ".") }

// possible takes the kind that the file should have, and a bound on its keys or numbers.
func (f File) possible(kind string, end uint64) bool {
	if !fileName.MatchString(f.Name) || kindOf(f.Name) != kind || f.Pages < 1 || int64(f.Pages) > f.Bytes/indexEntryBytes {
		return false
	}
	pageBytes := f.Bytes - int64(f.Pages)*indexEntryBytes
	return f.First <= f.Last && f.Last < end && f.Rows > 0 && pageBytes <= math.MaxUint32 && (kind != keysKind || f.Rows == pageBytes/KeyRowBytes)
}

// possible leaves a method that it does not know to [Snapshot.Plan], since a later release may have written it.
func (s Settings) possible() bool {
	const mostBins = 1 << 12
	if s.Threshold.Check() != nil || s.Method == dedup.SimHash {
		return false
	}
	if s.Method == dedup.Exact || !slices.Contains(dedup.Methods, s.Method) {
		return true
	}
	banded := s.Bands > 0 && s.BandRows > 0 && s.Bands <= mostBins/s.BandRows && (s.BandsNeeded == 1 || s.BandsNeeded == 2 && s.Bands > 1)
	return s.Tokens != "" && (banded || s.Recall == 1)
}

func (f *openFile) checkIndex() error {
	sound := f.first(0) == f.First && f.last(f.Pages-1) == f.Last && int64(f.offset(f.Pages)+len(f.index)) == f.Bytes
	var rows int64
	for i, keys := 0, kindOf(f.Name) == keysKind; i < f.Pages && sound; i++ {
		size := int64(f.offset(i+1) - f.offset(i))
		sound = size > 0 && (!keys || size == f.rows(i)*KeyRowBytes) && f.first(i) <= f.last(i) && (i == 0 || f.last(i-1) <= f.first(i))
		rows += f.rows(i)
	}
	if !sound || rows != f.Rows {
		return damaged(f.path, "its index does not fit the manifest")
	}
	return nil
}

// wellFormed reports whether a decompressed page has whole rows, each with all the fields of its kind.
func (p page) wellFormed(rows []byte) bool {
	layout := "nssss" // numbers and strings
	if kindOf(p.path) == inputsKind {
		layout = "nnssssss"
	}
	var count int64
	for ; len(rows) > 0; count++ {
		offset, _ := binary.Uvarint(rows)
		fields, rest, whole := cutFields(rows, "ns")
		if _, _, complete := cutFields(fields, layout); !whole || !complete || offset > p.last-p.first {
			return false
		}
		rows = rest
	}
	return count == p.rows
}

// cutFields returns the last string of a layout, and what follows the fields.
func cutFields(data []byte, layout string) (last, rest []byte, whole bool) {
	for _, field := range []byte(layout) {
		n, used := binary.Uvarint(data)
		if used <= 0 || field == 's' && n > uint64(len(data)-used) {
			return nil, nil, false
		}
		if data = data[used:]; field == 's' {
			last, data = data[:n], data[n:]
		}
	}
	return last, data, true
}

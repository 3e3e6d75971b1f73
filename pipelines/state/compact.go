package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/simjoin/algorithms/join"
)

// A Compaction describes a state before and after [Compact].
type Compaction struct {
	Before Size `json:"before"`
	After  Size `json:"after"`
}

func (c *Compaction) String() string {
	return fmt.Sprintf("Before: %v\nAfter:  %v\n", c.Before, c.After)
}

// change makes one change to an existing state, and deletes the files that it has replaced. Edit must not alter the slices
// of the manifest that it is given.
func change(ctx context.Context, dir string, edit func(Draft, *Snapshot) error) error {
	if _, err := Read(ctx, dir); err != nil {
		return err
	}
	s, err := Open(ctx, dir)
	if err != nil {
		return err
	}
	defer s.Close(ctx)
	draft, err := s.Begin(ctx)
	if err != nil {
		return err
	}
	next := s.Snapshot
	if err := edit(draft, &next); err != nil {
		return s.Explain(ctx, err)
	}
	if err := s.commit(ctx, next.Manifest); err != nil {
		return err
	}
	return s.sweep(ctx, "")
}

// Compact merges segments and small files, so that later runs make fewer reads. No result changes, not even of a replay.
func Compact(ctx context.Context, dir string) (*Compaction, error) {
	var c Compaction
	return &c, change(ctx, dir, func(draft Draft, s *Snapshot) (err error) {
		c.Before = s.Size()
		if s.Segments, err = s.mergeSegments(ctx, draft); err != nil {
			return err
		}
		if s.Texts, err = s.mergeRows(ctx, draft, textsKind, s.Texts); err != nil {
			return err
		}
		s.Inputs, err = s.mergeRows(ctx, draft, inputsKind, s.Inputs)
		c.After = s.Size()
		return err
	})
}

// mergeSegments makes as few segments as 32-bit indexes allow.
func (s *Snapshot) mergeSegments(ctx context.Context, draft Draft) (merged []Segment, err error) {
	for rest := s.Segments; len(rest) > 0; {
		n, segment := 1, rest[0]
		for ; n < len(rest) && rest[n].End-segment.First <= segmentSpan; n++ {
			segment.End = rest[n].End
		}
		if n > 1 {
			if segment.Keys, err = s.mergeKeys(ctx, draft, rest[:n]); err != nil {
				return nil, err
			}
		}
		merged, rest = append(merged, segment), rest[n:]
	}
	return merged, nil
}

// mergeKeys merges one range at a time, so its memory does not grow with the state.
func (s *Snapshot) mergeKeys(ctx context.Context, draft Draft, segments []Segment) ([]File, error) {
	const keysPerFile = 1 << 20
	rows := countRows((&Manifest{Segments: segments}).keyFiles())
	ranges := rows/keysPerFile + 1
	width, reader, written := storedKeyEnd/uint64(ranges)+1, s.NewReader(s.NextNumber()), make([][]File, ranges)
	err := ForEach(ctx, s.Dir, len(written), func(ctx context.Context, i int) (err error) {
		first, last := uint64(i)*width, uint64(i+1)*width-1
		entries := make([]join.Pair, 0, rows/ranges+int64(2*keysPerPage*len(segments)))
		for _, segment := range segments {
			for _, f := range segment.Keys {
				if f.First > last || f.Last < first {
					continue
				}
				opened, err := reader.open(ctx, f)
				if err != nil {
					return err
				}
				if err := opened.read(ctx, opened.between(first, last), func(p page) error {
					entries = appendEntries(entries, p.data, segment.First-segments[0].First)
					return nil
				}); err != nil {
					return err
				}
			}
		}
		written[i], err = draft.writeEntries(ctx, slices.DeleteFunc(entries, func(e join.Pair) bool { return e.Left < first || e.Left > last }))
		return err
	})
	return slices.Concat(written...), err
}

// mergeRows rewrites the files that are small or that interleave, and leaves the others alone.
func (s *Snapshot) mergeRows(ctx context.Context, draft Draft, kind string, files []File) ([]File, error) {
	var groups [][]File
	var reach uint64
	for i, f := range inOrder(files) {
		overlaps := f.First < reach
		if i == 0 || !overlaps && (f.Bytes >= fileBytes/2 || countBytes(groups[len(groups)-1]) >= fileBytes/2) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1], reach = append(groups[len(groups)-1], f), max(reach, f.Last)
	}
	err := ForEach(ctx, s.Dir, len(groups), func(ctx context.Context, i int) (err error) {
		if len(groups[i]) > 1 {
			groups[i], err = s.copyPages(ctx, &rowWriter{draft: draft, kind: kind}, groups[i])
		}
		return err
	})
	return slices.Concat(groups...), err
}

// copyPages writes the pages of some files again, in order and still compressed.
func (s *Snapshot) copyPages(ctx context.Context, w *rowWriter, files []File) ([]File, error) {
	type source struct {
		file *openFile
		page int
	}
	var sources []source
	for _, f := range files {
		opened, err := openIn(ctx, s.Dir, f)
		if err != nil {
			return nil, err
		}
		for i := range f.Pages {
			sources = append(sources, source{opened, i})
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int { return cmp.Compare(a.file.first(a.page), b.file.first(b.page)) })
	for len(sources) > 0 {
		file, pages := sources[0].file, []int(nil)
		for ; len(sources) > 0 && sources[0].file == file; sources = sources[1:] {
			pages = append(pages, sources[0].page)
		}
		if err := file.read(ctx, pages, func(p page) error { return w.addPage(ctx, p) }); err != nil {
			return nil, err
		}
	}
	return w.finish(ctx)
}

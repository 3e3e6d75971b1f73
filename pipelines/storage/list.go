package storage

import (
	"context"
	"slices"
	"strings"
)

// List returns every file below a folder, hidden ones too, sorted by path. A missing folder holds none.
func List(ctx context.Context, dir string) ([]File, error) {
	b, err := backendOf(dir)
	if err != nil {
		return nil, err
	}
	s := newSelection(Join(dir), "**")
	s.segments = append(s.segments, ".*", "_*") // a pattern admits the hidden names that it spells out
	if err := b.search(ctx, s); err != nil {
		return nil, err
	}
	if len(s.Unreadable) > 0 {
		return nil, s.Unreadable[0]
	}
	slices.SortFunc(s.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return s.Files, nil
}

// Package joinable indexes the tables of a data lake, and finds those that join with a given column.
//
// [Build] makes or updates an index, [Open] opens one for many searches, and [Search] goes from file to file.
// Package algorithms/lake defines values, overlap and containment.
package joinable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/pipelines/storage"
)

// An Index is one version of an index. It is safe for concurrent use.
type Index struct {
	manifest
	folder    string
	revision  revision
	segments  []*lake.Segment
	files     []io.Closer
	searchers sync.Pool
}

// Open opens the index in a folder, reading little of it. It can be used until ctx ends or it is closed.
func Open(ctx context.Context, folder string) (*Index, error) {
	for {
		found, err := readManifest(ctx, folder)
		if err != nil {
			return nil, err
		}
		x := &Index{folder: folder, revision: found}
		if err = x.open(ctx); err == nil {
			return x, nil
		}
		// An update may have removed a segment since the manifest was read.
		if err = errors.Join(advise(err), x.Close()); !x.Replaced(ctx) {
			return nil, err
		}
	}
}

func (x *Index) open(ctx context.Context) error {
	if err := format.Decode(x.revision.file.Path, []byte(x.revision.text), &x.manifest); err != nil {
		return err
	}
	for _, stored := range x.Segments {
		if !segmentName.MatchString(stored.Name) {
			return fmt.Errorf("%s %w: %q is not the name of a segment", x.revision.file.Path, lake.ErrDamaged, stored.Name)
		}
		source, closer, err := openSource(ctx, storage.Join(x.folder, stored.Name))
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s %w: %s is missing", x.folder, lake.ErrDamaged, stored.Name)
		} else if err != nil {
			return err
		}
		x.files = append(x.files, closer)
		segment, err := lake.OpenSegment(source, stored.Layout)
		if err != nil {
			return err
		}
		x.segments = append(x.segments, segment)
	}
	return nil
}

// Close releases the index, once no call is using it.
func (x *Index) Close() (err error) {
	for _, file := range x.files {
		err = errors.Join(err, file.Close())
	}
	x.files, x.segments = nil, nil
	return err
}

// Replaced reports whether the folder now holds another version.
func (x *Index) Replaced(ctx context.Context) bool {
	now, err := readManifest(ctx, x.folder)
	return err == nil && now != x.revision
}

// Search returns the best matches first, and what it took to find them.
func (x *Index) Search(q lake.Query) ([]lake.Match, lake.Work, error) {
	s, _ := x.searchers.Get().(*lake.Searcher)
	if s == nil {
		s = new(lake.Searcher)
	}
	s.Work = lake.Work{}
	matches, err := s.Search(x.segments, q)
	work := s.Work
	x.searchers.Put(s)
	return matches, work, advise(err)
}

// Tables describes the first tables whose names hold the given text, in any case.
func (x *Index) Tables(containing string, limit int) (tables []lake.Table, err error) {
	containing = strings.ToLower(containing)
	wanted := func(name string) bool { return strings.Contains(strings.ToLower(name), containing) }
	for i := 0; i < len(x.segments) && len(tables) < limit && err == nil; i++ {
		err = x.segments[i].Each(wanted, func(t lake.Table) bool {
			tables = append(tables, t)
			return len(tables) < limit
		})
	}
	return tables, advise(err)
}

// ErrNoTable marks a name that the index does not have.
var ErrNoTable = errors.New("the index has no such table")

func (x *Index) describe(name string) (lake.Table, error) {
	for _, segment := range x.segments {
		if tables, err := segment.Describe(name); err != nil {
			return lake.Table{}, advise(err)
		} else if len(tables) > 0 {
			return tables[0], nil
		}
	}
	return lake.Table{}, fmt.Errorf("%w: %q", ErrNoTable, name)
}

// OpenTable opens an indexed table. The error matches [storage.ErrChanged] if its file is no longer the one indexed.
func (x *Index) OpenTable(ctx context.Context, name string) (*Table, error) {
	indexed, err := x.describe(name)
	if err != nil {
		return nil, err
	}
	path := x.pathOf(name)
	if file, err := storage.Stat(ctx, path); errors.Is(err, fs.ErrNotExist) || err == nil && versionOf(file) != indexed.Version {
		return nil, staleError(name)
	}
	return OpenTable(ctx, path, x.Dialect.options())
}

type staleError string

func (e staleError) Error() string {
	return string(e) + " has changed since it was indexed: run joinable index again"
}

func (staleError) Unwrap() error { return storage.ErrChanged }

func (m *manifest) pathOf(name string) string {
	if m.Root == "" {
		return name
	}
	return storage.Join(m.Root, name)
}

// nameOf returns the name of the indexed table that is at a path, by any route of symbolic links, or "".
func (x *Index) nameOf(ctx context.Context, path string) (string, error) {
	for _, spell := range []func(string) string{filepath.ToSlash, resolved} {
		if name, below := nameBelow(spell(x.Root), spell(storage.Abs(path))); below {
			if _, err := x.describe(name); !errors.Is(err, ErrNoTable) {
				return name, err
			}
		}
	}
	return x.nameBeforeMove(ctx, path)
}

// nameBeforeMove knows a table of a lake that has been moved by its name and size, and by its having left its old place.
func (x *Index) nameBeforeMove(ctx context.Context, path string) (string, error) {
	file, absent := storage.Stat(ctx, path)
	for _, name, found := strings.Cut(filepath.ToSlash(storage.Abs(path)), "/"); found && absent == nil; _, name, found = strings.Cut(name, "/") {
		table, err := x.describe(name)
		if err != nil && !errors.Is(err, ErrNoTable) {
			return "", err
		}
		if strings.HasPrefix(table.Version, fmt.Sprint(file.Size, " ")) && storage.IsLocal(x.Root) {
			if _, err := storage.Stat(ctx, x.pathOf(name)); errors.Is(err, fs.ErrNotExist) {
				return name, nil
			}
		}
	}
	return "", nil
}

// linksTo reports whether an indexed table is the existing file at path, under any name. It goes through all the tables.
func (x *Index) linksTo(ctx context.Context, path string) (found bool, err error) {
	file, absent := storage.Stat(ctx, path)
	version := versionOf(file)
	for i := 0; absent == nil && i < len(x.segments) && !found && err == nil; i++ {
		err = x.segments[i].Each(nil, func(t lake.Table) bool {
			found = t.Version == version && storage.Contains(x.pathOf(t.Name), path)
			return !found
		})
	}
	return found, advise(err)
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// nameBelow takes absolute paths. All lie below the root "".
func nameBelow(root, path string) (name string, below bool) {
	if root == "" {
		return path, true
	}
	return strings.CutPrefix(filepath.ToSlash(path), strings.TrimSuffix(filepath.ToSlash(root), "/")+"/")
}

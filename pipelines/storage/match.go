package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// wildcards are the characters that make a name a glob.
const wildcards = "*?[{"

// Listing is what a pattern matches.
type Listing struct {
	// Root is the folder that was searched: the one named, the part of a glob
	// before its first wildcard, or the folder of a file.
	Root string
	// Files are sorted by path.
	Files []File
	// Named says that the pattern was the name of one file.
	Named bool
	// Hidden holds the sorted paths that were left out: files and folders whose
	// names start with "." or "_", and pipes and devices.
	Hidden []string
	// Unreadable holds the failure of each link or folder that [MatchReadable] passed over.
	Unreadable []error
}

// Match lists the files that pattern stands for: a file, all files below a
// folder, or a glob with *, ?, [a-z], {a,b} and **. A folder that a glob
// matches stands for its files. A name that exists is never read as a glob.
//
// Names that start with "." or "_" are left out, unless the pattern spells out
// that first character. Symbolic links are followed, except round a loop.
// If no file matches, the error matches [fs.ErrNotExist].
func Match(ctx context.Context, pattern string) (Listing, error) {
	listing, err := MatchReadable(ctx, pattern)
	if len(listing.Unreadable) > 0 {
		return Listing{}, listing.Unreadable[0]
	}
	return listing, err
}

// MatchReadable is [Match], but passes over broken links and folders that cannot be listed, so long as some file matches.
func MatchReadable(ctx context.Context, pattern string) (Listing, error) {
	b, err := backendOf(pattern)
	if err != nil {
		return Listing{}, err
	}
	file, err := b.stat(ctx, pattern)
	if err == nil {
		dir, _ := Split(pattern)
		return Listing{Root: dir, Files: []File{file}, Named: true}, nil
	}
	if !errors.Is(err, ErrFolder) && !errors.Is(err, fs.ErrNotExist) {
		return Listing{}, err
	}

	s := newSelection(Join(pattern), "**")
	if err := b.search(ctx, s); err != nil {
		return Listing{}, err
	}
	if len(s.Files)+len(s.Unreadable) == 0 && strings.ContainsAny(pattern, wildcards) {
		root, glob := b.splitGlob(strings.TrimSuffix(pattern, "/"))
		if !doublestar.ValidatePattern(glob) {
			return Listing{}, noMatchError(pattern + ": no such file or folder, and not a valid glob")
		}
		s = newSelection(root, glob)
		if err := b.search(ctx, s); err != nil {
			return Listing{}, err
		}
	}
	return s.finish(pattern)
}

type noMatchError string

func (e noMatchError) Error() string { return string(e) }
func (noMatchError) Unwrap() error   { return fs.ErrNotExist }

// selection gathers the files that a glob matches. Its methods take paths
// relative to the root, with slashes.
type selection struct {
	Listing
	glob     string
	segments []string
}

func newSelection(root, glob string) *selection {
	return &selection{Listing: Listing{Root: root}, glob: glob, segments: strings.Split(glob, "/")}
}

// wantsFile reports whether a file belongs in the listing, and notes it if it is hidden.
func (s *selection) wantsFile(relative string) bool {
	matches := doublestar.MatchUnvalidated(s.glob, relative)
	for i := range len(relative) {
		matches = matches || relative[i] == '/' && doublestar.MatchUnvalidated(s.glob, relative[:i])
	}
	return matches && s.admits(relative)
}

// wantsFolder reports whether a folder may hold files of the listing, and notes it if it is hidden.
func (s *selection) wantsFolder(relative string) bool {
	for i, name := range strings.Split(relative, "/") {
		// A segment that is not valid alone was cut from braces that hold a slash.
		if i == len(s.segments) || strings.Contains(s.segments[i], "**") || !doublestar.ValidatePattern(s.segments[i]) {
			break
		}
		if !doublestar.MatchUnvalidated(s.segments[i], name) {
			return false
		}
	}
	return s.admits(relative)
}

// admits reports whether no element of a path is hidden, and notes the first that is.
func (s *selection) admits(relative string) bool {
	names := strings.Split(relative, "/")
	for i, name := range names {
		spellsOut := func(segment string) bool {
			return isHidden(segment) && doublestar.MatchUnvalidated(segment, name)
		}
		if isHidden(name) && !slices.ContainsFunc(s.segments, spellsOut) {
			s.Hidden = append(s.Hidden, Join(s.Root, names[:i+1]...))
			return false
		}
	}
	return true
}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
}

func (s *selection) finish(pattern string) (Listing, error) {
	slices.SortFunc(s.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	slices.Sort(s.Hidden)
	s.Hidden = slices.Compact(s.Hidden)
	switch {
	case len(s.Files) > 0:
		return s.Listing, nil
	case len(s.Unreadable) > 0:
		return Listing{}, s.Unreadable[0]
	case len(s.Hidden) > 0:
		return Listing{}, noMatchError(fmt.Sprintf("no file matches %s; names that start with . or _ are left out, such as %s", pattern, s.Hidden[0]))
	default:
		return Listing{}, noMatchError("no file matches " + pattern)
	}
}

// Package state stores the documents that scheduled runs of dedup have kept: their keys, sorted so that a reducer reads only
// its own range, and their compressed text. docs/state-format.md describes the files.
//
// A state is immutable, checksummed files and one manifest that lists them. A change replaces the manifest twice, each time
// only if no one else has: [State.Begin] claims the state, and [State.Commit] adds the files written in between. So a change
// is whole or absent however its process ends, of two at once only one commits, and a file that was written under an earlier
// claim and is not listed can never be listed, and is safe to delete.
package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/simjoin/pipelines/storage"
)

// ErrBusy marks a change that gave way to another.
var ErrBusy = errors.New("is being changed by another run: try again once that has ended")

// A Snapshot is a state as it was when its manifest was read. It is a plain value.
type Snapshot struct {
	Dir string
	Manifest
}

// Read returns the state in a folder, and checks nothing but its manifest. It waits for no writer and hinders none.
func Read(ctx context.Context, dir string) (*Snapshot, error) {
	s := &Snapshot{Dir: storage.Abs(dir)}
	text, err := storage.ReadFile(ctx, s.manifestPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noStateError(dir)
	} else if err != nil {
		return nil, err
	}
	return s, s.decode(text)
}

type noStateError string

func (dir noStateError) Error() string { return "there is no state in " + string(dir) }
func (noStateError) Unwrap() error     { return fs.ErrNotExist }

func (s *Snapshot) manifestPath() string { return storage.Join(s.Dir, manifestName) }

// list returns the size of each file in the folder, by name.
func (s *Snapshot) list(ctx context.Context) (map[string]int64, error) {
	files, err := storage.List(ctx, s.Dir)
	sizes := make(map[string]int64, len(files))
	for _, f := range files {
		sizes[f.Path[len(storage.Join(s.Dir))+1:]] = f.Size
	}
	return sizes, err
}

// checkSize holds a file to the size in the manifest.
func (s *Snapshot) checkSize(f File, sizes map[string]int64) error {
	switch size, found := sizes[f.Name]; {
	case !found:
		return damaged(storage.Join(s.Dir, f.Name), "it is missing")
	case size != f.Bytes:
		return damaged(storage.Join(s.Dir, f.Name), "it has %d bytes and should have %d", size, f.Bytes)
	}
	return nil
}

// A State is a state that this process means to change.
type State struct {
	Snapshot
	manifest *storage.Exclusive
	writer   string
	// begun holds from Begin until a commit succeeds, and committing from the start of that commit.
	begun, committing bool
}

// Open opens the state in a folder, or starts one if the folder is missing or empty. It checks the size of every file.
func Open(ctx context.Context, dir string) (_ *State, err error) {
	s := &State{Snapshot: Snapshot{Dir: storage.Abs(dir)}, writer: randomName()}
	if err := s.checkFolder(ctx); err != nil {
		return nil, err
	}
	if s.manifest, err = storage.OpenExclusive(ctx, s.manifestPath()); err != nil {
		return nil, s.busyIfContended(err)
	}
	if err := s.load(ctx); err != nil {
		defer s.Close(ctx)
		return nil, s.Explain(ctx, err)
	}
	return s, nil
}

// checkFolder refuses to start a state among other files, or over one that has lost its manifest.
func (s *State) checkFolder(ctx context.Context) error {
	if _, err := storage.Stat(ctx, strings.TrimSuffix(s.Dir, "/")); err == nil {
		return fmt.Errorf("a state is a folder, and %s is a file", s.Dir)
	}
	if _, err := storage.Stat(ctx, s.manifestPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	sizes, err := s.list(ctx)
	if _, begun := sizes[manifestName]; begun || err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		if fileName.MatchString(name) {
			return damaged(s.manifestPath(), "it is missing")
		}
		if name != manifestName+storage.LockSuffix && !strings.HasPrefix(name, ".") {
			return fmt.Errorf("%s holds %s and no state: choose a new or empty folder", s.Dir, name)
		}
	}
	return nil
}

func (s *State) load(ctx context.Context) error {
	if s.manifest.Contents == nil {
		return nil
	}
	if err := s.decode(s.manifest.Contents); err != nil {
		return err
	}
	sizes, err := s.list(ctx)
	for _, f := range s.files() {
		err = cmp.Or(err, s.checkSize(f, sizes))
	}
	return err
}

func (s *State) busy() error { return fmt.Errorf("the state %s %w", s.Dir, ErrBusy) }

func (s *State) busyIfContended(err error) error {
	if errors.Is(err, storage.ErrContended) {
		return s.busy()
	}
	return err
}

// Explain returns an [ErrBusy] in place of an error if a rival has changed the state, and so may have removed files in use.
func (s *State) Explain(ctx context.Context, err error) error {
	if err != nil && s.manifest.Superseded(ctx) {
		return s.busy()
	}
	return err
}

func (s *State) replace(ctx context.Context, next Manifest) error {
	next.Revision, next.Writer = s.Revision+1, s.writer
	text, err := format.Encode(next)
	if err != nil {
		return err
	}
	if err := s.manifest.Replace(ctx, text); err != nil {
		return s.busyIfContended(err)
	}
	s.Manifest = next
	return nil
}

// Begin claims the state, so that no change which has read it before can commit, and deletes what such changes left.
func (s *State) Begin(ctx context.Context) (Draft, error) {
	if err := s.replace(ctx, s.Manifest); err != nil {
		return Draft{}, err
	}
	s.begun = true
	return Draft{Dir: s.Dir, Prefix: fmt.Sprintf("%06d-%s-", s.Revision, s.writer)}, s.sweep(ctx, "")
}

// Held returns an error unless the claim of [State.Begin] is known to stand.
func (s *State) Held(ctx context.Context) error {
	now, err := Read(ctx, s.Dir)
	if err == nil && (now.Revision != s.Revision || now.Writer != s.writer) {
		return s.busy()
	}
	return err
}

// A Batch is the files that a run has written.
type Batch struct{ Keys, Texts, Inputs []File }

// Commit adds a run to a state that has begun.
func (s *State) Commit(ctx context.Context, run Run, batch Batch) error {
	next := s.Manifest
	next.Runs, next.Texts, next.Inputs = append(next.Runs, run), slices.Concat(next.Texts, inOrder(batch.Texts)), slices.Concat(next.Inputs, batch.Inputs)
	if len(batch.Keys) > 0 {
		next.Segments = append(next.Segments, Segment{First: run.First, End: run.End, Keys: inOrder(batch.Keys)})
	}
	return s.commit(ctx, next)
}

func inOrder(files []File) []File {
	return slices.SortedStableFunc(slices.Values(files), func(a, b File) int { return cmp.Compare(a.First, b.First) })
}

func (s *State) commit(ctx context.Context, next Manifest) error {
	s.committing = true
	err := s.replace(ctx, next)
	s.begun = err != nil
	return err
}

// strays returns the names of the state's own files that the manifest does not list.
func (s *Snapshot) strays(sizes map[string]int64) (names []string) {
	listed := map[string]bool{}
	for _, f := range s.files() {
		listed[f.Name] = true
	}
	for name := range sizes {
		if !listed[name] && (fileName.MatchString(name) || storage.IsTemp(name)) {
			names = append(names, name)
		}
	}
	return names
}

// sweep deletes the files that no manifest will ever list: those of earlier claims, and those of a writer that has given up.
func (s *Snapshot) sweep(ctx context.Context, gaveUp string) error {
	sizes, err := s.list(ctx)
	if err != nil {
		return err
	}
	dead := slices.DeleteFunc(s.strays(sizes), func(name string) bool {
		parts := fileName.FindStringSubmatch(name)
		if parts == nil {
			return false // a temporary file is local, and we hold the lock
		}
		revision, _ := strconv.ParseInt(parts[1], 10, 64)
		return revision >= s.Revision && parts[2] != gaveUp
	})
	return ForEach(ctx, s.Dir, len(dead), func(ctx context.Context, i int) error {
		return storage.RemoveAll(ctx, storage.Join(s.Dir, dead[i]))
	})
}

// Close abandons a change that has not been committed, and lets others open the state.
func (s *State) Close(ctx context.Context) {
	defer s.manifest.Close()
	if !s.begun {
		return
	}
	ctx, gaveUp := context.WithoutCancel(ctx), s.writer
	if s.committing && !storage.IsLocal(s.Dir) {
		gaveUp = "" // a request that has failed may yet take effect
	}
	if now, err := Read(ctx, s.Dir); err == nil {
		_ = now.sweep(ctx, gaveUp) // the next change deletes what is left
	}
}

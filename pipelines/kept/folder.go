// Package kept writes a copy of an input without some of its records, to a folder that the command owns.
package kept

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
)

// unfinishedName holds a claim while a run replaces the folder's contents, so that the next may replace them again.
const unfinishedName = ".unfinished.json"

// A claim lists the files that a run writes. A summary is also a claim.
type claim struct {
	Command string   `json:"command"`
	Outputs []string `json:"outputs"`
}

// A Layout says where a command writes.
type Layout struct {
	// Dir is the folder as the user gave it, with Flag, to Command.
	Command, Flag, Dir string
	// Subfolder, unless it is empty, holds the copies of the input.
	Subfolder string
	// Summary names the file that is written last, and that marks the folder complete.
	Summary string
}

// A Folder is where a job writes. Nothing in it is ever replaced or removed unless an earlier run claims it.
type Folder struct {
	// Copies has a name for each input file, and Others the remaining names, all below the folder and with forward slashes.
	Copies, Others []string
	// Held, if set, returns an error once another run may have taken the folder over. Only files that were there before
	// it last succeeded are cleared, so a run that stalls cannot clear those of its successor.
	Held func(context.Context) error

	layout     Layout
	dir        string
	draft      string // a hidden folder in dir, or dir itself once that has been published
	work       job.Folder
	wasMissing bool
	source     *records.Source
}

// Open checks what can be checked before the inputs are listed.
func Open(ctx context.Context, layout Layout, inputs []string) (*Folder, error) {
	f := At(layout)
	f.draft = storage.TempName(f.dir)
	_, err := storage.Stat(ctx, strings.TrimSuffix(f.dir, "/"))
	if err == nil || errors.Is(err, storage.ErrStream) {
		return nil, fmt.Errorf("%s names a folder, and %s is a file", layout.Flag, layout.Dir)
	}
	f.wasMissing = errors.Is(err, fs.ErrNotExist)
	for _, input := range inputs {
		if input != "-" && (storage.Contains(input, f.dir) || storage.Contains(f.dir, input)) {
			return nil, f.overlapError(input)
		}
	}
	if _, _, err := f.earlierFiles(ctx); err != nil {
		return nil, err
	}
	return f, storage.CheckWritable(ctx, f.SummaryPath())
}

func (f *Folder) overlapError(input string) error {
	return fmt.Errorf("the output folder %s overlaps the input %s: choose a folder apart from it", f.layout.Dir, input)
}

// Path returns the path of a name in the folder.
func (f *Folder) Path(name string) string { return storage.Join(f.dir, name) }

// SummaryPath is "" for the zero Folder.
func (f *Folder) SummaryPath() string {
	if f.dir == "" {
		return ""
	}
	return f.Path(f.layout.Summary)
}

// RemoveIfUnused removes what a failed job drafted, and a local folder that it made only for its staged files.
func (f *Folder) RemoveIfUnused() {
	if f.drafting() {
		_ = storage.RemoveAll(context.Background(), f.draft) // what stays is hidden, and the next run clears it
	}
	if f.wasMissing && storage.IsLocal(f.dir) {
		_ = os.Remove(f.dir) // this fails, as it should, unless the folder is empty
	}
}

// AssignNames settles what the job will write: the first of the sources, and some other files. It refuses to write where
// the job reads.
func (f *Folder) AssignNames(sources []*records.Source, others ...string) error {
	f.source, f.Copies, f.Others = sources[0], mirror(sources[0].Files), slices.Concat(others, []string{f.layout.Summary})
	for i, name := range f.Copies {
		if f.Copies[i] = strings.TrimPrefix(f.layout.Subfolder+name, "/"); slices.Contains(f.Others, f.Copies[i]) {
			return fmt.Errorf("the input %s has a name that the output folder needs for itself: rename it", f.source.Files[i].Name)
		}
	}
	inFolder := storage.Within(f.dir)
	for _, source := range sources {
		for _, file := range source.Files {
			spooled := file.Name != file.Path
			if !spooled && inFolder(file.Path) {
				return f.overlapError(file.Name)
			}
		}
		// The next run would read what this one writes.
		for _, pattern := range source.Options.Paths {
			glob := filepath.ToSlash(storage.Abs(pattern))
			matches := func(name string) bool {
				written := filepath.ToSlash(f.Path(name))
				return doublestar.MatchUnvalidated(glob, written) || doublestar.MatchUnvalidated(glob+"/**", written)
			}
			if doublestar.ValidatePattern(glob) && slices.ContainsFunc(slices.Concat(f.Others, f.Copies), matches) {
				return f.overlapError(pattern)
			}
		}
	}
	return nil
}

// mirror names each file, after a slash, as it is below its own input. If two would then clash, it names all as they are
// below the folder that they have in common.
func mirror(files []records.File) []string {
	names, taken, clash := make([]string, len(files)), map[string]bool{}, false
	for i, file := range files {
		// An object's name may hold "..", which must not lead out of the folder.
		names[i] = path.Clean("/" + file.Rel)
		clash, taken[names[i]] = clash || taken[names[i]], true
	}
	for _, name := range names {
		for dir := path.Dir(name); dir != "/" && !clash; dir = path.Dir(dir) {
			clash = taken[dir]
		}
	}
	if !clash {
		return names
	}
	var common string
	for i, file := range files {
		if names[i] = path.Clean("/" + filepath.ToSlash(strings.Replace(storage.Abs(file.Name), ":", "", 1))); i == 0 {
			common = names[0]
		}
		for common != "" && !strings.HasPrefix(names[i], common+"/") {
			common = common[:strings.LastIndex(common, "/")]
		}
	}
	for i := range names {
		names[i] = names[i][len(common):]
	}
	return names
}

// earlierFiles returns what earlier runs left in the folder and its names, or an error if it holds anything else.
func (f *Folder) earlierFiles(ctx context.Context) (files []storage.File, names []string, err error) {
	if files, err = storage.List(ctx, f.dir); err != nil {
		return nil, nil, err
	}
	claimed := map[string]bool{}
	for _, file := range files {
		name := f.nameOf(file)
		if names = append(names, name); name != f.layout.Summary && name != unfinishedName {
			continue
		}
		data, err := storage.ReadFile(ctx, file.Path)
		if err != nil {
			return nil, nil, err
		}
		if c := (claim{}); json.Unmarshal(data, &c) == nil && c.Command == f.layout.Command {
			for _, output := range append(c.Outputs, name) {
				claimed[output] = true
			}
		}
	}
	for _, name := range names {
		// JSON cannot hold a name that is not UTF-8. The Finder drops a .DS_Store into any folder that it shows.
		if !claimed[string([]rune(name))] && !isStaged(name) && path.Base(name) != ".DS_Store" {
			return nil, nil, fmt.Errorf("the output folder %s holds %s, which %s did not write: choose a new or empty folder", f.layout.Dir, name, f.layout.Command)
		}
	}
	return files, names, nil
}

// nameOf returns the name of a file below the folder.
func (f *Folder) nameOf(file storage.File) string {
	return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(file.Path, storage.Join(f.dir))), "/")
}

func isStaged(name string) bool { return slices.ContainsFunc(strings.Split(name, "/"), storage.IsTemp) }

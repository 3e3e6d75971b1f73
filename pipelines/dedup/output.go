package dedup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// The names in an output folder.
const (
	keptName     = "kept"
	removedName  = "removed.csv"
	sketchesName = "sketches.csv"
	reportName   = "report.html"
	summaryName  = "summary.json"
	// unfinishedName holds a claim while a run replaces the folder's contents, so that the next may replace them again.
	unfinishedName = ".unfinished.json"
)

// A claim lists the files that a run writes. A summary is also a claim.
type claim struct {
	Command string   `json:"command"`
	Outputs []string `json:"outputs"`
}

const commandName = "dedup"

// An outputFolder is where a job writes. Nothing in it is ever replaced or removed unless an earlier run claims it.
type outputFolder struct {
	given, dir string
	wasMissing bool
	// kept has a name for each input file, and others the remaining names, all below dir and with forward slashes.
	kept, others []string
}

// openOutput checks what can be checked before the input is listed. With Explain, the folder is never written.
func (s *settings) openOutput(ctx context.Context) (*outputFolder, error) {
	if s.Explain {
		return &outputFolder{}, nil
	}
	if s.Output == "" || s.Output == "-" {
		return nil, job.Usagef("--output is required, and names a folder")
	}
	o := &outputFolder{given: s.Output, dir: storage.Abs(s.Output)}
	_, err := storage.Stat(ctx, strings.TrimSuffix(o.dir, "/"))
	if err == nil || errors.Is(err, storage.ErrStream) {
		return nil, fmt.Errorf("--output names a folder, and %s is a file", o.given)
	}
	o.wasMissing = errors.Is(err, fs.ErrNotExist)
	for _, input := range slices.Concat(s.Input.Paths, s.Against.Paths) {
		if input != "-" && (storage.Contains(input, o.dir) || storage.Contains(o.dir, input)) {
			return nil, o.overlapError(input)
		}
	}
	if _, err := o.earlierFiles(ctx); err != nil {
		return nil, err
	}
	return o, storage.CheckWritable(ctx, o.summaryPath())
}

func (o *outputFolder) overlapError(input string) error {
	return fmt.Errorf("the output folder %s overlaps the input %s: choose a folder apart from it", o.given, input)
}

func (o *outputFolder) path(name string) string { return storage.Join(o.dir, name) }

// summaryPath is "" if there is no folder.
func (o *outputFolder) summaryPath() string {
	if o.dir == "" {
		return ""
	}
	return o.path(summaryName)
}

func (o *outputFolder) keptPaths() []string {
	paths := make([]string, len(o.kept))
	for i, name := range o.kept {
		paths[i] = o.path(name)
	}
	return paths
}

// removeIfUnused removes a local folder that a failed job made only for its staged files.
func (o *outputFolder) removeIfUnused() {
	if o.wasMissing && storage.IsLocal(o.dir) {
		_ = os.Remove(o.dir) // this fails, as it should, unless the folder is empty
	}
}

// assignNames settles what the job will write, and refuses to write where it reads.
func (o *outputFolder) assignNames(in *job.Input, s settings) error {
	o.kept, o.others = mirror(in.Sources[0].Files), append(s.tableNames(), reportName, summaryName)
	for _, source := range in.Sources {
		for _, file := range source.Files {
			spooled := file.Name != file.Path
			if !spooled && storage.Contains(o.dir, file.Path) {
				return o.overlapError(file.Name)
			}
		}
		// The next run would read what this one writes.
		for _, pattern := range source.Options.Paths {
			glob := filepath.ToSlash(storage.Abs(pattern))
			matches := func(name string) bool {
				written := filepath.ToSlash(o.path(name))
				return doublestar.MatchUnvalidated(glob, written) || doublestar.MatchUnvalidated(glob+"/**", written)
			}
			if doublestar.ValidatePattern(glob) && slices.ContainsFunc(slices.Concat(o.others, o.kept), matches) {
				return o.overlapError(pattern)
			}
		}
	}
	return nil
}

// mirror names each file as it is below its own input. If two would then clash, it names all as they are below the folder
// that they have in common.
func mirror(files []records.File) []string {
	names, taken, clash := make([]string, len(files)), map[string]bool{}, false
	for i, file := range files {
		// An object's name may hold "..", which must not lead out of the folder.
		names[i] = keptName + path.Clean("/"+file.Rel)
		clash, taken[names[i]] = clash || taken[names[i]], true
	}
	for _, name := range names {
		for dir := path.Dir(name); dir != keptName && !clash; dir = path.Dir(dir) {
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
		names[i] = keptName + names[i][len(common):]
	}
	return names
}

// earlierFiles returns the names of what earlier runs left in the folder, or an error if it holds anything else.
func (o *outputFolder) earlierFiles(ctx context.Context) ([]string, error) {
	files, err := storage.List(ctx, o.dir)
	if err != nil {
		return nil, err
	}
	var names []string
	claimed := map[string]bool{}
	for _, file := range files {
		name := strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(file.Path, storage.Join(o.dir))), "/")
		if names = append(names, name); name != summaryName && name != unfinishedName {
			continue
		}
		data, err := storage.ReadFile(ctx, file.Path)
		if err != nil {
			return nil, err
		}
		if c := (claim{}); json.Unmarshal(data, &c) == nil && c.Command == commandName {
			for _, output := range append(c.Outputs, name) {
				claimed[output] = true
			}
		}
	}
	for _, name := range names {
		// JSON cannot hold a name that is not UTF-8. The Finder drops a .DS_Store into any folder that it shows.
		if !claimed[string([]rune(name))] && !isStaged(name) && path.Base(name) != ".DS_Store" {
			return nil, fmt.Errorf("the output folder %s holds %s, which dedup did not write: choose a new or empty folder", o.given, name)
		}
	}
	return names, nil
}

func isStaged(name string) bool { return doublestar.MatchUnvalidated("**/.simjoin-*.tmp{,/**}", name) }

// begin claims the folder, and clears it of earlier runs. From here on it is incomplete until finish.
func (o *outputFolder) begin(ctx context.Context, own job.Folder) error {
	earlier, err := o.earlierFiles(ctx)
	if err != nil {
		return err
	}
	earlier = slices.DeleteFunc(earlier, func(name string) bool {
		return name == unfinishedName || strings.HasPrefix(o.path(name), string(own))
	})
	if err := o.writeJSON(ctx, unfinishedName, claim{commandName, slices.Concat(earlier, o.others, o.kept)}); err != nil {
		return err
	}
	tops := []string{summaryName}
	for _, name := range earlier {
		top, _, _ := strings.Cut(name, "/")
		if top == keptName || top == name || isStaged(top) {
			tops = append(tops, top)
		}
	}
	for _, name := range slices.Compact(tops) {
		if err := storage.RemoveAll(ctx, o.path(name)); err != nil {
			return err
		}
	}
	return nil
}

// finish marks the folder complete.
func (o *outputFolder) finish(ctx context.Context, summary *Summary) error {
	if err := o.writeJSON(ctx, summaryName, summary); err != nil {
		return err
	}
	return storage.RemoveAll(ctx, o.path(unfinishedName))
}

func (o *outputFolder) writeJSON(ctx context.Context, name string, value any) error {
	return storage.Write(ctx, o.path(name), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

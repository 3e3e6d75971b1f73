package kept

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/simjoin/pipelines/storage"
)

// markerName is the first file of a draft. If it is gone, another run has cleared the draft, and what is there is not whole.
const markerName = ".simjoin-draft.tmp"

// Draft returns where to write one of Others, after [Folder.Copy]. That is in a hidden folder, so that a failure
// leaves the earlier run as it was.
func (f *Folder) Draft(name string) string { return storage.Join(f.draft, name) }

func (f *Folder) drafting() bool { return f.draft != f.dir }

// Publish replaces earlier runs with what was drafted. [Folder.Finish] does so too. Once begun, it is not interrupted.
func (f *Folder) Publish(ctx context.Context) error {
	if !f.drafting() {
		return nil
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	_, err := storage.Stat(ctx, f.Draft(markerName))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("another run has written to %s meanwhile", f.layout.Dir)
	} else if err == nil {
		err = storage.RemoveAll(ctx, f.Draft(markerName))
	}
	if err != nil {
		return err
	}
	swapIn := f.copyIn
	if storage.IsLocal(f.dir) {
		swapIn = f.renameIn
	}
	if err := swapIn(ctx); err != nil {
		return err
	}
	spent := f.draft
	f.draft = f.dir
	return storage.RemoveAll(ctx, spent)
}

// renameIn moves whole subfolders at once, and the summary last.
func (f *Folder) renameIn(ctx context.Context) error {
	entries, err := os.ReadDir(f.draft)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if i := slices.Index(names, f.layout.Summary); i >= 0 {
		names = append(slices.Delete(names, i, i+1), f.layout.Summary)
	}
	err = f.begin(ctx, names...)
	for i := 0; i < len(names) && err == nil; i++ {
		err = os.Rename(f.Draft(names[i]), f.Path(names[i]))
	}
	return err
}

// copyIn has Cloud Storage, which cannot rename, copy each object within the bucket, and the summary last.
func (f *Folder) copyIn(ctx context.Context) error {
	const parallelCopies = 32
	drafted, err := storage.List(ctx, f.draft)
	if err == nil {
		err = f.begin(ctx)
	}
	if err != nil {
		return err
	}
	group, copying := errgroup.WithContext(ctx)
	group.SetLimit(parallelCopies)
	summary, hasSummary := f.Draft(f.layout.Summary), false
	for _, file := range drafted {
		if file.Path == summary {
			hasSummary = true
			continue
		}
		group.Go(func() error {
			return storage.Concat(copying, f.Path(strings.TrimPrefix(file.Path, f.draft+"/")), []string{file.Path})
		})
	}
	if err := group.Wait(); err != nil || !hasSummary {
		return err
	}
	return storage.Concat(ctx, f.SummaryPath(), []string{summary})
}

// begin claims the folder, and clears it of earlier runs and of the names given. From here on it is incomplete until Finish.
func (f *Folder) begin(ctx context.Context, incoming ...string) error {
	listed, earlier, err := f.earlierFiles(ctx)
	if err == nil && f.Held != nil {
		err = f.Held(ctx)
	}
	if err != nil {
		return err
	}
	earlier = slices.DeleteFunc(earlier, func(name string) bool {
		return name == unfinishedName || strings.HasPrefix(f.Path(name), string(f.work)) || strings.HasPrefix(f.Path(name), f.draft)
	})
	tops := []string{f.layout.Summary}
	for _, name := range earlier {
		top, _, _ := strings.Cut(name, "/")
		if f.layout.Subfolder == "" || top == f.layout.Subfolder || top == name || isStaged(top) {
			tops = append(tops, top)
		}
	}
	tops = append(slices.Compact(tops), incoming...)
	for _, name := range tops {
		if strings.HasPrefix(filepath.ToSlash(string(f.work)), filepath.ToSlash(f.Path(name))+"/") {
			return fmt.Errorf("--work_dir is in %s, which the run replaces: choose another folder", storage.Join(f.layout.Dir, name))
		}
	}
	if err := writeJSON(ctx, f.Path(unfinishedName), claim{f.layout.Command, slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier, f.Others, f.Copies))))}); err != nil {
		return err
	}
	for _, name := range tops {
		if err := storage.RemoveListed(ctx, f.Path(name), listed); err != nil {
			return err
		}
	}
	return nil
}

// Finish marks the folder complete. The summary must encode the fields "command" and "outputs", which list what was written.
func (f *Folder) Finish(ctx context.Context, summary any) error {
	defer f.RemoveIfUnused()
	if err := writeJSON(ctx, f.Draft(f.layout.Summary), summary); err != nil {
		return err
	}
	if err := f.Publish(ctx); err != nil {
		return err
	}
	return storage.RemoveAll(context.WithoutCancel(ctx), f.Path(unfinishedName))
}

func writeJSON(ctx context.Context, path string, value any) error {
	return storage.Write(ctx, path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

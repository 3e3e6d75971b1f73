package kept

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/simjoin/pipelines/storage"
)

// Draft returns where to write one of Others, after [Folder.Copy]. On a local disk that is in a hidden folder, so that a
// failure leaves the earlier run as it was. On Cloud Storage, where to move is to copy, it is the final path.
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
	if err := f.begin(context.WithoutCancel(ctx), names...); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Rename(f.Draft(name), f.Path(name)); err != nil {
			return err
		}
	}
	empty := f.draft
	f.draft = f.dir
	return os.Remove(empty)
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
		return name == unfinishedName || strings.HasPrefix(f.Path(name), string(f.work)) || f.drafting() && strings.HasPrefix(f.Path(name), f.draft)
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

package kept

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"example.com/simjoin/pipelines/storage"
)

// At returns a folder that an earlier run may have written, without checking it.
func At(layout Layout) *Folder {
	dir := storage.Abs(layout.Dir)
	return &Folder{layout: layout, dir: dir, draft: dir}
}

// Promise stores the summary under a hidden name. A job that commits elsewhere does so between Promise and Finish. If it
// is killed after that commit, any later job can call [Folder.Complete] in its place.
func (f *Folder) Promise(ctx context.Context, summary any) error {
	return writeJSON(ctx, f.Path(unfinishedName), summary)
}

// ReadSummary decodes the summary of a complete folder, and ReadPromise what was promised. If there is none, or it is not
// JSON, summary is left alone.
func (f *Folder) ReadSummary(ctx context.Context, summary any) error {
	_, err := f.readJSON(ctx, f.layout.Summary, summary)
	return err
}

// ReadPromise is described with [Folder.ReadSummary].
func (f *Folder) ReadPromise(ctx context.Context, summary any) error {
	_, err := f.readJSON(ctx, unfinishedName, summary)
	return err
}

func (f *Folder) readJSON(ctx context.Context, name string, value any) (text []byte, err error) {
	if text, err = storage.ReadFile(ctx, f.Path(name)); errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(text, value) != nil {
		return nil, nil
	}
	return text, err
}

// Complete reports whether the folder has all that its summary, or else its promise, lists. If so it does what is left of
// Finish, and removes staged files.
func (f *Folder) Complete(ctx context.Context) (bool, error) {
	var c claim
	var promise []byte
	summary, err := f.readJSON(ctx, f.layout.Summary, &c)
	if summary == nil && err == nil {
		promise, err = f.readJSON(ctx, unfinishedName, &c)
	}
	if err != nil || summary == nil && promise == nil {
		return false, err
	}
	files, err := storage.List(ctx, f.dir)
	present, litter := map[string]bool{f.layout.Summary: true}, []string(nil)
	for _, file := range files {
		name := f.nameOf(file)
		present[string([]rune(name))] = true
		if top, _, _ := strings.Cut(name, "/"); name == unfinishedName || isStaged(top) {
			litter = append(litter, top)
		}
	}
	if err != nil || slices.ContainsFunc(c.Outputs, func(name string) bool { return !present[name] }) {
		return false, err
	}
	if promise != nil {
		err = storage.Write(ctx, f.SummaryPath(), func(w io.Writer) error {
			_, err := w.Write(promise)
			return err
		})
	}
	for _, name := range slices.Compact(litter) {
		if err == nil {
			err = storage.RemoveAll(ctx, f.Path(name))
		}
	}
	return err == nil, err
}

package results

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"example.com/simjoin/pipelines/storage"
)

// Commit writes the header and the parts, in order of index, to the table's
// path, or to stdout if it has none. A part that is listed twice counts once,
// and no parts make a table without rows. The parts stay, so a failed Commit
// can be repeated.
func (t Table) Commit(ctx context.Context, parts []Part, stdout io.Writer) error {
	parts, err := inOrder(parts)
	switch {
	case err != nil:
		return err
	case t.Options.Path == "":
		return t.joinToStream(ctx, stdout, paths(parts))
	case t.Options.Shards > 0:
		return t.commitShards(ctx, parts)
	default:
		return t.assemble(ctx, t.Options.Path, paths(parts))
	}
}

// joinToStream is join, but gives up once ctx ends, even if a pipe's reader has left a write waiting.
func (t Table) joinToStream(ctx context.Context, w io.Writer, parts []string) error {
	if _, isFile := w.(*os.File); !isFile { // other writers may not be safe to abandon
		return t.join(ctx, w, parts)
	}
	done := make(chan error, 1)
	go func() { done <- t.join(ctx, w, parts) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// inOrder returns the parts that have rows, sorted, each once.
func inOrder(parts []Part) ([]Part, error) {
	parts = slices.Clone(parts)
	slices.SortFunc(parts, func(a, b Part) int { return cmp.Compare(a.Index, b.Index) })
	parts = slices.Compact(parts)
	for i := 1; i < len(parts); i++ {
		if parts[i].Index == parts[i-1].Index {
			return nil, fmt.Errorf("part %d of the result was written twice, with different rows", parts[i].Index)
		}
	}
	return slices.DeleteFunc(parts, func(part Part) bool { return part.Rows == 0 }), nil
}

func paths(parts []Part) []string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = part.Path
	}
	return names
}

// assemble makes the file at path from staged parts, whole or not at all.
func (t Table) assemble(ctx context.Context, path string, parts []string) error {
	if len(parts) == 0 || t.Format == JSONArray || t.Format == Parquet {
		return storage.Write(ctx, path, func(w io.Writer) error { return t.join(ctx, w, parts) })
	}
	// Line formats are their parts end to end, compressed or not, so the store can join them.
	if t.Format.delimited() {
		dir, _ := storage.Split(parts[0])
		header := storage.TempName(dir)
		if err := stage(ctx, header, t.Codec, t.writeHeader); err != nil {
			return err
		}
		parts = append([]string{header}, parts...)
	}
	return storage.Concat(ctx, path, parts)
}

// join writes a whole file to w from parts that are not compressed as a whole.
func (t Table) join(ctx context.Context, w io.Writer, parts []string) error {
	if t.Format == Parquet {
		return t.joinParquet(ctx, w, parts)
	}
	return t.frame(w, func(w io.Writer) error {
		for _, part := range parts {
			if err := storage.Copy(ctx, w, part); err != nil {
				return err
			}
		}
		return nil
	})
}

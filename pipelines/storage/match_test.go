package storage_test

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/simjoin/pipelines/storage"
)

// Passing over folders loses no file that the glob, or a folder that it matches, stands for.
func FuzzGlobs(f *testing.F) {
	names := []string{"a/a/a", "a/a/b", "a/b", "ab/b/a", "b", "c/c"}
	root := f.TempDir()
	for _, name := range names {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			f.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			f.Fatal(err)
		}
	}
	for _, glob := range []string{"*", "**/b", "a*/?", "{a/a,c}/*", "[ab]/b", "{a/{a,b},c/c}"} {
		f.Add(glob)
	}
	f.Fuzz(func(t *testing.T, glob string) {
		if glob == "" || strings.Trim(glob, "abc/*?[]{},!-") != "" || strings.ContainsAny(glob, ".\x00") || len(glob) > 24 ||
			path.Clean("/"+glob) != "/"+glob || !doublestar.ValidatePattern(glob) {
			return
		}
		var got, want []string
		for _, name := range names {
			for part := name; part != "."; part = path.Dir(part) {
				if doublestar.MatchUnvalidated(glob, part) {
					want = append(want, filepath.Join(root, name))
					break
				}
			}
		}
		listing, err := storage.Match(t.Context(), root+"/"+glob)
		for _, file := range listing.Files {
			got = append(got, file.Path)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

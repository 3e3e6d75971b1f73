package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writing(contents []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	}
}

func put(t *testing.T, path, contents string) storage.File {
	t.Helper()
	must(t, storage.Write(t.Context(), path, writing([]byte(contents))))
	file, err := storage.Stat(t.Context(), path)
	must(t, err)
	return file
}

func wantContents(t *testing.T, path, want string) {
	t.Helper()
	got, err := storage.ReadFile(t.Context(), path)
	must(t, err)
	if string(got) != want {
		t.Errorf("%s holds %d bytes, %.40q; want %d, %.40q", path, len(got), got, len(want), want)
	}
}

func below(root string, paths ...string) string {
	return strings.ReplaceAll(strings.Join(paths, " "), root+"/", "")
}

func filesBelow(root string, listing storage.Listing) string {
	var paths []string
	for _, file := range listing.Files {
		paths = append(paths, file.Path)
	}
	return below(root, paths...)
}

// wantOnly checks the files below root, and that no temporary one is left.
func wantOnly(t *testing.T, root, want string) {
	t.Helper()
	listing, err := storage.Match(t.Context(), root)
	must(t, err)
	if got := filesBelow(root, listing); got != want || len(listing.Hidden) > 0 {
		t.Errorf("the folder holds %q and %q, want only %q", got, listing.Hidden, want)
	}
}

func noise(size int) []byte {
	contents := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(contents) // It never fails.
	return contents
}

func readRange(ctx context.Context, f storage.File, offset, length int64) ([]byte, error) {
	r, err := storage.OpenRange(ctx, f, offset, length)
	if err != nil {
		return nil, err
	}
	contents, err := io.ReadAll(r)
	return contents, errors.Join(err, r.Close())
}

func TestBothBackEnds(t *testing.T) {
	for name, test := range map[string]func(t *testing.T, root string){
		"match":          testMatch,
		"ranges":         testRanges,
		"large file":     testLargeFile,
		"changed file":   testChangedFile,
		"failed write":   testFailedWrite,
		"concat":         testConcat,
		"move, remove":   testMoveAndRemove,
		"check writable": testCheckWritable,
	} {
		t.Run(name+"/local", func(t *testing.T) { test(t, t.TempDir()) })
		t.Run(name+"/cloud", func(t *testing.T) { test(t, storagetest.Start(t).URL("root")) })
	}
}

func testMatch(t *testing.T, root string) {
	for _, name := range strings.Fields(`a.csv b.txt odd[1].csv odd1.csv _SUCCESS .git/x.csv
		day1/c.csv day1/deep/d.csv day1/_tmp/e.csv day1/.f.csv day1.csv day10/g.csv`) {
		put(t, storage.Join(root, name), name)
	}
	for _, test := range []struct{ pattern, root, files, hidden string }{
		{"", "", "a.csv b.txt day1.csv day1/c.csv day1/deep/d.csv day10/g.csv odd1.csv odd[1].csv", ".git _SUCCESS day1/.f.csv day1/_tmp"},
		{"a.csv", "", "a.csv", ""},
		{"_SUCCESS", "", "_SUCCESS", ""},
		{"odd[1].csv", "", "odd[1].csv", ""},
		{"odd[0-9].csv", "", "odd1.csv", ""},
		{"day1", "day1", "day1/c.csv day1/deep/d.csv", "day1/.f.csv day1/_tmp"},
		{"day1/", "day1", "day1/c.csv day1/deep/d.csv", "day1/.f.csv day1/_tmp"},
		{"day1/_tmp", "day1/_tmp", "day1/_tmp/e.csv", ""},
		{"*.csv", "", "a.csv day1.csv odd1.csv odd[1].csv", ""},
		{"?.{csv,txt}", "", "a.csv b.txt", ""},
		{"{day1/deep,day10}/[dg].csv", "", "day1/deep/d.csv day10/g.csv", "?"},
		{"day*/*.csv", "", "day1/c.csv day10/g.csv", "day1/.f.csv"},
		{"day1/**/*.csv", "day1", "day1/c.csv day1/deep/d.csv", "day1/.f.csv day1/_tmp"},
		{"day1?", "", "day10/g.csv", ""},
		{"*/_tmp/*", "", "day1/_tmp/e.csv", "?"},
	} {
		listing, err := storage.Match(t.Context(), root+"/"+test.pattern)
		if err != nil {
			t.Errorf("%q: %v", test.pattern, err)
			continue
		}
		if got := filesBelow(root, listing); got != test.files {
			t.Errorf("%q matches %q, want %q", test.pattern, got, test.files)
		}
		// "?" stands where a disk lists hidden folders that a bucket can tell hold no match.
		if got := below(root, listing.Hidden...); got != test.hidden && test.hidden != "?" {
			t.Errorf("%q leaves out %q, want %q", test.pattern, got, test.hidden)
		}
		if listing.Root != storage.Join(root, test.root) || listing.Named != (test.pattern == test.files) {
			t.Errorf("%q has root %q and Named %v", test.pattern, listing.Root, listing.Named)
		}
		for _, file := range listing.Files {
			if want, err := storage.Stat(t.Context(), file.Path); err != nil || file != want {
				t.Errorf("%q lists %v; Stat gives %v, %v", test.pattern, file, want, err)
			}
		}
	}
	for _, pattern := range []string{"missing.csv", "day", "*.parquet", "missing/**", "odd[", "*SUCCESS"} {
		if _, err := storage.Match(t.Context(), root+"/"+pattern); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), pattern) {
			t.Errorf("%q: got %v, want an error that names it", pattern, err)
		}
	}
}

func testRanges(t *testing.T, root string) {
	for _, contents := range []string{"", "01234"} {
		file := put(t, storage.Join(root, "a b#%?.txt"), contents)
		at, err := storage.OpenAt(t.Context(), file)
		must(t, err)
		for offset := range int64(7) {
			for length := int64(-1); length < 7; length++ {
				want := contents[min(offset, file.Size):]
				if length >= 0 {
					want = want[:min(int(length), len(want))]
					p := make([]byte, length)
					n, err := at.ReadAt(p, offset)
					if string(p[:n]) != want || n < len(p) && !errors.Is(err, io.EOF) || n == len(p) && err != nil {
						t.Errorf("ReadAt %d bytes at %d of %q = %q, %v", length, offset, contents, p[:n], err)
					}
				}
				if got, err := readRange(t.Context(), file, offset, length); err != nil || string(got) != want {
					t.Errorf("range of %d bytes at %d of %q = %q, %v", length, offset, contents, got, err)
				}
			}
		}
		must(t, at.Close())
	}
}

// largeSize takes more than one chunk of a resumable upload.
const largeSize = 17<<20 + 123

func testLargeFile(t *testing.T, root string) {
	contents := noise(largeSize)
	file := put(t, storage.Join(root, "large"), string(contents))
	var joined []byte
	for offset := int64(0); offset < file.Size; offset += 5 << 20 {
		piece, err := readRange(t.Context(), file, offset, 5<<20)
		must(t, err)
		joined = append(joined, piece...)
	}
	if !bytes.Equal(joined, contents) {
		t.Error("the ranges do not add up to the file")
	}
}

func testChangedFile(t *testing.T, root string) {
	listed := put(t, storage.Join(root, "a"), "first")
	put(t, listed.Path, "second")
	if _, err := readRange(t.Context(), listed, 1, 2); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
	if _, err := storage.ReadFile(t.Context(), storage.Join(root, "b")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: got %v", err)
	}
}

func testFailedWrite(t *testing.T, root string) {
	path := put(t, storage.Join(root, "a"), "old").Path
	broken := errors.New("broken")
	for _, size := range []int{10, largeSize} {
		err := storage.Write(t.Context(), path, func(w io.Writer) error {
			return errors.Join(writing(make([]byte, size))(w), broken)
		})
		if !errors.Is(err, broken) {
			t.Errorf("got %v, want the error of fill", err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	err := storage.Write(ctx, path, func(w io.Writer) error {
		defer cancel()
		return writing([]byte("new"))(w)
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted write: got %v", err)
	}
	wantContents(t, path, "old")
	wantOnly(t, root, "a")
}

func testConcat(t *testing.T, root string) {
	dst := storage.Join(root, "new", "folder", "all")
	var pool []string
	for i := range 7 {
		pool = append(pool, put(t, storage.Join(root, fmt.Sprint(i)), strings.Repeat(fmt.Sprint(i), i)).Path)
	}
	var want string
	for _, count := range []int{0, 1, 32, 33, 32*32 + 1} {
		var parts []string
		want = ""
		for i := range count {
			parts = append(parts, pool[i%7])
			want += strings.Repeat(fmt.Sprint(i%7), i%7)
		}
		must(t, storage.Concat(t.Context(), dst, parts))
		wantContents(t, dst, want)
	}
	if err := storage.Concat(t.Context(), dst, append(slices.Repeat(pool, 9), root+"/missing")); err == nil {
		t.Error("no error for a missing part")
	}
	wantContents(t, dst, want)

	elsewhere := put(t, storage.Join(t.TempDir(), "x"), "x").Path
	must(t, storage.Concat(t.Context(), dst, []string{pool[2], elsewhere}))
	wantContents(t, dst, "22x")
	wantOnly(t, root, "0 1 2 3 4 5 6 new/folder/all")
}

func testMoveAndRemove(t *testing.T, root string) {
	for _, name := range []string{"a/1", "a/b/2", "ab", "c"} {
		put(t, storage.Join(root, name), name)
	}
	must(t, storage.RemoveAll(t.Context(), storage.Join(root, "a")))
	must(t, storage.RemoveAll(t.Context(), storage.Join(root, "missing")))
	must(t, storage.Move(t.Context(), storage.Join(root, "d", "e"), storage.Join(root, "c")))
	wantContents(t, storage.Join(root, "d", "e"), "c")
	wantOnly(t, root, "ab d/e")
}

func testCheckWritable(t *testing.T, root string) {
	put(t, storage.Join(root, "folder", "a"), "a")
	must(t, storage.CheckWritable(t.Context(), storage.Join(root, "folder", "a")))
	must(t, storage.CheckWritable(t.Context(), storage.Join(root, "new", "deep", "a")))
	for _, name := range []string{"/folder", "/other/"} {
		if err := storage.CheckWritable(t.Context(), root+name); !errors.Is(err, storage.ErrFolder) {
			t.Errorf("%s: got %v, want ErrFolder", name, err)
		}
	}
	wantOnly(t, root, "folder/a")
}

func TestRefusedPaths(t *testing.T) {
	storagetest.Start(t)
	for path, want := range map[string]string{
		"s3://bucket/a":  "s3:// is not supported",
		"":               "empty",
		"gs://":          "name one bucket",
		"gs://b*/a":      "name one bucket",
		"gs://missing/a": "bucket doesn't exist",
	} {
		_, err := storage.Match(t.Context(), path)
		for _, err := range []error{err, storage.CheckWritable(t.Context(), path), storage.RemoveAll(t.Context(), path)} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", path, err, want)
			}
		}
	}
}

func TestPaths(t *testing.T) {
	if got := storage.Join("gs://b/", "x", "y"); got != "gs://b/x/y" || storage.Abs(got) != got {
		t.Errorf("Join gives %q and Abs %q", got, storage.Abs(got))
	}
	if dir, base := storage.Split("gs://b/x"); dir != "gs://b" || base != "x" {
		t.Errorf("Split gives %q, %q", dir, base)
	}
	for _, test := range []struct {
		dir, path string
		want      bool
	}{
		{"a", "a", true}, {"a/", "./a/b/c", true}, {".", "a", true}, {"/", "a", true},
		{"a", "ab", false}, {"a", "a/../b", false}, {"a/b", "a", false},
		{"gs://b", "gs://b/x", true}, {"gs://b/x", "gs://b/xy", false}, {"/", "gs://b/x", false},
	} {
		if got := storage.Contains(test.dir, test.path); got != test.want {
			t.Errorf("Contains(%q, %q) = %v", test.dir, test.path, got)
		}
	}
}

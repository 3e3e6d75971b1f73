//go:build unix

package storage_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"example.com/simjoin/pipelines/storage"
)

func TestMatchFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "data[1]/a", "a")
	put(t, "other/b", "b")
	must(t, os.Symlink("../other", "data[1]/folder"))
	must(t, os.Symlink("../other/b", "data[1]/file"))
	must(t, os.Symlink("../data[1]", "other/loop"))
	must(t, syscall.Mkfifo("data[1]/pipe", 0o600))
	for _, pattern := range []string{"data[1]", "./data[1]/*"} {
		listing, err := storage.Match(t.Context(), pattern)
		must(t, err)
		if got := filesBelow("data[1]", listing); got != "a file folder/b" || below("data[1]", listing.Hidden...) != "pipe" {
			t.Errorf("%q matches %q and leaves out %q", pattern, got, listing.Hidden)
		}
	}
	if _, err := storage.Match(t.Context(), "data[1]/pipe"); !errors.Is(err, storage.ErrStream) {
		t.Errorf("a pipe: got %v", err)
	}
	if !storage.Contains("other", "data[1]/folder/new/file") {
		t.Error("Contains does not follow links")
	}
	must(t, os.Symlink("nowhere", "other/broken"))
	if _, err := storage.Match(t.Context(), "other"); err == nil || !strings.Contains(err.Error(), "other/broken") {
		t.Errorf("a broken link: got %v", err)
	}
}

func TestAChangeDuringARead(t *testing.T) {
	file := put(t, t.TempDir()+"/a", "first")
	r, err := storage.OpenRange(t.Context(), file, 0, -1)
	must(t, err)
	must(t, os.Truncate(file.Path, 2))
	if _, err := io.ReadAll(r); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
	must(t, r.Close())
}

func TestWriteKeepsModesAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("real/file", "link"))
	put(t, "link", "first")
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		must(t, os.Chmod("real/file", mode))
		put(t, "link", mode.String())
		wantContents(t, "real/file", mode.String())
		info, err := os.Stat("real/file")
		must(t, err)
		if info.Mode() != mode {
			t.Errorf("mode %v became %v", mode, info.Mode())
		}
	}
	must(t, os.Chmod("real/file", 0o444))
	must(t, os.Symlink("loop", "loop"))
	for path, want := range map[string]error{"link": fs.ErrPermission, "link/below": syscall.ENOTDIR, "loop": syscall.ELOOP} {
		if err := storage.CheckWritable(t.Context(), path); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
}

func TestWriteIntoAPipe(t *testing.T) {
	path := t.TempDir() + "/pipe"
	must(t, syscall.Mkfifo(path, 0o600))
	must(t, storage.CheckWritable(t.Context(), path))
	written := make(chan error)
	go func() { written <- storage.Write(t.Context(), path, writing([]byte("text"))) }()
	got, err := os.ReadFile(path)
	must(t, errors.Join(err, <-written))
	if string(got) != "text" || !storage.IsStream(path) {
		t.Errorf("read %q; still a pipe: %v", got, storage.IsStream(path))
	}
}

func TestWriteAppendsToAnOpenDescriptor(t *testing.T) {
	path := put(t, t.TempDir()+"/log", "old ").Path
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	must(t, storage.Write(t.Context(), fmt.Sprint("/dev/fd/", log.Fd()), writing([]byte("new"))))
	must(t, log.Close())
	wantContents(t, path, "old new")
}

func TestWaitingForAPipesReaderCanBeInterrupted(t *testing.T) {
	path := t.TempDir() + "/pipe"
	must(t, syscall.Mkfifo(path, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := storage.Write(ctx, path, writing([]byte("text"))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

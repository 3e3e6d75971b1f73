package storage_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

func TestPassingFaultsAreRetried(t *testing.T) {
	server := storagetest.Start(t)
	for _, size := range []int{5000, largeSize} {
		contents, before := noise(size), server.Failed()
		server.FailUploads("data", 2)
		server.FailReads("data", 2)
		server.CutReads("data", 3, 1000)
		got, err := readRange(t.Context(), put(t, server.URL("data"), string(contents)), 7, -1)
		must(t, err)
		if met := server.Failed() - before; !bytes.Equal(got, contents[7:]) || met != 7 {
			t.Errorf("read %d bytes of %d, after %d faults of 7", len(got), size-7, met)
		}
	}
}

func TestLastingFaultsEndInAnError(t *testing.T) {
	for name, attempt := range map[string]func(*testing.T, storage.File) error{
		"read": func(t *testing.T, f storage.File) error {
			_, err := readRange(t.Context(), f, 0, -1)
			return err
		},
		"small upload": func(t *testing.T, f storage.File) error {
			return storage.Write(t.Context(), f.Path, writing([]byte("new")))
		},
		"large upload": func(t *testing.T, f storage.File) error {
			return storage.Write(t.Context(), f.Path, writing(make([]byte, largeSize)))
		},
		"compose": func(t *testing.T, f storage.File) error {
			return storage.Concat(t.Context(), f.Path, []string{f.Path, f.Path})
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := storagetest.Start(t)
			file := put(t, server.URL("data"), "old")
			server.FailReads("data", storagetest.Always)
			server.FailUploads("data", storagetest.Always)
			if err := attempt(t, file); err == nil || !strings.Contains(err.Error(), file.Path) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %q, want one line that names the object", err)
			}
			if tries := server.Failed(); tries < 2 || tries > storage.MaxAttempts+1 {
				t.Errorf("tried %d times", tries)
			}
			server.Heal()
			wantContents(t, file.Path, "old")
		})
	}
}

func TestAReadThatNeverAdvancesEnds(t *testing.T) {
	server := storagetest.Start(t)
	file := put(t, server.URL("data"), "contents")
	storage.SetStallLimit(t, 100*time.Millisecond)
	server.CutReads("data", storagetest.Always, 0)
	if _, err := readRange(t.Context(), file, 0, -1); err == nil || !strings.Contains(err.Error(), "stopped sending") {
		t.Errorf("got %v", err)
	}
}

func TestWholeBucket(t *testing.T) {
	server := storagetest.Start(t)
	server.Put("folder/", nil) // As the web console marks a folder.
	server.Put("folder/a", []byte("a"))
	server.Put("b", []byte("b"))
	for pattern, want := range map[string]string{"": "b folder/a", "/": "b folder/a", "/f*": "folder/a"} {
		listing, err := storage.Match(t.Context(), server.URL("")+pattern)
		must(t, err)
		if got := filesBelow(server.URL(""), listing); got != want {
			t.Errorf("%q matches %q, want %q", pattern, got, want)
		}
	}
	if err := storage.RemoveAll(t.Context(), server.URL("")); err == nil || len(server.Names(t)) != 3 {
		t.Errorf("removing the bucket gave %v and left %q", err, server.Names(t))
	}
}

package storage_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

func openExclusive(t *testing.T, path string) *storage.Exclusive {
	t.Helper()
	e, err := storage.OpenExclusive(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	return e
}

func replace(t *testing.T, e *storage.Exclusive, contents string, want error) {
	t.Helper()
	if err := e.Replace(t.Context(), []byte(contents)); !errors.Is(err, want) {
		t.Fatalf("replacing it with %q gave %v, want %v", contents, err, want)
	}
}

func TestALocalExclusiveFileHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "manifest")
	first := openExclusive(t, path)
	if _, err := storage.OpenExclusive(t.Context(), path); !errors.Is(err, storage.ErrContended) || first.Contents != nil {
		t.Fatalf("a rival got %v, and the holder read %q", err, first.Contents)
	}
	replace(t, first, "one", nil)
	replace(t, first, "two", nil)
	first.Close()

	second := openExclusive(t, path)
	if string(second.Contents) != "two" {
		t.Errorf("the next holder read %q", second.Contents)
	}
	if err := os.WriteFile(path, []byte("from a machine that does not see the lock"), 0o666); err != nil {
		t.Fatal(err)
	}
	replace(t, second, "three", storage.ErrContended)
}

func TestAnExclusiveObjectIsReplacedByOneRival(t *testing.T) {
	server := storagetest.Start(t)
	for _, round := range []string{"created", "replaced"} {
		winner, loser := openExclusive(t, server.URL("manifest")), openExclusive(t, server.URL("manifest"))
		replace(t, winner, "claimed and "+round, nil)
		replace(t, winner, round, nil)
		replace(t, loser, "lost", storage.ErrContended)
		if stored, _ := server.Get("manifest"); string(stored) != round || winner.Superseded(t.Context()) || !loser.Superseded(t.Context()) {
			t.Errorf("once %s, the object is %q", round, stored)
		}
	}
}

func TestALostAnswerIsNotTakenForARival(t *testing.T) {
	server := storagetest.Start(t)
	e := openExclusive(t, server.URL("manifest"))
	uploads := 0
	server.Intercept(func(r *http.Request) storagetest.Treatment {
		if strings.HasPrefix(r.URL.Path, "/upload/") {
			if uploads++; uploads == 1 {
				return storagetest.LoseAnswer
			}
		}
		return storagetest.Serve
	})
	replace(t, e, "one", nil)
	replace(t, e, "two", nil)
	if uploads != 3 {
		t.Errorf("there were %d uploads, want one of them repeated", uploads)
	}
}

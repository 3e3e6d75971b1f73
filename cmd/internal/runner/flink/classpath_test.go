//go:build unix

package flink

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAlteredJarIsRefusedAndNotCached(t *testing.T) {
	tools, cache := t.TempDir(), t.TempDir()
	maven := "#!/bin/sh\nmkdir lib && echo altered > lib/" + pinnedJars()[0].file() + "\n"
	if err := os.WriteFile(filepath.Join(tools, "mvn"), []byte(maven), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))

	err := install(t.Context(), filepath.Join(cache, "flink"), io.Discard)
	if err == nil || !strings.Contains(err.Error(), "not the pinned "+pinnedJars()[0].sha256) {
		t.Errorf("got %v", err)
	}
	if left, err := os.ReadDir(cache); err != nil || len(left) > 0 {
		t.Errorf("the cache has %v, %v", left, err)
	}
}

// Package integration tests the built commands: on public data, on Cloud Storage and on Flink.
package integration

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// scratch holds what several tests share.
var scratch string

func TestMain(m *testing.M) {
	// A gs:// URL fails here, unless a test starts the emulator. Otherwise it would send a command looking for credentials.
	err := errors.Join(
		os.Setenv("STORAGE_EMULATOR_HOST", "127.0.0.1:1"),
		os.Setenv("GCE_METADATA_HOST", "127.0.0.1:1"),
		os.Setenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN", "googleapis.com"),
	)
	if err != nil {
		panic(err)
	}
	if scratch, err = os.MkdirTemp("", "simjoin-integration-"); err != nil {
		panic(err)
	}
	status := m.Run()
	if err := os.RemoveAll(scratch); err != nil {
		panic(err)
	}
	os.Exit(status)
}

var made sync.Map

// once makes the named thing in the scratch folder the first time that it is asked for, and returns its path.
func once(t *testing.T, name string, create func(path string) *exec.Cmd) string {
	t.Helper()
	path := filepath.Join(scratch, name)
	run, _ := made.LoadOrStore(name, sync.OnceValue(func() error {
		if output, err := create(path).CombinedOutput(); err != nil {
			return errors.Join(fmt.Errorf("making %s: %w", name, err), errors.New(string(output)))
		}
		return nil
	}))
	if err := run.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return path
}

// commands are the programs that users install.
var commands = []string{"dedup", "editdist", "hamming", "jaccard", "joinable", "passages"}

// binary returns the path of a command. It is stripped as a release is, so Beam cannot find an unregistered function in it.
func binary(t *testing.T, name string) string {
	t.Helper()
	check(t, listSources())
	return once(t, name, func(path string) *exec.Cmd {
		return exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "../cmd/"+name)
	})
}

// listSources shows `go test` that the commands' sources are inputs, so that it reuses no result from before they changed.
var listSources = sync.OnceValue(func() (err error) {
	for _, floor := range []string{"cmd", "pipelines", "transforms", "algorithms", "internal"} {
		err = errors.Join(err, filepath.WalkDir("../"+floor, func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	return err
})

// pathFor builds the commands that a script mentions, and returns a setting of PATH that has them.
func pathFor(t *testing.T, script string) string {
	t.Helper()
	for _, name := range commands {
		if strings.Contains(script, name) {
			binary(t, name)
		}
	}
	return "PATH=" + scratch + string(os.PathListSeparator) + os.Getenv("PATH")
}

// dataFile returns the path of a public data set below $SIMJOIN_DATA, and skips the test if that is not set.
func dataFile(t *testing.T, name string) string {
	t.Helper()
	root := os.Getenv("SIMJOIN_DATA")
	if root == "" {
		t.Skip("SIMJOIN_DATA does not name the folder of public data")
	}
	return filepath.Join(root, name)
}

// dataFolder unpacks the archive name+".tar.gz" of the public data, and returns the folder that it holds.
func dataFolder(t *testing.T, name string) string {
	t.Helper()
	archive := dataFile(t, name+".tar.gz")
	return once(t, filepath.Base(name), func(string) *exec.Cmd { return exec.Command("tar", "-xzf", archive, "-C", scratch) })
}

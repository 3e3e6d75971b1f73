// Package integration tests the built commands: on public data, on Cloud Storage and on Flink.
package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// scratch holds what several tests share.
var scratch string

func TestMain(m *testing.M) {
	var err error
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

// binary returns the path of a command, built as a user would build it.
func binary(t *testing.T, name string) string {
	t.Helper()
	return once(t, name, func(path string) *exec.Cmd { return exec.Command("go", "build", "-o", path, "../cmd/"+name) })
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

package integration

import (
	"context"
	"encoding/csv"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readOrFail(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	check(t, err)
	return rows
}

// filesBelow returns the contents of the files below a folder, hidden ones too.
func filesBelow(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	files, folder := map[string][]byte{}, os.DirFS(dir)
	check(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(folder, path)
		}
		return err
	}))
	return files
}

// boundedCommand returns a command that is killed if it hangs or outlives the test.
func boundedCommand(t *testing.T, program string, args ...string) *exec.Cmd {
	ctx, stop := context.WithTimeout(t.Context(), 8*time.Minute)
	t.Cleanup(stop)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	return cmd
}

// succeed runs cmd and returns its standard output and error.
func succeed(t *testing.T, cmd *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &messages
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &messages)
	}
	return out.String(), messages.String()
}

// stdoutOf runs one of the commands, which must succeed.
func stdoutOf(t *testing.T, name string, args ...string) string {
	t.Helper()
	stdout, _ := succeed(t, boundedCommand(t, binary(t, name), args...))
	return stdout
}

// failInOneLine runs cmd and holds it to that exit status, and to one line that mentions cause.
func failInOneLine(t *testing.T, cmd *exec.Cmd, status int, cause string) string {
	t.Helper()
	var output strings.Builder
	if cmd.Stderr = &output; cmd.Stdout == nil {
		cmd.Stdout = &output
	}
	_ = cmd.Run() // its status is checked next
	if line := output.String(); cmd.ProcessState.ExitCode() != status || strings.Count(line, "\n") != 1 || !strings.Contains(line, cause) {
		t.Errorf("%v: want status %d and one line with %q, got status %d and\n%.600s", cmd, status, cause, cmd.ProcessState.ExitCode(), line)
	}
	return output.String()
}

// background starts a bounded command, and returns a function that waits for it.
func background(t *testing.T, cmd *exec.Cmd) (wait func() error) {
	t.Helper()
	check(t, cmd.Start())
	wait = sync.OnceValue(cmd.Wait)
	t.Cleanup(func() { _ = wait() }) // The end of the test has killed it.
	return wait
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

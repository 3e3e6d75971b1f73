//go:build unix

package integration

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
)

// waysToRun has a command line for each way in which users run the commands. $in is the input, and $out the result.
var waysToRun = map[string]job{
	"hamming":         {hashFile, "hamming --distance 3 --input $in --output $out"},
	"editdist":        {nameFile, "editdist --column name --distance 2 --input $in --output $out"},
	"jaccard":         {textFile, "jaccard --threshold 0.7 --input $in --output $out"},
	"passages":        {textFile, "passages --input $in --output $out"},
	"joinable search": {tableFile, "joinable search --index lake.idx --query $in --output $out"},
	"joinable index":  {tableFile, "joinable index --input $in --index $out"},
	"dedup":           {textFile, "dedup --input $in --output $out"},
	"dedup state":     {textFile, "dedup --state state --input $in --output $out"},
}

// A day is a folder in which a job has succeeded on other input, and is about to meet trouble.
type day struct {
	trial
	// in and out are the next run's $in and $out.
	in, out string
}

// onEachCommand runs a test for each way to run the commands.
func onEachCommand(t *testing.T, test func(t *testing.T, d day)) {
	for name, j := range waysToRun {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := day{j.prepare(t), "earlier-" + j.input.name, "result.csv"}
			if !d.writesTable() {
				d.out = "result"
			}
			check(t, os.Mkdir(d.path("tmp"), 0o750))
			d.put(d.in, bytes.Join(bytes.SplitAfter(j.input.contents(), []byte("\n"))[:100], nil))
			if name == "joinable search" {
				check(t, os.Rename(buildIndex(t, d.path(d.in)), d.path("lake.idx")))
			}
			succeed(t, d.next())
			if d.in = j.input.name; d.hasState() {
				d.out = "later" // the same --output would mean a retry
			}
			test(t, d)
		})
	}
}

func (d day) writesTable() bool {
	return d.command() != "dedup" && !strings.Contains(d.line, "--index $out")
}

func (d day) hasState() bool { return strings.Contains(d.line, "--state") }

func (d day) path(name string) string { return filepath.Join(d.dir, name) }

func (d day) put(name string, contents []byte) {
	check(d.t, os.WriteFile(d.path(name), contents, 0o600))
}

func (d day) next(flags ...string) *exec.Cmd {
	cmd := boundedCommand(d.t, binary(d.t, d.command()), append(d.args(d.in, d.out), flags...)...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), "TMPDIR="+d.path("tmp"))
	return cmd
}

// after makes a shell run a command of its own, such as ulimit, before it becomes cmd.
func after(command string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", command + ` && exec "$0" "$@"`}, cmd.Args...)
	return cmd
}

// everything returns the day's files and, as entries without contents, its folders.
func (d day) everything() map[string]string {
	all := map[string]string{}
	check(d.t, filepath.WalkDir(d.dir, func(path string, entry fs.DirEntry, err error) error {
		if all[path[len(d.dir):]] = ""; err == nil && entry.Type().IsRegular() {
			all[path[len(d.dir):]] = string(readOrFail(d.t, path))
		}
		return err
	}))
	return all
}

func (d day) checkUnchanged(before map[string]string) {
	d.t.Helper()
	if diff := cmp.Diff(before, d.everything()); diff != "" {
		d.t.Fatalf("the run changed files or left some behind:\n%.1000s", diff)
	}
}

// failHarmlessly holds cmd to fail in one line, and to leave the input, the earlier result and nothing else.
func (d day) failHarmlessly(cmd *exec.Cmd, status int, cause string) {
	d.t.Helper()
	before := d.everything()
	failInOneLine(d.t, cmd, status, cause)
	d.checkUnchanged(before)
}

func TestBadDayClosedPipe(t *testing.T) {
	onEachCommand(t, func(t *testing.T, d day) {
		reader, closed, err := os.Pipe()
		check(t, err)
		defer func() { check(t, closed.Close()) }()
		check(t, reader.Close())
		if d.writesTable() {
			d.out = "-"
			cmd := d.next()
			cmd.Stdout = closed
			d.failHarmlessly(cmd, 1, "the output was closed")
			return
		}
		cmd := d.next()
		cmd.Stdout, cmd.Stderr = closed, closed
		check(t, cmd.Run()) // only the summary is lost
	})
}

func TestBadDayFullDisk(t *testing.T) {
	onEachCommand(t, func(_ *testing.T, d day) {
		const noRoom = "ulimit -f 0"
		d.failHarmlessly(after(noRoom, d.next()), 1, "file too large")
		if !d.writesTable() {
			return
		}
		d.out = "-"
		if d.command() != "joinable" { // a search stages nothing
			d.failHarmlessly(after(noRoom, d.next()), 1, d.path("tmp"))
		}
		if _, err := os.Stat("/dev/full"); err == nil {
			d.failHarmlessly(after("exec >/dev/full", d.next()), 1, "no space left on device")
		}
	})
}

// As the room grows, the run fails at later and later writes.
func TestBadDayDiskFillsLate(t *testing.T) {
	onEachCommand(t, func(t *testing.T, d day) {
		if d.hasState() {
			t.Skip("the tests of a fault at every write cover it")
		}
		before := d.everything()
		for blocks := 1; ; blocks *= 2 {
			output, err := after(fmt.Sprint("ulimit -f ", blocks), d.next()).CombinedOutput()
			if err == nil {
				break
			}
			if !bytes.HasSuffix(output, []byte("file too large\n")) || bytes.Count(output, []byte("\n")) != 1 {
				t.Fatalf("with files of %d blocks: %v\n%.600s", blocks, err, output)
			}
			d.checkUnchanged(before)
		}
	})
}

func TestBadDayUnwritableOutput(t *testing.T) {
	onEachCommand(t, func(t *testing.T, d day) {
		d.failHarmlessly(d.next("--stats", d.in+"/stats.json"), 1, "not a directory")
		d.put("file", nil)
		d.out = "file/" + d.out
		d.failHarmlessly(d.next(), 1, d.out)
		if os.Getuid() != 0 { // root may write anywhere
			check(t, os.Mkdir(d.path("locked"), 0o500))
			d.out = "locked/" + filepath.Base(d.out)
			d.failHarmlessly(d.next(), 1, "permission denied")
		}
	})
}

func TestBadDayOutputIsTheInput(t *testing.T) {
	onEachCommand(t, func(t *testing.T, d day) {
		d.failHarmlessly(d.next("--stats", d.in), 2, "--stats")
		link := "link" + filepath.Ext(d.in)
		check(t, os.Symlink(d.in, d.path(link)))
		for _, d.out = range []string{d.in, link} {
			if d.writesTable() {
				d.failHarmlessly(d.next(), 2, "would replace")
			} else {
				d.failHarmlessly(d.next(), 1, "folder")
			}
		}
	})
}

func TestBadDayTruncatedInput(t *testing.T) {
	onEachCommand(t, func(t *testing.T, d day) {
		var gz, zst, columns bytes.Buffer
		for _, w := range []io.WriteCloser{gzip.NewWriter(&gz), must(zstd.NewWriter(&zst))} {
			must(w.Write(d.input.contents()))
			check(t, w.Close())
		}
		check(t, parquet.Write(&columns, []struct{ Text string }{{string(d.input.contents())}}))
		for name, whole := range map[string][]byte{d.in + ".gz": gz.Bytes(), d.in + ".zst": zst.Bytes(), "in.parquet": columns.Bytes()} {
			for _, length := range []int{5, len(whole) / 2, len(whole) - 1} {
				d.in = name
				d.put(name, whole[:length])
				d.failHarmlessly(d.next(), 1, name)
			}
		}
	})
}

func TestBadDayPastALimit(t *testing.T) {
	onEachCommand(t, func(_ *testing.T, d day) {
		d.failHarmlessly(d.next("--max_record_bytes", "4"), 1, "--max_record_bytes")
		if d.command() != "joinable" {
			d.failHarmlessly(d.next("--max_memory", "1kB"), 1, "--max_memory")
		}
		switch d.command() {
		case "hamming", "editdist", "jaccard":
			d.failHarmlessly(d.next("--max_pairs", "10"), 1, "--max_pairs")
		case "dedup":
			d.failHarmlessly(d.next("--max_component_bytes", "10"), 1, "--max_component_bytes")
		}
	})
}

// SIGTERM comes later and later, until a run finishes. The next test sends Ctrl-C, which is handled alike.
func TestBadDayInterrupted(t *testing.T) {
	onEachCommand(t, func(t *testing.T, d day) {
		before := d.everything()
		for delay := time.Millisecond; ; delay = delay*5/4 + time.Millisecond {
			var messages strings.Builder
			cmd := d.next()
			cmd.Stderr = &messages
			wait := background(t, cmd)
			time.Sleep(delay)
			check(t, cmd.Process.Signal(syscall.SIGTERM))
			if wait() == nil {
				break
			}
			beforeAnyWork := cmd.ProcessState.Sys().(syscall.WaitStatus).Signaled() && messages.Len() == 0
			if !beforeAnyWork {
				checkInterrupted(t, cmd, messages.String())
			}
			d.checkUnchanged(before)
		}
		for path := range d.everything() {
			if strings.Contains(path, "/.") {
				t.Errorf("%s was left behind", path)
			}
		}
	})
}

func TestBadDayInterruptedWhileWaitingForInput(t *testing.T) {
	onEachCommand(t, func(t *testing.T, d day) {
		if d.hasState() || strings.Contains(d.line, "--index $out") {
			t.Skip("it takes only files")
		}
		before := d.everything()
		var messages strings.Builder
		d.in = "-"
		cmd := d.next()
		stdin := must(cmd.StdinPipe())
		cmd.Stderr = &messages
		wait := background(t, cmd)
		must(stdin.Write(slices.Repeat([]byte("0\n"), 1<<17))) // more than a pipe holds, so the command is reading
		check(t, cmd.Process.Signal(os.Interrupt))
		_ = wait() // its status is checked next
		checkInterrupted(t, cmd, messages.String())
		d.checkUnchanged(before)
	})
}

func TestBadDayHangupUnderNohup(t *testing.T) {
	cmd := after("trap '' HUP", boundedCommand(t, binary(t, "hamming"), "--input", "-", "--distance", "1"))
	stdin := must(cmd.StdinPipe())
	wait := background(t, cmd)
	must(stdin.Write(nearHashes(1 << 14))) // more than a pipe holds, so the command is reading
	check(t, cmd.Process.Signal(syscall.SIGHUP))
	check(t, stdin.Close())
	check(t, wait())
}

func checkInterrupted(t *testing.T, cmd *exec.Cmd, messages string) {
	t.Helper()
	if cmd.ProcessState.ExitCode() != 1 || strings.Count(messages, "\n") != 1 || !strings.HasSuffix(messages, ": interrupted\n") {
		t.Errorf("%v ends with %v and\n%.600s", cmd, cmd.ProcessState, messages)
	}
}

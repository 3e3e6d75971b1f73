//go:build linux

package integration

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// flinkHome returns the folder of a Flink distribution, and skips the test if none is named.
func flinkHome(t *testing.T) string {
	t.Helper()
	home := os.Getenv("SIMJOIN_FLINK")
	if home == "" {
		t.Skip("SIMJOIN_FLINK does not name a Flink distribution; .ci/flink installs one")
	}
	return home
}

// startJobServer returns the endpoint of a job server that lasts as long as the test.
func startJobServer(t *testing.T) string {
	t.Helper()
	flinkHome(t)
	program := once(t, "jobserver", func(path string) *exec.Cmd {
		return exec.Command("go", "build", "-o", path, "../cmd/internal/runner/jobserver")
	})
	cmd := boundedCommand(t, program, "--parallelism=2")
	cmd.Env, cmd.Stderr = append(os.Environ(), "TMPDIR="+t.TempDir()), t.Output()
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	background(t, cmd)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("the job server printed no endpoint: %v", err)
	}
	return strings.TrimSpace(line)
}

func TestFlinkGivesTheDirectResult(t *testing.T) {
	endpoint := startJobServer(t)
	shared := []string{"--runner=flink", "--endpoint=" + endpoint}
	for _, j := range jobs {
		t.Run(j.line, func(t *testing.T) {
			// With --endpoint, workers are processes of their own, which see only what is serialised.
			r := j.prepare(t)
			succeed(t, r.cmd("flink", shared...))
			r.checkAgainstDirect(r.results("flink"))
		})
	}

	t.Run("a bad record", func(t *testing.T) {
		// It lies beyond what the driver samples, so a worker finds it.
		lines := nearHashes(500_000)
		copy(lines[17*333_333:], "not a hash")
		r := job{inputFile{"hashes.txt", func() []byte { return lines }}, "hamming --distance 3"}.prepare(t)
		want := failInOneLine(t, r.cmd("direct"), 1, "hashes.txt:333334")
		if got := failInOneLine(t, r.cmd("flink", shared...), 1, "hashes.txt:333334"); got != want {
			t.Errorf("Flink says %q, and the direct runner %q", got, want)
		}
		if left := r.results("flink"); len(left) > 0 {
			t.Errorf("%d files were left behind", len(left))
		}
	})
}

// embedded returns a command that runs its own Flink, and the folder of its temporary files.
func embedded(r trial, flags ...string) (cmd *exec.Cmd, temp string) {
	flinkHome(r.t)
	cmd, temp = r.cmd("flink", append(flags, "--runner=flink")...), r.t.TempDir()
	cmd.Env = append(os.Environ(), "TMPDIR="+temp)
	return cmd, temp
}

func checkEmpty(t *testing.T, folder string) {
	t.Helper()
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left behind in %s: %v %v", folder, left, err)
	}
}

// With Beam's own classes, a task that emits this much hangs.
func TestFlinkEmbeddedShufflesMoreThanItsMemory(t *testing.T) {
	flinkHome(t)
	r := job{inputFile{"hashes.txt", func() []byte { return nearHashes(12_000_000) }}, "hamming --distance 3 --algorithm pieces"}.prepare(t)
	cmd, temp := embedded(r, "--parallelism=1", "--flink_memory=1GiB")
	_, stderr := succeed(t, cmd)
	if regexp.MustCompile(`INFO|WARN|Exception`).MatchString(stderr) {
		t.Errorf("a log reached standard error:\n%s", stderr)
	}
	checkEmpty(t, temp)
	r.checkAgainstDirect(r.results("flink"))
}

// slowJob keeps a reducer busy for minutes.
var slowJob = job{inputFile{"hashes.txt", func() []byte { return nearHashes(3_000_000) }}, "hamming --distance 3 --algorithm naive"}

func TestFlinkEmbeddedStopsWithItsCommand(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			flinkHome(t)
			r := slowJob.prepare(t)
			cmd, temp := embedded(r)
			var stderr strings.Builder
			cmd.Stderr = &stderr
			wait := background(t, cmd)
			eventually(t, "a reducer starts", func() bool {
				return regexp.MustCompile(`GroupReduce.* to RUNNING`).Match(readGlob(filepath.Join(temp, "*.log")))
			})
			jvms := children(cmd.Process.Pid)
			if len(jvms) != 1 {
				t.Fatalf("want one JVM, got %v", jvms)
			}
			checkOnLoopback(t, cmd.Process.Pid, jvms[0])

			if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			err := wait()
			eventually(t, "the JVM ends", func() bool { return !alive(jvms[0]) })
			if _, ok := r.results("flink")["result.csv"]; ok || err == nil {
				t.Errorf("the job looks complete: %v", err)
			}
			if signal == syscall.SIGINT {
				if cmd.ProcessState.ExitCode() != 1 || stderr.String() != "hamming: interrupted\n" {
					t.Errorf("%v, after printing %q", err, &stderr)
				}
				checkEmpty(t, temp)
				checkEmpty(t, filepath.Join(r.dir, "flink"))
			}
		})
	}
}

func TestFlinkFailureNamesItsLog(t *testing.T) {
	cmd, temp := embedded(jobs[0].prepare(t), "--flink_job_server_jar="+t.TempDir())
	failInOneLine(t, cmd, 1, "Flink's log is "+temp)
	if log := readGlob(filepath.Join(temp, "*.log")); !bytes.Contains(log, []byte("org.apache.beam")) {
		t.Errorf("the log does not say what is missing:\n%s", log)
	}
}

func TestFlinkFromGivenJarsNeedsNoMaven(t *testing.T) {
	startJobServer(t) // It fills the cache.
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	folders, err := filepath.Glob(filepath.Join(cache, "simjoin", "flink-*", "lib"))
	if err != nil || len(folders) == 0 {
		t.Fatalf("no jars in %s: %v", cache, err)
	}
	r := jobs[0].prepare(t)
	cmd, _ := embedded(r, "--flink_job_server_jar="+folders[0])
	cmd.Env = append(cmd.Env, "PATH="+pathWith(t, "java", "javac"), "XDG_CACHE_HOME="+t.TempDir())
	succeed(t, cmd)
	r.checkAgainstDirect(r.results("flink"))
}

// pathWith returns a folder that has only these programs.
func pathWith(t *testing.T, programs ...string) string {
	t.Helper()
	folder := t.TempDir()
	for _, name := range programs {
		program, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(program, filepath.Join(folder, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestFlinkSaysWhatIsMissing(t *testing.T) {
	flinkHome(t)
	for cause, programs := range map[string][]string{"java is not on PATH": nil, "mvn is not on PATH": {"java", "javac"}} {
		cmd, temp := embedded(jobs[0].prepare(t))
		cmd.Env = append(cmd.Env, "PATH="+pathWith(t, programs...), "XDG_CACHE_HOME="+t.TempDir())
		failInOneLine(t, cmd, 1, cause)
		checkEmpty(t, temp)
	}
}

//go:build unix

package integration

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// coldBuild is long enough to compile every dependency.
const coldBuild = 15 * time.Minute

// clone returns a clone of the last commit, named simjoin, in a folder of its own.
func clone(t *testing.T) string {
	t.Helper()
	if os.Getenv("SIMJOIN_INSTALL") == "" {
		t.Skip("SIMJOIN_INSTALL is not set; this test needs git and the module proxy, and compiles for a minute or more")
	}
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "simjoin")
	succeed(t, boundedCommand(t, "git", "clone", "file://"+must(filepath.Abs("..")), dir))
	return dir
}

// shell runs a script that must succeed, and returns what it printed.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	printed := example{script: script + "\n"}.run(t, coldBuild, dir, "", env...)
	if t.Failed() {
		t.FailNow()
	}
	return printed
}

// checkInstalled holds each command in a folder to have the version, and to do a job with nothing else on PATH.
func checkInstalled(t *testing.T, bin, version string) {
	t.Helper()
	for _, j := range firstJobs() {
		program, r := filepath.Join(bin, j.command()), j.prepare(t)
		if got, _ := succeed(t, boundedCommand(t, program, "--version")); !strings.Contains(got, version) {
			t.Errorf("want version %s, got %s", version, got)
		}
		cmd := r.cmd("installed", "--runner=prism") // which finds each function by its name, as Flink's workers do
		cmd.Path, cmd.Args[0], cmd.Env = program, program, append(os.Environ(), "PATH="+bin)
		succeed(t, cmd)
		r.checkAgainstDirect(r.results("installed"))
	}
}

func TestInstallFromAReleaseArchive(t *testing.T) {
	source, downloads := clone(t), t.TempDir()
	const version = "v0.99.0"
	shell(t, source, "git tag "+version+"; .ci/release '"+downloads+"' "+runtime.GOOS+"/"+runtime.GOARCH)
	check(t, os.RemoveAll(source))

	name := strings.Join([]string{"simjoin", version, runtime.GOOS, runtime.GOARCH}, "-")
	shell(t, downloads, "shasum -a 256 -c SHA256SUMS; tar -xzf "+name+".tar.gz; cd "+name+"; ls README.md docs/install.md examples/hashes.txt")
	bin := filepath.Join(downloads, name, "bin")
	checkInstalled(t, bin, " "+version+" ")
	if runtime.GOOS != "linux" {
		return
	}
	for _, command := range commands {
		program := must(elf.Open(filepath.Join(bin, command)))
		if program.Section(".interp") != nil || program.Section(".dynamic") != nil {
			t.Errorf("%s is not static", command)
		}
		check(t, program.Close())
	}
}

func TestInstallFromAClone(t *testing.T) {
	source, bin := clone(t), t.TempDir()
	env := []string{"GOBIN=" + bin, "PATH=" + bin + ":" + os.Getenv("PATH"), "GOFLAGS=" + os.Getenv("GOFLAGS") + " -buildvcs=auto"}
	shell(t, source, "go install ./cmd/...", env...)
	// Go names a commit by its tag if it has one, and else by its hash.
	version := strings.Fields(shell(t, source, "git tag --list 'v*' --sort=-v:refname --points-at HEAD; git rev-parse --short=12 HEAD"))[0]
	for _, e := range examplesOn(t, "../README.md") {
		e.run(t, coldBuild, source, `go() { [ "$1" = test ] || command go "$@"; }`+"\n", env...) // go test would run this test again
	}
	check(t, os.RemoveAll(source))
	checkInstalled(t, bin, version)
}

func TestInstallAsALibrary(t *testing.T) {
	module := filepath.Join(filepath.Dir(clone(t)), "consumer")
	check(t, os.CopyFS(module, os.DirFS("testdata/consumer")))
	shell(t, module, "go mod init example.org/consumer")
	shell(t, module, examplesOn(t, "../docs/library.md")[0].script)

	cmd := boundedCommand(t, "go", "run", ".")
	cmd.Dir = module
	stdout, _ := succeed(t, cmd)
	for _, want := range []string{"editdist 0 2 1\n", "jaccard 1 3 1\n", "hamming 0 2 0\n"} {
		join, _, _ := strings.Cut(want, " ")
		got := slices.DeleteFunc(slices.Collect(strings.Lines(stdout)), func(line string) bool { return !strings.HasPrefix(line, join) })
		if !slices.Equal(got, []string{want}) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}

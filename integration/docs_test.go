//go:build unix

package integration

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/simjoin/pipelines/storage/storagetest"
)

// TestDocs runs each page's local commands in order, in a folder that holds a copy of examples/.
func TestDocs(t *testing.T) {
	storagetest.Start(t) // so that a gs:// URL on a page reaches neither Google nor the machine's credentials
	for _, page := range append(must(filepath.Glob("../docs/*.md")), "../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			check(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../examples")))
			for _, e := range examplesOn(t, page) {
				e.run(t, time.Minute, dir, withoutGo, pathFor(t, e.script))
			}
		})
	}
}

// withoutGo stands in for the go command, since `go test` would run this test again. The install tests use the real one.
const withoutGo = `go() {
	case "$1 $2" in
	"run ./cmd/"*) "${2#./cmd/}" "${@:3}" ;;
	"test ./..." | "install ./cmd/..." | "mod "*) ;;
	*) echo "go $1 cannot run in a copy of examples/: put it in a console block" >&2; return 1 ;;
	esac
}
`

// An example is a script on a page, and what the page says that it prints.
type example struct {
	script string
	// stdout is all of standard output, and terminal is both streams. Either is empty if the page does not show it.
	stdout, terminal string
}

var (
	fenced = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```\n(?:\n*```(csv|text)\n(.*?)^```$)?")
	// prompted matches a command of a transcript, with its continuation lines.
	prompted = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*\n)`)
	elapsed  = regexp.MustCompile(`[\d.]+ m?s\b`)
)

// examplesOn returns a page's sh blocks, each with the csv or text block that directly follows it, and its transcripts,
// which are console blocks with prompts. A console block without prompts is for what cannot run locally.
func examplesOn(t *testing.T, page string) (examples []example) {
	t.Helper()
	for _, match := range fenced.FindAllStringSubmatch(string(readOrFail(t, page)), -1) {
		kind, body, shown := match[1], match[2], map[string]string{match[3]: match[4]}
		if kind == "sh" {
			examples = append(examples, example{body, shown["csv"], shown["text"]})
			continue
		}
		var script string
		for _, command := range prompted.FindAllStringSubmatch(body, -1) {
			script += command[1]
		}
		if script != "" {
			examples = append(examples, example{script: script, terminal: prompted.ReplaceAllString(body, "")})
		}
	}
	return examples
}

// run runs the example after a prelude, holds it to what the page shows, and returns what it printed.
func (e example) run(t *testing.T, patience time.Duration, dir, prelude string, env ...string) string {
	t.Helper()
	if e.stdout == "" {
		prelude += "exec 2>&1\n"
	}
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	cmd := exec.CommandContext(ctx, "bash", "-e", "-c", prelude+e.script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a script that hangs is killed with all that it started
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var messages strings.Builder
	cmd.Stderr = &messages
	printed, err := cmd.Output()
	if shown := e.stdout + e.terminal; err != nil {
		t.Errorf("%sends with %v:\n%s%s", e.script, err, printed, &messages)
	} else if shown != "" && !isShownAs(string(printed), shown) {
		t.Errorf("%sprints\n%sand the page shows\n%s", e.script, printed, shown)
	}
	return string(printed)
}

// isShownAs compares output with a page's copy, in which a time stands for any time, and a line "..." for any lines.
func isShownAs(printed, shown string) bool {
	pattern := "^"
	for line := range strings.Lines(elapsed.ReplaceAllString(shown, "TIME")) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)*`
		} else {
			pattern += regexp.QuoteMeta(line)
		}
	}
	return regexp.MustCompile(pattern + "$").MatchString(elapsed.ReplaceAllString(printed, "TIME"))
}

func TestOutputIsComparedWithItsPage(t *testing.T) {
	const printed = "a,b\n1,2\n1 pair in 0.31 s\n"
	for shown, want := range map[string]bool{
		"a,b\n1,2\n1 pair in 0.02 s\n": true,
		"a,b\n...\n":                   true,
		"a,b\n1,2\n":                   false,
		"a,b\n1,3\n...\n":              false,
		"...\n2 pair in 0.31 s\n":      false,
	} {
		if isShownAs(printed, shown) != want {
			t.Errorf("%q: want %v", shown, want)
		}
	}
}

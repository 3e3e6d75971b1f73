package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	serveStopwatch()
	log.SetOutput(io.Discard)
	m.Run()
}

// shell is a tool that runs a script, in which $1 is the path of the answer.
func shell(name, script string) Tool {
	program := func() ([]string, error) { return []string{"sh", "-c", script, "sh"}, nil }
	return Tool{Name: name, Program: program, Args: []string{Output}}
}

// answering is a tool that writes the given rows to its last argument.
func answering(name, rows string) Tool {
	return shell(name, fmt.Sprintf(`for a; do :; done; printf '%%s\n' left,right,distance %s > "$a"`, rows))
}

// report runs one contest and returns its table.
func report(t *testing.T, w *Workspace, contest Contest, opts options) (string, error) {
	t.Helper()
	contest.Check = SamePairs(3)
	prepare := func(*Workspace) (Contest, error) { return contest, nil }
	register(Suite{Name: "test", Columns: []string{"Pairs"}, Cases: []Case{{Name: "tiny", Prepare: prepare}}})
	opts.cases, opts.peers, opts.runs = regexp.MustCompile(""), regexp.MustCompile(""), 2
	var out strings.Builder
	err := runSuites(t.Context(), &out, w, []string{"test"}, opts)
	return out.String(), err
}

func wantLines(t *testing.T, table string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(table) {
			t.Errorf("no line matches %q in:\n%s", pattern, table)
		}
	}
}

func TestAnswersAreCompared(t *testing.T) {
	for rows, same := range map[string]bool{
		"1,2,0 1,3,1":       true,
		"1,3,1 1,2,0":       true,
		"1,2,0":             false,
		"1,2,0 1,3,1 1,3,1": false,
		"1,2,1 1,3,0":       false,
		"2,1,0 1,3,1":       false,
	} {
		contest := Contest{Ours: answering("ours", "1,2,0 1,3,1"), Peers: []Tool{answering("peer", rows)}}
		table, err := report(t, &Workspace{dir: t.TempDir()}, contest, options{})
		if (err == nil) != same || strings.Contains(table, "answers differ") == same {
			t.Errorf("rows %s: error %v, table:\n%s", rows, err, table)
		}
	}
}

func TestSampledPeerIsScaledAndComparedOnItsSample(t *testing.T) {
	peer := shell("peer", `printf 'l,r,d\n1,11,2\n' > "$1"; echo '{"Wall": 1e6, "CPU": 1e6} {"CPU": 1e6}'`)
	peer.Every = 10
	contest := Contest{Ours: answering("ours", "1,2,0 1,11,2 11,12,1"), Peers: []Tool{peer}}
	table, err := report(t, &Workspace{dir: t.TempDir()}, contest, options{})
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, table, `ours .* 3 \|\n`, `peer \(extrapolated from 1 in 10\) \| 9000\d{3} \| 18000\d{3} .* 1 \|\n`)
}

func TestOursReusesPeersAndStillCompares(t *testing.T) {
	w := &Workspace{dir: t.TempDir()}
	contest := Contest{Ours: answering("ours", "1,2,0"), Peers: []Tool{answering("old", "1,2,0")}}
	if _, err := report(t, w, contest, options{}); err != nil {
		t.Fatal(err)
	}
	contest.Peers = []Tool{shell("old", "exit 1"), shell("new", "exit 1")}
	table, err := report(t, w, contest, options{oursOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, table, `old \(unpaired\)`, `new: skipped: not measured yet`)

	contest.Ours = answering("ours", "1,3,0")
	if _, err := report(t, w, contest, options{oursOnly: true}); err == nil {
		t.Error("an answer that differs from the cached one was accepted")
	}
}

func TestOnlyForcedVariantsMayFail(t *testing.T) {
	w := &Workspace{dir: t.TempDir()}
	ours, broken := answering("ours", "1,2,0"), shell("broken", "echo too large >&2; exit 1")
	contest := Contest{
		Ours:     ours,
		Variants: []Tool{ours.Forced("a"), broken.Forced("b"), shell("slow", "sleep 600").Forced("c")},
		Peers:    []Tool{{Name: "absent", Program: w.Given("absent")}},
	}
	table, err := report(t, w, contest, options{variants: true})
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, table, `broken, b: too large`, `slow, c: stopped after`, `best forced algorithm \(ours, a\)`, `needs -path absent=`)

	contest.Variants = []Tool{broken.Capped("avx2")}
	if _, err := report(t, w, contest, options{variants: true}); err == nil {
		t.Error("a variant that crashed was accepted")
	}
}

func TestPeakMemoryLeavesOutTheHarness(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 200e6)
	used, err := measure(t.Context(), Tool{}, []string{"true"}, filepath.Join(t.TempDir(), "answer"))
	runtime.KeepAlive(ballast)
	if err != nil || used.Memory < 1e5 || used.Memory > 100e6 {
		t.Errorf("got %+v, %v; want a few megabytes", used, err)
	}
}

func TestRatioIsPaired(t *testing.T) {
	ours := &result{runs: []usage{{Wall: 1}, {Wall: 2}, {Wall: 4}}}
	peer := &result{runs: []usage{{Wall: 10}, {Wall: 4}, {Wall: 40}}}
	paired := ratio(peer, ours)
	peer.unpaired = true
	if unpaired := ratio(peer, ours); paired != 10 || unpaired != 5 {
		t.Errorf("got %g paired and %g unpaired, want 10 and 5", paired, unpaired)
	}
}

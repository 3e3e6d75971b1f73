package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPublishShowsTheLatestFiguresOfEachTool(t *testing.T) {
	suite := Suite{Name: "test", Columns: []string{"Pairs"}, Cases: []Case{{Name: "first"}, {Name: "second"}}, Grid: true}
	registered := suites
	suites = map[string]Suite{suite.Name: suite}
	t.Cleanup(func() { suites = registered })

	w, docs := &Workspace{dir: t.TempDir()}, t.TempDir()
	page := filepath.Join(docs, "benchmarks.md")
	if err := os.WriteFile(page, []byte("Before\n<!-- test table -->\nstale\n<!-- end -->\nAfter\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := publish(w, docs); err == nil {
		t.Error("a suite that was never run was published")
	}

	ours := func(name string, wall float64) row {
		return row{Case: name, Tool: "ours", usage: usage{wall, 1, 5e6}, Ratio: 1, Rounds: 3, Cells: []string{"7"}}
	}
	other := func(name, tool string, ratio float64, rounds int, peer bool) row {
		return row{Case: name, Tool: tool, usage: usage{Wall: ratio}, Ratio: ratio, Rounds: rounds, Peer: peer, Forced: !peer}
	}
	for _, measured := range [][]row{
		{ours("second", 9), other("second", "slow", 50, 1, true)},
		{ours("second", 1), other("second", "<fast>", 0.5, 3, true), {Case: "second", Tool: "slow", Excuse: "skipped"}},
		{ours("first", 1), other("first", "a", 3, 3, false), other("first", "b", 2, 3, false)},
	} {
		if err := remember(w, suite, measured); err != nil {
			t.Fatal(err)
		}
	}
	if err := publish(w, docs); err != nil {
		t.Fatal(err)
	}

	const want = `Before
<!-- test table -->

| Case | Pairs | Wall s | CPU s | Peak MB | best forced algorithm | slow | <fast> |
|---|--:|--:|--:|--:|--:|--:|--:|
| first | 7 | 1.00 | 1.00 | 5 | 2.00 (2.00x) |  |  |
| second | 7 | 1.00 | 1.00 | 5 |  | 50.0 (50.0x)† | 0.500 (**0.500x**) |

<!-- end -->
After
`
	if got, err := os.ReadFile(page); err != nil || string(got) != want {
		t.Errorf("got %v and:\n%s", err, got)
	}
	svg, err := os.ReadFile(filepath.Join(docs, "benchmarks.svg"))
	var drawn struct {
		Text []string `xml:"text"`
	}
	if err == nil {
		err = xml.Unmarshal(svg, &drawn)
	}
	if labels := strings.Join(drawn.Text, "|"); err != nil || !strings.HasSuffix(labels, "1000x|test|second|0.500x <fast>") {
		t.Errorf("got %v and the labels %s", err, labels)
	}
}

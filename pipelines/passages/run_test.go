package passages_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	rule "example.com/simjoin/algorithms/passages"
	"example.com/simjoin/algorithms/passages/passagestest"
	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/passages"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

// write stores texts as JSON Lines, with their indexes as ids.
func write(t *testing.T, path string, texts []string) []string {
	t.Helper()
	if err := storage.Write(t.Context(), path, func(w io.Writer) (err error) {
		for i, text := range texts {
			err = errors.Join(err, json.NewEncoder(w).Encode(map[string]any{"id": i, "text": text}))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return []string{path}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := storage.ReadFile(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parse(t *testing.T, table string) (rows []passagestest.Row) {
	t.Helper()
	for _, line := range strings.Fields(table)[1:] {
		var r passagestest.Row
		if _, err := fmt.Sscanf(line, "%d,%d,%d,%d,%d,%d,%g,%d", &r.Left, &r.LeftStart, &r.LeftEnd, &r.Right, &r.RightStart, &r.RightEnd, new(float64), &r.Words); err != nil {
			t.Fatal(line, err)
		}
		rows = append(rows, r)
	}
	return rows
}

// A trial is a search of seeded documents.
type trial struct{ input, references []passagestest.Document }

var trialRule = rule.Rule{MinWords: 10, MaxSources: 6}

func newTrial(across bool) trial {
	documents := passagestest.Documents(rand.New(rand.NewPCG(5, 2)), 80)
	if across {
		return trial{documents[30:], documents[:30]}
	}
	return trial{input: documents}
}

func (c trial) options(t *testing.T, dir string) passages.Options {
	o := passages.Options{MinWords: trialRule.MinWords, MaxSources: trialRule.MaxSources, Output: dir + "/out.csv", Report: dir + "/report.html"}
	if o.Input.Paths = write(t, dir+"/in.jsonl", passagestest.Texts(c.input)); c.references != nil {
		o.Against.Paths, o.Clean = write(t, dir+"/references.jsonl", passagestest.Texts(c.references)), dir+"/clean"
	}
	return o
}

// check runs the job, holds it to brute force, and returns its table and its report.
func (c trial) check(t *testing.T, runner job.Runner, o passages.Options) string {
	t.Helper()
	summary, err := passages.Run(t.Context(), runner, o)
	if err != nil {
		t.Fatal(err)
	}
	rows := parse(t, read(t, o.Output))
	if err := passagestest.Check(trialRule, c.input, c.references, rows); err != nil {
		t.Error(err)
	}
	if !slices.Equal(rows, passagestest.Sort(slices.Clone(rows))) {
		t.Error("the rows are out of order")
	}
	if summary.Passages != int64(len(rows)) || summary.Read != int64(len(c.input)) || summary.Crowded == 0 {
		t.Errorf("%d rows, and the summary is %+v", len(rows), summary.Outcome)
	}
	if o.Clean != "" {
		var want []string
		for i, line := range slices.Collect(strings.Lines(read(t, o.Input.Paths[0]))) {
			if !slices.ContainsFunc(rows, func(r passagestest.Row) bool { return r.Left == i }) {
				want = append(want, line)
			}
		}
		if got := read(t, o.Clean+"/in.jsonl"); got != strings.Join(want, "") || *summary.Kept != int64(len(want)) || len(want) == 0 {
			t.Errorf("the clean copy has %d lines, and the summary says %d; want %d", strings.Count(got, "\n"), *summary.Kept, len(want))
		}
	}
	return read(t, o.Output) + read(t, o.Report)
}

func TestOneAnswerOnEveryRunnerAndStorage(t *testing.T) {
	storagetest.Start(t)
	for _, across := range []bool{false, true} {
		c := newTrial(across)
		want := c.check(t, beamtest.Direct, c.options(t, t.TempDir()))
		for runner, dir := range map[beamtest.Runner]string{beamtest.Prism: t.TempDir(), beamtest.Direct: fmt.Sprint("gs://", storagetest.Bucket, "/", across)} {
			o := c.options(t, dir)
			o.Input.SplitBytes, o.Against.SplitBytes, o.Filter = 8000, 5000, "modi1"
			if got := c.check(t, runner, o); got != want {
				t.Errorf("across %v: the results on %s in %s differ", across, runner, dir)
			}
		}
	}
}

// repeating runs each pipeline so many times, as a runner does that retries every bundle or is cancelled.
type repeating struct {
	beamtest.Runner
	times int
}

func (r repeating) Run(ctx context.Context, p *beam.Pipeline) (err error) {
	for range r.times {
		err = errors.Join(err, r.Runner.Run(ctx, p))
	}
	return err
}

func TestRetriesAndCancellation(t *testing.T) {
	c, dir := newTrial(true), t.TempDir()
	o := c.options(t, dir)
	want := c.check(t, repeating{beamtest.Prism, 2}, o)
	o.MinWords = 3
	if _, err := passages.Run(t.Context(), repeating{beamtest.Direct, 0}, o); err == nil || read(t, o.Output)+read(t, o.Report) != want {
		t.Errorf("a cancelled job gave the error %v, or changed the results", err)
	}
	if staged, _ := filepath.Glob(dir + "/.*"); len(staged) > 0 {
		t.Errorf("%v were left behind", staged)
	}
}

func TestReportStaysSmall(t *testing.T) {
	var long strings.Builder
	for i := range 200_000 {
		fmt.Fprint(&long, "w", i, " ")
	}
	texts := []string{long.String(), long.String()}
	for i := range 1500 {
		texts = append(texts, long.String()[900*i:][:150])
	}
	dir := t.TempDir()
	o := passages.Options{Stdout: &bytes.Buffer{}, Report: dir + "/report.html"}
	o.Input.Paths = write(t, dir+"/in.jsonl", texts)
	if _, err := passages.Run(t.Context(), beamtest.Direct, o); err != nil {
		t.Fatal(err)
	}
	page := read(t, o.Report)
	for _, want := range []string{"in 1,502 of 1,502 documents", "the 1,000 with the largest shares", "shows 500 of the 3,001 pairs", "characters not shown"} {
		if !strings.Contains(page, want) {
			t.Errorf("the report does not say %q", want)
		}
	}
	if len(page) > 3<<20 {
		t.Errorf("the report has %d bytes", len(page))
	}
}

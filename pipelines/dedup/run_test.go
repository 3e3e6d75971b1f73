package dedup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"example.com/simjoin/algorithms/dedup/deduptest"
	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/pipelines/dedup"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/storage/storagetest"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func write(t *testing.T, path, contents string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(contents), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

// readFolder returns every file but the summary, which holds a timing.
func readFolder(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	if err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != "summary.json" {
			files[name] = string(must(os.ReadFile(filepath.Join(dir, name)))(t))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

func options(output string, paths ...string) (o dedup.Options) {
	o.Input.Paths, o.Output = paths, output
	return o
}

// corpus returns texts that are windows on a few long ones, so that they make chains, and those texts as JSON Lines.
func corpus(n int) (texts, lines []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		var words []string
		for first := 100*random.IntN(n/8) + random.IntN(12); len(words) < 40; {
			words = append(words, fmt.Sprint("w", first+len(words)))
		}
		texts = append(texts, strings.Join(words, " "))
		lines = append(lines, fmt.Sprintf("{\"id\": \"d%d\", \"text\": %q}\n", i, texts[i]))
	}
	return texts, lines
}

func TestTheResultIsThatOfBruteForceHoweverTheInputIsCut(t *testing.T) {
	texts, lines := corpus(600)
	var sets [][]uint64
	var kept []int
	var wantKept, wantRemoved []string
	for i, text := range texts {
		sets = append(sets, deduptest.Set(text))
		if at := slices.IndexFunc(kept, func(k int) bool {
			shared, union := deduptest.Overlap(sets[k], sets[i])
			return 5*shared >= 4*union
		}); at >= 0 {
			wantRemoved = append(wantRemoved, fmt.Sprintf("d%d,d%d", i, kept[at]))
		} else {
			kept, wantKept = append(kept, i), append(wantKept, lines[i])
		}
	}
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		for _, c := range []struct {
			method     string
			files      int
			splitBytes int64
		}{{"minhash", 1, 0}, {"minhash", 1, 3000}, {"minhash", 6, 10000}, {"simhash", 3, 10000}} {
			dir := t.TempDir()
			for i, part := range slices.Collect(slices.Chunk(lines, len(lines)/c.files)) {
				write(t, filepath.Join(dir, "in", fmt.Sprint(i, ".jsonl")), strings.Join(part, ""))
			}
			o := options(filepath.Join(dir, "out"), filepath.Join(dir, "in"))
			o.Method, o.Recall, o.Input.SplitBytes = c.method, 0.999999, c.splitBytes
			summary := must(dedup.Run(t.Context(), runner, o))(t)
			if want := (dedup.Counts{Read: 600, Kept: int64(len(kept)), Removed: int64(len(wantRemoved))}); summary.Counts != want {
				t.Errorf("%+v: counts %+v, want %+v", c, summary.Counts, want)
			}
			files, gotKept := readFolder(t, o.Output), ""
			for i := range c.files {
				gotKept += files[fmt.Sprintf("kept/%d.jsonl", i)]
			}
			var gotRemoved []string
			for _, row := range strings.Split(strings.TrimSpace(files["removed.csv"]), "\n")[1:] {
				gotRemoved = append(gotRemoved, strings.Join(strings.Split(row, ",")[:2], ","))
			}
			if diff := cmp.Diff(wantRemoved, gotRemoved) + cmp.Diff(strings.Join(wantKept, ""), gotKept); diff != "" {
				t.Errorf("%+v (-want +got):\n%s", c, diff)
			}
		}
	})
}

func TestEveryFileIsTheSameOnBothRunnersAndOnCloudStorage(t *testing.T) {
	_, lines := corpus(400)
	server := storagetest.Start(t)
	input := server.Put("in/pages.jsonl", []byte(strings.Join(lines, "")))
	local := options(filepath.Join(t.TempDir(), "out"), input)
	local.Sketches, local.Keep = true, "longest"
	must(dedup.Run(t.Context(), beamtest.Direct, local))(t)

	remote := local
	remote.Output, remote.Input.SplitBytes = server.URL("out/"), 20000
	must(dedup.Run(t.Context(), beamtest.Direct, remote))(t)
	must(dedup.Run(t.Context(), beamtest.Prism, remote))(t)
	want := []string{"in/pages.jsonl", "out/summary.json"}
	for name, contents := range readFolder(t, local.Output) {
		if got, _ := server.Get("out/" + name); string(got) != contents {
			t.Errorf("%s differs", name)
		}
		want = append(want, "out/"+name)
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, server.Names(t)); diff != "" || len(want) != 6 {
		t.Errorf("the bucket should hold the input and five files, as in %q (-want +got):\n%s", want, diff)
	}
	server.Put("out/.notes", nil)
	if _, err := dedup.Run(t.Context(), beamtest.Direct, remote); err == nil || !strings.Contains(err.Error(), "holds .notes") {
		t.Errorf("with a foreign object, got %v", err)
	}
}

// A failingRunner fails the nth pipeline after it has run, as a crash would.
type failingRunner struct {
	job.Runner
	left *int
}

func (r failingRunner) Run(ctx context.Context, p *beam.Pipeline) error {
	err := r.Runner.Run(ctx, p)
	if *r.left--; *r.left == 0 {
		return errors.New("crashed")
	}
	return err
}

func TestAFailedRunLeavesTheEarlierResult(t *testing.T) {
	dir := t.TempDir()
	output := filepath.Join(dir, "out")
	earlier := options(output, write(t, filepath.Join(dir, "a.txt"), "oak\noak\n"))
	later := options(output, write(t, filepath.Join(dir, "b.txt"), "ash\nelm\nash\n"))
	for pipeline := 1; pipeline <= 3; pipeline++ {
		must(dedup.Run(t.Context(), beamtest.Direct, earlier))(t)
		before := readFolder(t, output)
		if _, err := dedup.Run(t.Context(), failingRunner{beamtest.Direct, new(pipeline)}, later); err == nil {
			t.Fatalf("pipeline %d did not fail", pipeline)
		}
		_, err := os.Stat(filepath.Join(output, "summary.json"))
		if err != nil || !cmp.Equal(before, readFolder(t, output)) {
			t.Errorf("after pipeline %d failed, the summary gives %v and the folder holds %q", pipeline, err, readFolder(t, output))
		}
		must(dedup.Run(t.Context(), beamtest.Direct, later))(t)
		if files := readFolder(t, output); len(files) != 3 || files["kept/b.txt"] != "ash\nelm\n" {
			t.Errorf("the run after pipeline %d failed left %q", pipeline, files)
		}
	}
}

func TestEachOfManySmallFilesIsCopiedOrRemoved(t *testing.T) {
	const files, distinct = 300, 200
	dir := t.TempDir()
	want := map[string]string{}
	for i := range files {
		name, text := fmt.Sprintf("%03d.txt", i), fmt.Sprint("text ", i%distinct)
		if i%70 == 0 {
			text += strings.Repeat(" ", 1<<20) // too large to share a batch
		}
		if write(t, filepath.Join(dir, "in", name), text); i < distinct {
			want[name] = text
		}
	}
	must(dedup.Run(t.Context(), beamtest.Direct, options(filepath.Join(dir, "out"), filepath.Join(dir, "in"))))(t)
	if got := readFolder(t, filepath.Join(dir, "out", "kept")); !cmp.Equal(want, got) {
		t.Errorf("kept/ has %d files, and should have the first %d unchanged", len(got), distinct)
	}
}

func TestParquetKeepsItsSchemaAndValues(t *testing.T) {
	type row struct {
		Text  string    `parquet:"text"`
		Price int64     `parquet:"price,decimal(2:18)"`
		Seen  time.Time `parquet:"seen,timestamp(microsecond)"`
		Tags  []string  `parquet:"tags,list"`
		Note  *string   `parquet:"note,optional"`
	}
	var rows []row
	for i := range 1500 {
		r := row{Text: fmt.Sprint("text ", i%1200), Price: int64(i), Seen: time.UnixMicro(int64(i) << 30).UTC(), Tags: []string{"a", fmt.Sprint(i)}}
		if i >= 1000 {
			r.Note = new(fmt.Sprint(i))
		}
		rows = append(rows, r)
	}
	dir := t.TempDir()
	input, kept := filepath.Join(dir, "t.parquet"), filepath.Join(dir, "out", "kept", "t.parquet")
	if err := parquet.WriteFile(input, rows, parquet.MaxRowsPerRowGroup(400)); err != nil {
		t.Fatal(err)
	}
	o := options(filepath.Join(dir, "out"), input)
	o.Keep = "max:seen"
	must(dedup.Run(t.Context(), beamtest.Direct, o))(t)
	if diff := cmp.Diff(rows[300:], must(parquet.ReadFile[row](kept))(t)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	schemaOf := func(path string) string {
		data := must(os.ReadFile(path))(t)
		return must(parquet.OpenFile(bytes.NewReader(data), int64(len(data))))(t).Schema().String()
	}
	if diff := cmp.Diff(schemaOf(input), schemaOf(kept)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

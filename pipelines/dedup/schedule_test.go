package dedup_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/pipelines/dedup"
	"example.com/simjoin/pipelines/state"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

func scheduled(dir, output string) dedup.Options {
	o := options(storage.Join(dir, output), storage.Join(dir, "in"))
	o.State = storage.Join(dir, "state")
	return o
}

// removals returns the rows of removed.csv, without the header and the run.
func removals(t *testing.T, output string) (rows [][]string) {
	t.Helper()
	table := must(storage.ReadFile(t.Context(), storage.Join(output, "removed.csv")))(t)
	for _, row := range must(csv.NewReader(strings.NewReader(string(table))).ReadAll())(t)[1:] {
		rows = append(rows, row[:7])
	}
	return rows
}

// feed runs a schedule on batches of the lines, deleting each file once it is taken, and holds it to one run on them all.
func feed(t *testing.T, runner beamtest.Runner, lines []string, batches int, configure func(*dedup.Options)) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	var got [][]string
	files, kept, earlier := map[string]string{}, map[string]string{}, int64(0)
	for batch, some := range slices.Collect(slices.Chunk(lines, len(lines)/batches)) {
		name, o := fmt.Sprintf("%02d.jsonl", batch), scheduled(dir, fmt.Sprint("out", batch))
		files[name] = strings.Join(some, "")
		path := write(t, filepath.Join(dir, "in", name), files[name])
		o.Input.SplitBytes = 500 + random.Int64N(5000)
		configure(&o)
		earlier += must(dedup.Run(t.Context(), runner, o))(t).State.RemovedForEarlier
		got, kept["kept/"+name] = append(got, removals(t, o.Output)...), readFolder(t, o.Output)["kept/"+name]
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		if batch%7 == 2 {
			must(state.Compact(t.Context(), o.State))(t)
		}
	}
	must(state.Verify(t.Context(), filepath.Join(dir, "state")))(t)

	for name, contents := range files {
		write(t, filepath.Join(dir, "in", name), contents)
	}
	o := options(filepath.Join(dir, "whole"), filepath.Join(dir, "in"))
	configure(&o)
	must(dedup.Run(t.Context(), beamtest.Direct, o))(t)
	if diff := cmp.Diff(removals(t, o.Output), got); diff != "" || earlier < 20 {
		t.Errorf("%d removals name an earlier run, and all differ from those of one run by:\n%s", earlier, diff)
	}
	for name, want := range readFolder(t, o.Output) {
		if strings.HasPrefix(name, "kept/") && kept[name] != want {
			t.Errorf("%s differs from that of one run", name)
		}
	}
}

func TestThirtyBatchesGiveTheResultOfOneRun(t *testing.T) {
	_, lines := corpus(1500)
	feed(t, beamtest.Direct, lines, 30, func(*dedup.Options) {})
}

func TestEverySettingHoldsAcrossBatches(t *testing.T) {
	_, lines := corpus(600)
	for i := range lines {
		lines[i] = strings.Replace(lines[i], "{", fmt.Sprintf(`{"lang": %q, `, []string{"en", "fr", "en", ""}[i%4]), 1)
	}
	lines[5], lines[305], lines[6] = `{"lang": "en", "text": " "}`+"\n", `{"lang": "en", "text": " "}`+"\n", "\n"
	references := write(t, filepath.Join(t.TempDir(), "references.jsonl"), strings.Join(lines[100:130], ""))
	for name, configure := range map[string]func(*dedup.Options){
		"exact":        func(o *dedup.Options) { o.Method = "exact" },
		"supershingle": func(o *dedup.Options) { o.Method = "supershingle" },
		"weighted":     func(o *dedup.Options) { o.Method = "weighted" },
		"recall 1":     func(o *dedup.Options) { o.Recall = 1 },
		"low recall":   func(o *dedup.Options) { o.Recall, o.Tokens = 0.3, "items" },
		"blocks":       func(o *dedup.Options) { o.Input.BlockBy, o.Tokens = []string{"lang"}, "chars:9" },
		"references":   func(o *dedup.Options) { o.Against.Paths = []string{references} },
	} {
		t.Run(name, func(t *testing.T) { feed(t, beamtest.Direct, lines, 4, configure) })
	}
	t.Run("prism", func(t *testing.T) { feed(t, beamtest.Prism, lines, 2, func(*dedup.Options) {}) })
}

func TestAReplaySeesOnlyWhatItsRunSaw(t *testing.T) {
	dir := t.TempDir()
	_, lines := corpus(450)
	var want []map[string]string
	for batch, some := range slices.Collect(slices.Chunk(lines, 150)) {
		write(t, filepath.Join(dir, "in", fmt.Sprint(batch, ".jsonl")), strings.Join(some, ""))
		o := scheduled(dir, fmt.Sprint("out", batch))
		must(dedup.Run(t.Context(), beamtest.Direct, o))(t)
		want = append(want, readFolder(t, o.Output))
	}
	must(state.Compact(t.Context(), filepath.Join(dir, "state")))(t)
	before := readFolder(t, filepath.Join(dir, "state"))
	for batch := range want {
		o := scheduled(dir, fmt.Sprint("out", batch))
		if err := os.RemoveAll(o.Output); err != nil {
			t.Fatal(err)
		}
		summary := must(dedup.Run(t.Context(), beamtest.Direct, o))(t)
		if diff := cmp.Diff(want[batch], readFolder(t, o.Output)); diff != "" || summary.State.Repeat != "replayed" {
			t.Errorf("batch %d was %s, and differs by:\n%s", batch, summary.State.Repeat, diff)
		}
	}
	if !cmp.Equal(before, readFolder(t, filepath.Join(dir, "state"))) {
		t.Error("the replays changed the state")
	}
}

// An interrupter is a runner that calls a function before one of its pipelines.
type interrupter struct {
	beamtest.Runner
	pipelinesBefore *int
	interrupt       func()
}

func (r interrupter) Run(ctx context.Context, p *beam.Pipeline) error {
	if *r.pipelinesBefore--; *r.pipelinesBefore == -1 {
		r.interrupt()
	}
	return r.Runner.Run(ctx, p)
}

func TestOfTwoRunsAtOnceOneCommits(t *testing.T) {
	const pipelines = 4
	_, lines := corpus(200)
	server := storagetest.Start(t)
	for trial := range 2 * 2 * pipelines {
		cloud, sameOutput, before := trial&1 == 1, trial&2 == 2, trial/4
		t.Run(fmt.Sprintf("cloud=%t,sameOutput=%t,before=%d", cloud, sameOutput, before), func(t *testing.T) {
			dir, put := t.TempDir(), func(path, contents string) { write(t, path, contents) }
			if cloud {
				dir, put = server.URL(fmt.Sprint(trial)), func(path, contents string) {
					server.Put(strings.TrimPrefix(path, server.URL("")+"/"), []byte(contents))
				}
			}
			put(storage.Join(dir, "in", "1.jsonl"), strings.Join(lines[:100], ""))
			must(dedup.Run(t.Context(), beamtest.Direct, scheduled(dir, "out1")))(t)
			put(storage.Join(dir, "in", "2.jsonl"), strings.Join(lines[100:], ""))

			runs, errs := [2]dedup.Options{scheduled(dir, "out2"), scheduled(dir, "rival")}, [2]error{}
			if sameOutput {
				runs[1] = runs[0]
			}
			rival := func() { _, errs[1] = dedup.Run(t.Context(), beamtest.Direct, runs[1]) }
			_, errs[0] = dedup.Run(t.Context(), interrupter{beamtest.Direct, &before, rival}, runs[0])
			winner := slices.Index(errs[:], nil)
			if winner < 0 || !errors.Is(errs[1-winner], state.ErrBusy) {
				t.Fatalf("the runs ended with %v", errs)
			}
			if _, err := storage.Stat(t.Context(), storage.Join(runs[1-winner].Output, "summary.json")); (err == nil) != sameOutput {
				t.Errorf("looking for the loser's summary gives %v", err)
			}
			summary := must(dedup.Run(t.Context(), beamtest.Direct, runs[winner]))(t)
			verified := must(state.Verify(t.Context(), runs[0].State))(t)
			if s := summary.State; s.Repeat != "complete" || s.Run != 2 || verified.Documents != s.EarlierDocuments+summary.Kept || verified.Strays > 0 {
				t.Errorf("the winner has %+v, and the state %+v", s, verified)
			}
		})
	}
}

func TestADamagedStateIsRefusedByName(t *testing.T) {
	dir := t.TempDir()
	_, lines := corpus(100)
	write(t, filepath.Join(dir, "in", "1.jsonl"), strings.Join(lines, ""))
	must(dedup.Run(t.Context(), beamtest.Direct, scheduled(dir, "out1")))(t)
	write(t, filepath.Join(dir, "in", "2.jsonl"), strings.Join(lines, ""))
	files := readFolder(t, filepath.Join(dir, "state"))
	delete(files, "manifest.lock")
	for name, sound := range files {
		path := filepath.Join(dir, "state", name)
		for _, spoilt := range []string{sound[:len(sound)-1], string([]byte{sound[0] ^ 1}) + sound[1:]} {
			write(t, path, spoilt)
			if _, err := dedup.Run(t.Context(), beamtest.Direct, scheduled(dir, "out2")); err == nil || !strings.HasPrefix(err.Error(), path+" is damaged") {
				t.Errorf("with %d of the %d bytes of %s: %v", len(spoilt), len(sound), name, err)
			}
		}
		write(t, path, sound)
	}
	if summary := must(dedup.Run(t.Context(), beamtest.Direct, scheduled(dir, "out2")))(t); summary.Kept != 0 || len(files) < 4 {
		t.Errorf("a state of %d files, once restored, keeps %d copies", len(files), summary.Kept)
	}
}

// A run that stalls looks like one that was killed, so its retry takes over. Whenever it wakes, it must spoil nothing.
func TestAStalledRunSparesTheFolderOfItsRetry(t *testing.T) {
	if runtime.GOMAXPROCS(0) < 2 {
		t.Skip("the stalled run may hold the only worker")
	}
	_, lines := corpus(60)
	server := storagetest.Start(t)
	var want map[string]string
	for stall := int64(0); ; stall++ {
		dir := fmt.Sprint("stall", stall)
		o := scheduled(server.URL(dir), "out")
		for _, name := range []string{"kept/1.jsonl", "removed.csv"} { // as a killed run leaves them
			server.Put(dir+"/out/"+name, []byte("old"))
		}
		server.Put(dir+"/out/.unfinished.json", []byte(`{"command": "dedup", "outputs": ["kept/1.jsonl", "removed.csv"]}`))
		server.Put(dir+"/in/1.jsonl", []byte(strings.Join(lines, "")))

		var sinceClaim atomic.Int64
		retried := make(chan error, 1)
		server.Intercept(func(r *http.Request) storagetest.Treatment {
			_, claimed := server.Get(dir + "/state/manifest")
			if claimed && !strings.Contains(r.URL.String(), ".simjoin-") && sinceClaim.Add(1) == stall {
				_, err := dedup.Run(t.Context(), beamtest.Direct, o)
				retried <- err
			}
			return storagetest.Serve
		})
		_, err := dedup.Run(t.Context(), beamtest.Direct, o)
		server.Intercept(nil)
		if stall > sinceClaim.Load() {
			return
		}
		if stall > 0 && <-retried != nil && err != nil {
			must(dedup.Run(t.Context(), beamtest.Direct, o))(t) // each got in the other's way
		}

		got := map[string]string{}
		for _, name := range []string{"kept/1.jsonl", "removed.csv", "report.html", "summary.json"} {
			contents, found := server.Get(dir + "/out/" + name)
			if got[name] = strings.ReplaceAll(string(contents), dir, ""); found && (name == "report.html" || name == "summary.json") {
				got[name] = "present"
			}
		}
		if stall == 0 {
			want = got
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("stalled at request %d, the run ended with %v, and the folder differs by:\n%s", stall, err, diff)
		}
	}
}

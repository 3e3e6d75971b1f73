package dedup_test

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/pipelines/dedup"
	"example.com/simjoin/pipelines/state"
)

// Each testdata/state-N was written in format N, and is never written again. It took the files of crawl/ in a run each, was
// compacted after the second, and then forgot "pots".
func TestStatesOfEveryFormatStillWork(t *testing.T) {
	fixtures := must(filepath.Glob(filepath.Join("testdata", "state-*")))(t)
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(fixture)); err != nil {
				t.Fatal(err)
			}
			t.Chdir(dir)
			must(state.Verify(t.Context(), "state"))(t)

			// A replay is held to the digest of its run, and to the sums of its files.
			old := must(state.Read(t.Context(), "state"))(t)
			inputs := must(old.ReadInputs(t.Context(), func(state.Input) bool { return true }))(t)
			for i, run := range old.Runs {
				o, sum := options(filepath.Join("again", run.Output), inputs[i].Name), sha256.Sum256(must(os.ReadFile(inputs[i].Name))(t))
				o.State = "fresh"
				if again := must(dedup.Run(t.Context(), beamtest.Direct, o))(t).State; again.Digest != run.Digest || !bytes.Equal(inputs[i].Sum, sum[:]) {
					t.Errorf("run %d could not be replayed: %+v, and now %+v", run.Number, run, again)
				}
			}

			o := options("next", "new.jsonl")
			o.State = "state"
			must(dedup.Run(t.Context(), beamtest.Direct, o))(t)
			if diff := cmp.Diff(string(must(os.ReadFile("removed.csv"))(t)), readFolder(t, "next")["removed.csv"]); diff != "" {
				t.Errorf("the next run's removals differ:\n%s", diff)
			}
			must(state.Forget(t.Context(), "state", []string{"ferry"}))(t)
			must(state.Compact(t.Context(), "state"))(t)
			if v := must(state.Verify(t.Context(), "state"))(t); v.Documents != old.Documents() {
				t.Errorf("with one document added and one forgotten, %d became %v", old.Documents(), v)
			}
		})
	}
}

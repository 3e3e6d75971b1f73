package kept_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/kept"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

func TestARunWhoseDraftWasClearedSparesTheWinner(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	input := filepath.Join(t.TempDir(), "trees.txt")
	check(os.WriteFile(input, []byte("oak\nash\n"), 0o666))
	source, err := records.Resolve(t.Context(), records.Options{Paths: []string{input}})
	check(err)
	summary := map[string]any{"command": "test", "outputs": []string{"trees.txt"}}

	for _, dir := range []string{t.TempDir(), storagetest.Start(t).URL("out")} {
		draft := func(fates ...kept.Fate) *kept.Folder {
			folder, err := kept.Open(t.Context(), kept.Layout{Command: "test", Dir: dir, Summary: "summary.json"}, nil)
			check(err)
			check(folder.AssignNames([]*records.Source{source}))
			check(folder.Copy(t.Context(), beamtest.Direct, job.Folder(t.TempDir()), map[int]int64{0: 2}, fates))
			return folder
		}
		loser, winner := draft(kept.Removed, kept.Kept), draft(kept.Kept, kept.Removed)
		check(winner.Finish(t.Context(), summary))
		if err := loser.Finish(t.Context(), summary); err == nil || !strings.Contains(err.Error(), "another run") {
			t.Errorf("the run that was overtaken ended with %v", err)
		}
		if copied, err := storage.ReadFile(t.Context(), storage.Join(dir, "trees.txt")); err != nil || string(copied) != "oak\n" {
			t.Errorf("%s has %q, %v; want the winner's copy", dir, copied, err)
		}
	}
}

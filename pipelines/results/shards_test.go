package results_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/results"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

func TestShardsAreEvenAndInOrder(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, root string) {
		for _, extension := range extensionsFor(root) {
			// Each run must also remove the shards of the one before.
			for _, test := range []struct{ rows, parts, shards int }{{1501, 1, 4}, {100, 9, 3}, {2, 2, 5}, {0, 0, 2}, {9, 2, 1}} {
				out := root + "/out" + extension
				table := newTable(t, results.Options{Path: out + "/_p[1].v2" + extension, Shards: test.shards, Staging: root + "/staging"})
				rows := randomRows(test.rows)
				must(t, table.Commit(t.Context(), stageParts(t, table, rows, test.parts), nil))
				var joined []row
				for i := range test.shards {
					shard := parse(t, fmt.Sprintf("%s/_p[1].v2-%05d-of-%05d%s", out, i, test.shards, extension))
					if extra := len(shard) - test.rows/test.shards; extra != 0 && extra != 1 {
						t.Errorf("%s, %+v: shard %d has %d rows", extension, test, i, len(shard))
					}
					joined = append(joined, shard...)
				}
				if !slices.Equal(joined, rows) {
					t.Errorf("%s, %+v: the shards do not add up to the table", extension, test)
				}
				listing, err := storage.Match(t.Context(), out+"/_*")
				must(t, err)
				if len(listing.Files) != test.shards {
					t.Errorf("%s, %+v: the folder holds %v", extension, test, listing.Files)
				}
			}
		}
	})
}

func TestOnlyShardsAreReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	table := newTable(t, results.Options{Path: "pairs.csv", Shards: 2})
	replaced := map[string]bool{
		"pairs-00001-of-00002.csv": true, "pairs-00006-of-00007.csv": true,
		"pairs.csv": false, "pairs-1-of-2.csv": false, "pairs-00000-of-00002.csv.gz": false, "pairs-old-00000-of-00002.csv": false,
	}
	for name := range replaced {
		must(t, os.WriteFile(name, []byte("old"), 0o600))
	}
	must(t, table.Commit(t.Context(), nil, nil))
	after := snapshot(t, ".")
	for name, want := range replaced {
		if table.Replaces(name) != want || (after[name] != "old") != want {
			t.Errorf("%s: Replaces gives %v, and it holds %q", name, table.Replaces(name), after[name])
		}
	}
	if table.Replaces("other/pairs-00001-of-00002.csv") {
		t.Error("a shard in another folder counts as replaced")
	}
}

func TestAFailedSwapIsUndone(t *testing.T) {
	server := storagetest.Start(t)
	out := server.URL("out")
	must(t, newTable(t, results.Options{Path: out + "/pairs.csv", Shards: 2}).WriteAll(t.Context(), filling(randomRows(5))))
	before := snapshot(t, out)
	table := newTable(t, results.Options{Path: out + "/pairs.csv", Shards: 3, Staging: server.URL("staging")})
	parts := stageParts(t, table, randomRows(20), 2)
	// The faults meet building, moving aside and moving in.
	for _, name := range []string{".tmp/pairs-00001-of-00003", ".tmp/pairs-00001-of-00002", "out/pairs-00000-of-00003", "out/pairs-00002-of-00003"} {
		server.FailUploads(name, storagetest.Always)
		if err := table.Commit(t.Context(), parts, nil); err == nil || !maps.Equal(snapshot(t, out), before) {
			t.Errorf("failing %s: got %v, and objects %q", name, err, server.Names(t))
		}
		server.Heal()
	}

	// When the earlier shards cannot be put back either, they are kept and no fresh one stays.
	server.FailUploads("out/pairs-00001", storagetest.Always)
	err := table.Commit(t.Context(), parts, nil)
	_, aside, named := strings.Cut(fmt.Sprint(err), "put back are in ")
	if !named {
		t.Fatalf("got %v", err)
	}
	const second = "pairs-00001-of-00002.csv"
	listing, err := storage.Match(t.Context(), out)
	must(t, err)
	if len(listing.Files) != 1 || listing.Files[0].Path != out+"/pairs-00000-of-00002.csv" || snapshot(t, aside)[second] != before[second] {
		t.Errorf("the objects are %q", server.Names(t))
	}
}

func TestAFolderInAShardsPlaceIsKept(t *testing.T) {
	out := t.TempDir()
	must(t, newTable(t, results.Options{Path: out + "/pairs.csv", Shards: 1}).Commit(t.Context(), nil, nil))
	must(t, os.Mkdir(out+"/pairs-00001-of-00002.csv", 0o700))
	must(t, os.WriteFile(out+"/pairs-00001-of-00002.csv/mine", nil, 0o600))
	before := snapshot(t, out)
	err := newTable(t, results.Options{Path: out + "/pairs.csv", Shards: 2}).Commit(t.Context(), nil, nil)
	if after := snapshot(t, out); err == nil || !maps.Equal(after, before) {
		t.Errorf("got %v, and files %q", err, after)
	}
}

package joinable

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func numbers(from, to int) string {
	text := []byte("n\n")
	for n := from; n <= to; n++ {
		text = fmt.Appendln(text, n)
	}
	return string(text)
}

// put writes a file, and returns its path.
func put(t *testing.T, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o750))
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// search returns the table and the overlap of each match.
func search(t *testing.T, o SearchOptions) (string, error) {
	var out strings.Builder
	o.Stdout = &out
	_, err := Search(t.Context(), o)
	var matches []string
	for line := range strings.Lines(out.String()) {
		cells := strings.Split(line, ",")
		matches = append(matches, cells[0]+" "+cells[2])
	}
	return strings.Join(matches[min(1, len(matches)):], ", "), err
}

func wantMatches(t *testing.T, index, query, want string) {
	t.Helper()
	if got, err := search(t, SearchOptions{Index: index, Query: put(t, t.TempDir(), "q.csv", query)}); got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func contents(t *testing.T, folder string) (files []string) {
	for _, f := range must(storage.List(t.Context(), folder)) {
		files = append(files, filepath.Base(f.Path), string(must(storage.ReadFile(t.Context(), f.Path))))
	}
	return files
}

func TestOverlapRanksAndNotSimilarity(t *testing.T) {
	tables, index := t.TempDir(), t.TempDir()
	put(t, tables, "large.csv", numbers(1, 20_000))
	put(t, tables, "small.csv", numbers(1, 4))
	must(Build(t.Context(), beamtest.Direct, BuildOptions{Input: []string{tables}, Index: index}))
	wantMatches(t, index, numbers(1, 5), "large.csv 5, small.csv 4")
}

func TestUpdatesReadWhatChangedAndEqualAFreshIndex(t *testing.T) {
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		tables := t.TempDir()
		o := BuildOptions{Input: []string{tables}, Index: t.TempDir(), SegmentValues: 200}
		for _, step := range []struct {
			name                     string
			change                   func()
			read, removed, mostBuilt int64
		}{
			{"first", func() {
				for n := range 30 {
					put(t, tables, fmt.Sprintf("%d/%d.csv", n%3, n), numbers(n, 30+n))
				}
			}, 30, 0, 30},
			{"same", func() {}, 0, 0, 0},
			{"add", func() { put(t, tables, "1/new.csv", numbers(100, 101)) }, 1, 0, 4},
			{"replace", func() { put(t, tables, "0/0.csv", numbers(100, 130)) }, 1, 0, 1},
			{"touch", func() { check(t, os.Chtimes(filepath.Join(tables, "0/3.csv"), time.Time{}, time.Unix(1, 0))) }, 1, 0, 1},
			{"remove", func() { check(t, os.RemoveAll(filepath.Join(tables, "2"))) }, 0, 10, 30},
			{"break", func() { put(t, tables, "1/1.csv", "PK\x03\x04") }, 0, 0, 30},
			{"add LSH", func() { o.Partitions = 4 }, 0, 0, 30},
			{"other dialect", func() { o.Dialect.Encoding = "windows-1252" }, 20, 0, 30},
		} {
			step.change()
			got := must(Build(t.Context(), runner, o))
			if got.Read != step.read || got.Removed != step.removed || got.SegmentsBuilt > step.mostBuilt || got.Read+got.Unchanged != got.Tables || got.Segments < 4 {
				t.Errorf("%s: got %+v", step.name, *got)
			}
			fresh := o
			fresh.Index = t.TempDir()
			must(Build(t.Context(), beamtest.Direct, fresh))
			if !slices.Equal(contents(t, o.Index), contents(t, fresh.Index)) {
				t.Errorf("%s: the files differ from those of a fresh index", step.name)
			}
		}
		wantMatches(t, o.Index, numbers(100, 110), "0/0.csv 11, 1/new.csv 2")
	})
}

func TestSegmentsFitTheMemory(t *testing.T) {
	tables := t.TempDir()
	for n := range 6 {
		put(t, tables, fmt.Sprint(n, ".csv"), numbers(1, 200))
	}
	put(t, tables, "large.csv", numbers(1, 1001))
	got := must(Build(t.Context(), beamtest.Direct, BuildOptions{Input: []string{tables}, Index: t.TempDir(), MaxMemory: 1000 * bytesPerValue}))
	if got.Tables != 6 || got.Segments < 3 || got.Broken.Count != 1 || !strings.Contains(got.Broken.Listed[0], "large.csv: its 1,001 values need") {
		t.Errorf("got %+v", *got)
	}
}

func TestMessyTablesReadLikeCleanOnes(t *testing.T) {
	tables := t.TempDir()
	put(t, tables, "a.csv", "\uFEFF\"tree\";x\r\n Oak ;1\r\n\r\n\"ASH\";2\r\n")
	put(t, tables, "b.csv", "Trees of the park\n\ntree,x\roak,1\rash,2\r")
	put(t, tables, "c.csv", "tree,x\noak,1\nash,caf\xe9\n")
	put(t, tables, "d.csv", "\xff\xfet\x00\n\x00o\x00a\x00k\x00\n\x00a\x00s\x00h\x00")
	put(t, tables, "empty.csv", "")
	index := filepath.Join(tables, "index")
	for range 2 { // the index is not taken for a part of the lake
		got := must(Build(t.Context(), beamtest.Direct, BuildOptions{Input: []string{tables}, Index: index}))
		if got.Tables != 5 || got.UndecodableCells != 1 || got.Partial.Count != 1 || got.Broken.Count+got.Skipped.Count != 0 {
			t.Errorf("got %+v", *got)
		}
	}
	wantMatches(t, index, "name\noak\nash\n", "a.csv 2, b.csv 2, c.csv 2, d.csv 2")
}

func TestSeveralInputsAreNamedFromTheirCommonFolder(t *testing.T) {
	top, index := t.TempDir(), t.TempDir()
	own := put(t, top, "north/t.csv", numbers(1, 3))
	put(t, top, "northeast/t.csv", numbers(1, 2))
	must(Build(t.Context(), beamtest.Direct, BuildOptions{Input: []string{filepath.Join(top, "north"), filepath.Join(top, "northeast", "*.csv")}, Index: index}))
	wantMatches(t, index, numbers(1, 5), "north/t.csv 3, northeast/t.csv 2")
	if got, err := search(t, SearchOptions{Index: index, Query: own}); got != "northeast/t.csv 2" || err != nil {
		t.Errorf("without the query's own file: got %q and %v", got, err)
	}
}

func TestAQueryIsLeftOutAfterItsLakeHasMoved(t *testing.T) {
	top, index := t.TempDir(), t.TempDir()
	put(t, top, "old/sub/t.csv", numbers(1, 3))
	put(t, top, "old/u.csv", numbers(1, 2))
	must(Build(t.Context(), beamtest.Direct, BuildOptions{Input: []string{filepath.Join(top, "old")}, Index: index}))
	expect := func(query, want string) {
		t.Helper()
		if got, err := search(t, SearchOptions{Index: index, Query: query}); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", query, got, err, want)
		}
	}
	expect(put(t, top, "copy/sub/t.csv", numbers(1, 3)), "sub/t.csv 3, u.csv 2")
	check(t, os.Rename(filepath.Join(top, "old"), filepath.Join(top, "new")))
	expect(filepath.Join(top, "new/sub/t.csv"), "u.csv 2")
	expect(put(t, top, "longer/sub/t.csv", numbers(1, 4)), "sub/t.csv 3, u.csv 2")
}

func TestATableReadInSharesIsProfiledAlike(t *testing.T) {
	path := put(t, t.TempDir(), "t.csv", numbers(1, 700)+"1,2\n"+numbers(701, 900)[2:]+"3,4\n")
	describe := func(splitBytes int64) string {
		table := must(OpenTable(t.Context(), path, records.Options{SkipBad: true, SplitBytes: splitBytes}))
		return fmt.Sprintf("%+v", must(table.Describe(t.Context())))
	}
	if got, want := describe(200), describe(0); got != want || !strings.Contains(want, "2 unreadable rows, from line 702") || !strings.Contains(want, "Counter:true") {
		t.Errorf("got %.300s, want %.300s", got, want)
	}
}

// FuzzManifest gives any text a sound checksum, so as to get past that.
func FuzzManifest(f *testing.F) {
	const fixture = "testdata/format1.idx"
	_, sound, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(fixture, manifestName)))), "\n")
	f.Add(sound)
	f.Add(`{"segments":7}`)
	f.Add(`{"segments":[{"name":"../manifest"}]}`)
	for _, length := range []string{"-4096", "9223372036854775807"} {
		f.Add(regexp.MustCompile(`(bytes":|,)\d+`).ReplaceAllString(sound, "${1}"+length))
		f.Add(regexp.MustCompile(`,\d+]`).ReplaceAllString(sound, ","+length+"]"))
	}
	index := f.TempDir()
	if err := os.CopyFS(index, os.DirFS(fixture)); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body string) {
		put(t, index, manifestName, fmt.Sprintf("%s 1 %x\n%s", format.Name, crc32.ChecksumIEEE([]byte(body)), body))
		_, err := search(t, SearchOptions{Index: index, Query: "../../examples/orders.csv", Columns: []string{"country"}})
		if err != nil && (body == sound || !strings.Contains(err.Error(), index)) {
			t.Errorf("got %v", err)
		}
	})
}

func TestDamageIsRefusedAndRebuildingMendsIt(t *testing.T) {
	tables := t.TempDir()
	put(t, tables, "t.csv", numbers(1, 9))
	query := put(t, t.TempDir(), "q.csv", numbers(1, 5))
	flip := func(data []byte) []byte { data[len(data)/2] ^= 1; return data }
	for _, c := range []struct {
		file   string
		damage func([]byte) []byte
	}{
		{"*.segment", flip}, {"*.segment", func(b []byte) []byte { return b[:len(b)-1] }}, {"*.segment", nil},
		{manifestName, flip}, {manifestName, func([]byte) []byte { return nil }},
	} {
		o := BuildOptions{Input: []string{tables}, Index: t.TempDir(), Rebuild: true}
		must(Build(t.Context(), beamtest.Direct, o))
		if path := must(filepath.Glob(filepath.Join(o.Index, c.file)))[0]; c.damage == nil {
			check(t, os.Remove(path))
		} else {
			check(t, os.WriteFile(path, c.damage(must(os.ReadFile(path))), 0o600))
		}
		if _, err := search(t, SearchOptions{Index: o.Index, Query: query}); !errors.Is(err, lake.ErrDamaged) || !strings.Contains(err.Error(), "--rebuild") {
			t.Errorf("%s: got %v", c.file, err)
		}
		must(Build(t.Context(), beamtest.Direct, o))
		wantMatches(t, o.Index, numbers(1, 5), "t.csv 5")
	}
}

// The fixture was written by the first version of the format, from examples/lake. It must never be made anew.
func TestFirstFormatStillOpens(t *testing.T) {
	const fixture, countries = "testdata/format1.idx", "country\nBrazil\nCHILE\nuruguay\nItaly\n"
	wantMatches(t, fixture, countries, "sport/world_cups.csv 4, sport/world_cups.csv 3, geography/capitals.csv 3")
	wantMatches(t, fixture, "city\nBRASI\u0301LIA\nBuenos Aires\n", "geography/airports.tsv 2, geography/capitals.csv 2")
	query := put(t, t.TempDir(), "q.csv", countries)
	if got, err := search(t, SearchOptions{Index: fixture, Query: query, Threshold: "1", Algorithm: lake.LSHEnsemble}); got != "sport/world_cups.csv 4" {
		t.Errorf("LSH Ensemble gives %q and %v", got, err)
	}

	later := t.TempDir()
	put(t, later, manifestName, strings.Replace(string(must(os.ReadFile(filepath.Join(fixture, manifestName)))), " 1 ", " 2 ", 1))
	if _, err := Open(t.Context(), later); err == nil || !strings.Contains(err.Error(), "is in format 2") {
		t.Errorf("a later format gives %v", err)
	}
}

func TestOnCloudStorage(t *testing.T) {
	cloud := storagetest.Start(t)
	cloud.Put("lake/a.csv", []byte(numbers(1, 200_000)))
	own := cloud.Put("lake/sub/b.csv", []byte(numbers(1, 3)))
	o := BuildOptions{Input: []string{cloud.URL("lake")}, Index: cloud.URL("index")}
	must(Build(t.Context(), beamtest.Prism, o))
	wantMatches(t, o.Index, numbers(1, 5), "a.csv 5, sub/b.csv 3")

	cloud.Put("lake/sub/b.csv", []byte(numbers(1, 4)))
	cloud.FailUploads("index/manifest", storagetest.Always)
	if _, err := Build(t.Context(), beamtest.Direct, o); err == nil {
		t.Fatal("the update succeeded without a manifest")
	}
	wantMatches(t, o.Index, numbers(1, 5), "a.csv 5, sub/b.csv 3")

	cloud.Heal()
	if got := must(Build(t.Context(), beamtest.Direct, o)); got.Read != 1 || len(cloud.Names(t)) != 4 {
		t.Errorf("the update read %d tables, and left %q", got.Read, cloud.Names(t))
	}
	if got, err := search(t, SearchOptions{Index: o.Index, Query: own}); got != "a.csv 4" {
		t.Errorf("got %q and %v", got, err)
	}
}

// A rivalRunner lets something else happen while its job is under way.
type rivalRunner struct {
	job.Runner
	meanwhile func()
}

func (r rivalRunner) Run(ctx context.Context, p *beam.Pipeline) error {
	r.meanwhile()
	return r.Runner.Run(ctx, p)
}

func TestOfTwoRunsAtOnceOneIsRefused(t *testing.T) {
	one, other := put(t, t.TempDir(), "one.csv", numbers(1, 3)), put(t, t.TempDir(), "other.csv", numbers(1, 4))
	// On a disk the first to start wins, and in a bucket the first to finish.
	for index, want := range map[string]string{t.TempDir(): "one.csv 3", storagetest.Start(t).URL("index"): "other.csv 4"} {
		var second error
		_, first := Build(t.Context(), rivalRunner{beamtest.Direct, func() {
			_, second = Build(t.Context(), beamtest.Direct, BuildOptions{Input: []string{other}, Index: index})
		}}, BuildOptions{Input: []string{one}, Index: index})
		if (first == nil) == (second == nil) || !strings.Contains(errors.Join(first, second).Error(), "another run is updating") {
			t.Errorf("%s: the runs gave %v and %v", index, first, second)
		}
		wantMatches(t, index, numbers(1, 5), want)
	}
}

func TestOnlyWhatAKilledRunLeftIsRemoved(t *testing.T) {
	index := t.TempDir()
	staged, own := put(t, storage.TempName(index), "plan", "x"), put(t, index, ".gitignore", "*")
	must(Build(t.Context(), beamtest.Direct, BuildOptions{Input: []string{put(t, t.TempDir(), "t.csv", numbers(1, 3))}, Index: index}))
	if _, err := os.Stat(filepath.Dir(staged)); err == nil {
		t.Error("the staged files remain")
	}
	must(os.Stat(own))
}

func TestAnOpenIndexOutlivesAnUpdate(t *testing.T) {
	tables := t.TempDir()
	put(t, tables, "t.csv", numbers(1, 9))
	o := BuildOptions{Input: []string{tables}, Index: t.TempDir()}
	must(Build(t.Context(), beamtest.Direct, o))
	x := must(Open(t.Context(), o.Index))
	put(t, tables, "t.csv", numbers(1, 10))
	must(Build(t.Context(), beamtest.Direct, o))
	if old := must(x.Tables("T.", 5)); old[0].Rows != 9 || !x.Replaced(t.Context()) {
		t.Errorf("the open index now has %+v", old)
	}
	_, changed := x.OpenTable(t.Context(), "t.csv")
	_, outside := x.OpenTable(t.Context(), "../t.csv")
	if !errors.Is(changed, storage.ErrChanged) || !errors.Is(outside, ErrNoTable) {
		t.Errorf("a changed table gives %v, and one that is not indexed %v", changed, outside)
	}
	check(t, x.Close())
}

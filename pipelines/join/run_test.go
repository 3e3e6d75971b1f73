package join_test

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	gocmp "github.com/google/go-cmp/cmp"

	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/pipelines/hamming"
	"example.com/simjoin/pipelines/join"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

const distance = 2

var comparison = hamming.Comparison{Distance: distance, Notation: hamming.Hex}

type record struct {
	side, file, id, name, city string
	number                     int
	hash                       uint16
	empty                      bool
}

func (r record) value() string {
	if r.empty {
		return ""
	}
	return fmt.Sprintf("%04x", r.hash)
}

// makeCollection writes random records to JSON Lines files, and returns them as the result should name them.
func makeCollection(t *testing.T, random *rand.Rand, side string, files int, ids bool) (join.Collection, []record) {
	folder := t.TempDir()
	var all []record
	for f := range files {
		path := filepath.Join(folder, fmt.Sprintf("part-%d.jsonl", f))
		var text strings.Builder
		for number := 1; number <= 1200/files; number++ {
			r := record{side: side, file: path, number: number, hash: uint16(random.IntN(1 << 14)), empty: random.IntN(50) == 0,
				name: fmt.Sprint("name, ", random.IntN(100)), city: []string{"Oslo", "Lima", "Oslo", ""}[random.IntN(4)]}
			if random.IntN(20) == 0 {
				r.hash = 0x0f0f
			}
			text.WriteString("{")
			switch {
			case ids:
				r.id = fmt.Sprintf("%s-%03d", side, random.IntN(1000)) // some repeat
				fmt.Fprintf(&text, `"id":%q,`, r.id)
			case files > 1:
				r.id = fmt.Sprintf("%s:%d", path, number)
			default:
				r.id = strconv.Itoa(number)
			}
			fmt.Fprintf(&text, `"hash":%q,"name":%q,"city":%q}`+"\n", r.value(), r.name, r.city)
			all = append(all, r)
		}
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var c join.Collection
	c.Paths, c.Columns, c.SplitBytes = []string{folder}, []string{"hash"}, int64(3000+random.IntN(100_000))
	return c, all
}

// oracle works out both tables by comparing every pair.
func oracle(o join.Options, input, against []record) (result, unmatched [][]string) {
	all := slices.Concat(input, against)
	details := func(r record) (cells []string) {
		if o.Places {
			cells = []string{r.file, strconv.Itoa(r.number)}
		}
		if len(o.Input.Show) > 0 {
			cells = append(cells, r.name, r.city)
		}
		return cells
	}
	apart := func(i, j int) int { return bits.OnesCount16(all[i].hash ^ all[j].hash) }
	partners := make([][]int, len(all))
	for i, a := range all {
		for j, b := range all {
			if i != j && !a.empty && !b.empty && apart(i, j) <= distance && (against == nil || a.side != b.side) &&
				(len(o.Input.BlockBy) == 0 || a.city == b.city && a.city != "") {
				partners[i] = append(partners[i], j)
			}
		}
	}
	for i, r := range input {
		if len(partners[i]) == 0 {
			unmatched = append(unmatched, append([]string{r.id, r.value()}, details(r)...))
		}
	}
	if o.Groups {
		first := map[int]int{}
		var visit func(i, root int)
		visit = func(i, root int) {
			if _, seen := first[i]; !seen {
				first[i] = root
				for _, j := range partners[i] {
					visit(j, root)
				}
			}
		}
		for i, r := range all {
			if visit(i, i); len(partners[i]) > 0 {
				row := []string{r.id, all[first[i]].id}
				if against != nil {
					row = append(row, r.side)
				}
				result = append(result, append(row, details(r)...))
			}
		}
		return result, unmatched
	}
	for i, r := range input {
		chosen := partners[i]
		if o.Best > 0 {
			slices.SortStableFunc(chosen, func(a, b int) int { return cmp.Compare(apart(i, a), apart(i, b)) })
			chosen = slices.Sorted(slices.Values(chosen[:min(len(chosen), o.Best)]))
		}
		for _, j := range chosen {
			if j > i || o.Best > 0 {
				result = append(result, slices.Concat([]string{r.id, all[j].id, strconv.Itoa(apart(i, j))}, details(r), details(all[j])))
			}
		}
	}
	return result, unmatched
}

func readRows(t *testing.T, path string) [][]string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return append([][]string(nil), rows[1:]...)
}

func TestRandomOptionsMatchBruteForce(t *testing.T) {
	for seed := range uint64(48) {
		runner := beamtest.Direct
		if seed%4 == 3 {
			runner = beamtest.Prism
		}
		t.Run(fmt.Sprint(runner, seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			coin := func() bool { return random.IntN(2) == 0 }
			folder := t.TempDir()
			o := join.Options{Output: filepath.Join(folder, "result.csv"), Places: random.IntN(4) == 0, Algorithm: []string{"auto", "splitting", "naive"}[random.IntN(3)]}
			var input, against []record
			o.Input, input = makeCollection(t, random, "input", []int{1, 7}[random.IntN(2)], coin())
			if coin() {
				o.Against, against = makeCollection(t, random, "against", []int{1, 3}[random.IntN(2)], coin())
			}
			if random.IntN(4) == 0 {
				o.Input.Show, o.Against.Show = []string{"name", "city"}, []string{"name", "city"}
			}
			if random.IntN(4) == 0 {
				o.Input.BlockBy, o.Against.BlockBy = []string{"city"}, []string{"city"}
			}
			if coin() {
				o.Unmatched = filepath.Join(folder, "unmatched.csv")
			}
			o.Groups, o.Best = seed%3 == 1, []int{0, 0, 1 + random.IntN(3)}[seed%3]

			summary, err := join.Run(t.Context(), runner, comparison, o)
			if err != nil {
				t.Fatal(err)
			}
			result, unmatched := oracle(o, input, against)
			if got := readRows(t, o.Output); !slices.EqualFunc(got, result, slices.Equal) {
				t.Errorf("%+v: result (-want +got):\n%.2000s", o, gocmp.Diff(result, got))
			}
			if o.Unmatched != "" && !slices.EqualFunc(readRows(t, o.Unmatched), unmatched, slices.Equal) {
				t.Errorf("%+v: unmatched (-want +got):\n%.2000s", o, gocmp.Diff(unmatched, readRows(t, o.Unmatched)))
			}
			if want := int64(len(input) + len(against)); summary.Read != want || summary.Rows != int64(len(result)) {
				t.Errorf("the summary has %d records and %d rows, want %d and %d", summary.Read, summary.Rows, want, len(result))
			}
			if left, _ := filepath.Glob(filepath.Join(folder, ".*")); len(left) > 0 {
				t.Errorf("staged files were left behind: %v", left)
			}
		})
	}
}

// linesJob returns the options of a job on a file of lines, whose output already exists.
func linesJob(t *testing.T, text string) join.Options {
	folder := t.TempDir()
	o := join.Options{Output: filepath.Join(folder, "pairs.csv")}
	o.Input.Paths = []string{filepath.Join(folder, "hashes.txt")}
	if err := cmp.Or(os.WriteFile(o.Input.Paths[0], []byte(text), 0o600), os.WriteFile(o.Output, []byte("earlier"), 0o600)); err != nil {
		t.Fatal(err)
	}
	return o
}

func wantRefusal(t *testing.T, o join.Options, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one that says %q", err, word)
		}
	}
	files, _ := os.ReadDir(filepath.Dir(o.Output))
	if text, _ := os.ReadFile(o.Output); string(text) != "earlier" || len(files) != 2 {
		t.Errorf("the output is now %.20q, among %d files; want it as it was, and nothing left behind", text, len(files))
	}
}

func TestManyEqualValues(t *testing.T) {
	const copies = 100_000
	o := linesJob(t, strings.Repeat("00ff00ff00ff00ff\n", copies))
	_, err := join.Run(t.Context(), beamtest.Direct, comparison, o)
	wantRefusal(t, o, err, "4,999,950,000 pairs", "--groups")

	for _, o.Algorithm = range []string{"auto", "naive", "splitting"} {
		o.Groups, o.Best = true, 0
		summary, err := join.Run(t.Context(), beamtest.Direct, comparison, o)
		if err != nil || *summary.Groups != 1 || summary.Rows != copies || summary.Pairs != copies*(copies-1)/2 || summary.Measured.ReducerCost > 10*copies {
			t.Fatalf("--groups by %s: %v, %v", o.Algorithm, summary, err)
		}
		o.Groups, o.Best = false, 1
		if summary, err = join.Run(t.Context(), beamtest.Direct, comparison, o); err != nil || summary.Rows != copies {
			t.Fatalf("--best by %s: %v, %v", o.Algorithm, summary, err)
		}
	}
}

func randomHashes(n int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for range n {
		fmt.Fprintf(&text, "%016x\n", random.Uint64())
	}
	return text.String()
}

func TestRefusalsLeaveTheEarlierOutput(t *testing.T) {
	hashes := randomHashes(20_000)
	for name, c := range map[string]struct {
		text  string
		set   func(*join.Options)
		words []string
	}{
		"a late bad value": {hashes + "12345\n", func(*join.Options) {}, []string{"hashes.txt:20001", "20 bits wide"}},
		"pairs":            {hashes + strings.Repeat(hashes[:17], 99), func(o *join.Options) { o.MaxPairs = 1000 }, []string{"limit is 1,000", "--groups"}},
		"memory":           {hashes, func(o *join.Options) { o.MaxMemory = 100_000 }, []string{"--runner=flink", "forecast"}},
		"time":             {hashes, func(o *join.Options) { o.Algorithm, o.MaxCPUHours = "naive", 1e-9 }, []string{"naive is forecast", "--max_cpu_hours"}},
		"its own input":    {hashes, func(o *join.Options) { o.Unmatched = o.Input.Paths[0] }, []string{"would replace the input"}},
	} {
		t.Run(name, func(t *testing.T) {
			beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
				o := linesJob(t, c.text)
				c.set(&o)
				_, err := join.Run(t.Context(), runner, comparison, o)
				wantRefusal(t, o, err, c.words...)
			})
		})
	}
}

// silentRunner is what a cancelled job looks like on Flink: no error, and no work done.
type silentRunner struct{ beamtest.Runner }

func (silentRunner) Run(context.Context, *beam.Pipeline) error { return nil }

// interruptingRunner ends the context once the pipeline has staged everything.
type interruptingRunner struct {
	beamtest.Runner
	cancel func()
}

func (r interruptingRunner) Run(ctx context.Context, p *beam.Pipeline) error {
	defer r.cancel()
	return r.Runner.Run(ctx, p)
}

func TestACancelledJobIsAFailure(t *testing.T) {
	o := linesJob(t, "ab\nab\n")
	_, err := join.Run(t.Context(), silentRunner{}, comparison, o)
	wantRefusal(t, o, err, "cancelled")

	ctx, cancel := context.WithCancel(t.Context())
	_, err = join.Run(ctx, interruptingRunner{beamtest.Direct, cancel}, comparison, o)
	wantRefusal(t, o, err, context.Canceled.Error())
}

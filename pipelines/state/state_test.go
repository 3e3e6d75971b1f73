package state

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/pipelines/storage"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A model is a state, and what it should hold.
type model struct {
	*testing.T
	dir       string
	plan      dedup.Plan
	random    *rand.Rand
	documents map[uint64]Document
}

func newModel(t *testing.T) *model {
	return &model{t, t.TempDir(), must(dedup.NewPlan(dedup.Settings{}))(t), rand.New(rand.NewPCG(1, 2)), map[uint64]Document{}}
}

func (m *model) keys(d Document) []uint64 {
	sketcher := m.plan.NewSketcher()
	return sketcher.KeysInBlock(sketcher.Sketch(d.Text), d.Block)
}

// addRun stores documents as two workers would. A third of them have one text, so that its keys fill whole pages.
func (m *model) addRun(count int, unusedNumbers uint64) {
	ctx := m.Context()
	s := must(Open(ctx, m.dir))(m.T)
	defer s.Close(ctx)
	s.Settings = NewSettings(m.plan, nil)
	draft := must(s.Begin(ctx))(m.T)
	run := Run{Number: len(s.Runs) + 1, First: s.NextNumber(), End: s.NextNumber() + unusedNumbers + uint64(2*count)}
	writers, ranges, worker := []*TextWriter{draft.NewTextWriter(), draft.NewTextWriter()}, make([][][]byte, 3), 0
	for i := range count {
		index := unusedNumbers + uint64(2*i)
		d := Document{Number: run.First + index, Record: int64(i + 1), File: fmt.Append(nil, "file", run.Number), ID: fmt.Append(nil, "id", run.Number, "-", i), Block: []byte{}, Text: []byte("common")}
		if i%3 > 0 {
			d.Text, d.Block = fmt.Appendf(nil, "secret%d-%d. %s", run.Number, i, strings.Repeat("filler ", m.random.IntN(40))), []byte("block")[:i%2]
		}
		if m.random.IntN(150) == 0 {
			check(m.T, writers[worker].Break(ctx))
			worker = 1 - worker
		}
		check(m.T, writers[worker].Add(ctx, &d))
		for _, key := range m.keys(d) {
			row, in := make([]byte, KeyRowBytes), KeyRange(key, len(ranges))
			PutKey(row, key, uint32(index))
			ranges[in] = append(ranges[in], row)
		}
		m.documents[d.Number] = d
	}
	batch := Batch{Inputs: must(draft.WriteInputs(ctx, []Input{{Run: run.Number, File: storage.File{Path: "/in/\xff"}}}))(m.T)}
	for _, rows := range ranges {
		batch.Keys = append(batch.Keys, must(draft.WriteKeys(ctx, rows))(m.T)...)
	}
	for _, w := range writers {
		batch.Texts = append(batch.Texts, must(w.Finish(ctx))(m.T)...)
	}
	check(m.T, s.Commit(ctx, run, batch))
}

// compare holds probes and fetches to the model.
func (m *model) compare() {
	m.Helper()
	s, numbers := must(Read(m.Context(), m.dir))(m.T), slices.Sorted(maps.Keys(m.documents))
	holders := map[uint64][]uint64{}
	for _, number := range numbers {
		for _, key := range m.keys(m.documents[number]) {
			holders[key] = append(holders[key], number)
		}
	}
	all := slices.Sorted(maps.Keys(holders))
	for _, step := range []int{1, 2, 50, 5000} {
		keys, before := []uint64{0, math.MaxUint64}[:step%3], numbers[len(numbers)-1-m.random.IntN(min(step, len(numbers)))]+1
		for i := m.random.IntN(step); i < len(all); i += step {
			keys = append(keys, all[i], m.random.Uint64())
		}
		slices.Sort(keys)
		got := make([][]uint64, len(keys))
		check(m.T, s.NewReader(before).Probe(m.Context(), keys, func(position int, number uint64) { got[position] = append(got[position], number) }))
		for i, key := range keys {
			end, _ := slices.BinarySearch(holders[key], before)
			if slices.Sort(got[i]); !slices.Equal(got[i], holders[key][:end]) {
				m.Fatalf("key %x is in %d documents, want %d", key, len(got[i]), end)
			}
		}
	}
	m.random.Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
	for _, some := range [][]uint64{numbers, numbers[:1], numbers[:9]} {
		for i, d := range must(s.NewReader(s.NextNumber()).Fetch(m.Context(), some))(m.T) {
			if want := m.documents[some[i]]; fmt.Sprint(d) != fmt.Sprint(want) || fmt.Sprint("file", s.RunOf(d.Number).Number) != string(d.File) {
				m.Fatalf("fetched %v, want %v", d, want)
			}
		}
	}
	for i, in := range must(s.ReadInputs(m.Context(), func(Input) bool { return true }))(m.T) {
		if in.Run != i+1 || in.Path != "/in/\xff" {
			m.Errorf("input %d is %+v", i, in)
		}
	}
	if v := must(Verify(m.Context(), m.dir))(m.T); v.Documents != int64(len(numbers)) || v.Strays > 0 {
		m.Errorf("the state should have %d documents: %v", len(numbers), v)
	}
}

func TestAStateHoldsWhatWasStoredThroughCompactingAndForgetting(t *testing.T) {
	m := newModel(t)
	m.addRun(3300, 0)
	m.addRun(0, 0)
	m.addRun(1, 0)
	m.addRun(200, 3<<30)
	m.addRun(200, 2<<30) // whose indexes do not fit in a segment with the others
	m.compare()

	forget := func(ids ...string) {
		before := len(m.documents)
		maps.DeleteFunc(m.documents, func(_ uint64, d Document) bool {
			return slices.Contains(ids, string(d.ID)) || slices.Contains(ids, string(d.AppendPlace(nil)))
		})
		got := must(Forget(t.Context(), m.dir, append(ids, "", "stranger")))(t)
		if diff := cmp.Diff(&Forgetting{before - len(m.documents), []string{"stranger"}}, got); diff != "" {
			t.Error(diff)
		}
		m.compare()
	}
	forget("id1-0", "id1-1000", "id3-0", "file5:200")
	if c := must(Compact(t.Context(), m.dir))(t); c.After.Segments != 2 || c.After.Files != 6 {
		t.Errorf("compacting gave %v", c)
	}
	m.compare()
	forget("id4-1", "id1-3299")

	var plain []byte
	for _, path := range must(filepath.Glob(filepath.Join(m.dir, "*.texts")))(t) {
		frames := must(os.ReadFile(path))(t)
		plain, _ = decoder().DecodeAll(frames, plain) // it stops at the index
	}
	for text, want := range map[string]bool{"secret1-1000.": false, "id1-1000": false, "secret4-1.": false, "secret1-1001.": true, "secret5-1.": true} {
		if bytes.Contains(plain, []byte(text)) != want {
			t.Errorf("whether the files hold %s is not %t", text, want)
		}
	}
}

func TestVerifyNamesTheFileOfAnyWrongByte(t *testing.T) {
	m := newModel(t)
	m.addRun(2, 0)
	for _, path := range must(filepath.Glob(filepath.Join(m.dir, "*")))(t) {
		sound := must(os.ReadFile(path))(t)
		for i := range sound {
			spoilt := slices.Clone(sound)
			spoilt[i] ^= 0x40
			check(t, os.WriteFile(path, spoilt, 0o666))
			if _, err := Verify(t.Context(), m.dir); !errors.Is(err, ErrDamaged) || !strings.HasPrefix(err.Error(), path) {
				t.Fatalf("with byte %d of %s changed: %v", i, path, err)
			}
		}
		check(t, os.WriteFile(path, sound, 0o666))
	}
}

func TestVerifyHoldsTheKeysToTheTexts(t *testing.T) {
	m := newModel(t)
	m.addRun(5, 0)
	check(t, change(t.Context(), m.dir, func(_ Draft, s *Snapshot) error {
		s.Segments = []Segment{{End: s.NextNumber(), Keys: s.Segments[0].Keys[1:]}}
		return nil
	}))
	if _, err := Verify(t.Context(), m.dir); !errors.Is(err, ErrDamaged) {
		t.Errorf("a state that lacks keys gives %v", err)
	}
}

func TestAStateOfAnotherKindIsRefused(t *testing.T) {
	m := newModel(t)
	m.addRun(1, 0)
	s := must(Read(t.Context(), m.dir))(t)
	s.Settings.BandRows++
	if _, err := s.Plan(); err == nil || !strings.Contains(err.Error(), "keys that this program does not compute") {
		t.Errorf("other keys give %v", err)
	}
	later := format
	later.Version++
	check(t, os.WriteFile(s.manifestPath(), must(later.Encode(s.Manifest))(t), 0o666))
	if _, err := Open(t.Context(), m.dir); err == nil || !strings.Contains(err.Error(), "use a newer one") {
		t.Errorf("a later format gives %v", err)
	}
}

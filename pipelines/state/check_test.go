package state

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// These tests spoil a state and then mend its checksums, so that the damage reaches the code behind them.

func copyOfFixture(t *testing.T) *Snapshot {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("../dedup/testdata/state-1/state")))
	return must(Read(t.Context(), dir))(t)
}

func (s *Snapshot) replaceManifest(t *testing.T, value any) {
	if text, err := format.Encode(value); err == nil { // it is not, if the value is not JSON
		check(t, os.WriteFile(s.manifestPath(), text, 0o666))
	}
}

// exercise does all that can be done to a state. Anything may fail, but must say where.
func exercise(t *testing.T, dir string) {
	ctx := t.Context()
	try := func(_ any, err error) {
		t.Helper()
		if err != nil && !strings.Contains(err.Error(), dir) && !strings.Contains(err.Error(), "none of those ids") {
			t.Errorf("the error does not name the state: %v", err)
		}
	}
	try(Verify(ctx, dir))
	opened, err := Open(ctx, dir)
	if try(nil, err); err != nil {
		return
	}
	opened.Close(ctx)
	keys, reader := []uint64{0, math.MaxUint64}, opened.NewReader(opened.NextNumber())
	for _, f := range opened.keyFiles() {
		keys = append(keys, f.First<<(64-keyBits), f.Last<<(64-keyBits))
	}
	slices.Sort(keys)
	var numbers []uint64
	try(nil, reader.Probe(ctx, slices.Compact(keys), func(_ int, number uint64) { numbers = append(numbers, number) }))
	for _, number := range numbers {
		try(reader.Fetch(ctx, []uint64{number}))
		opened.RunOf(number)
	}
	try(opened.ReadInputs(ctx, func(Input) bool { return true }))
	try(Compact(ctx, dir))
	try(Forget(ctx, dir, []string{"ferry"}))
}

func FuzzManifest(f *testing.F) {
	text, err := os.ReadFile("../dedup/testdata/state-1/state/manifest")
	if err != nil {
		f.Fatal(err)
	}
	_, body, _ := bytes.Cut(text, []byte("\n"))
	// The first use of each field gets each of some extreme values.
	seen := map[string]bool{}
	for _, at := range regexp.MustCompile(`("\w+"):(\d+|"[^"]*")`).FindAllSubmatchIndex(body, -1) {
		if name := string(body[at[2]:at[3]]); !seen[name] || name == `"last"` || name == `"end"` {
			seen[name] = true
			for _, value := range []string{"0", "-1", "900000000000", "18446744073709551615", `""`, `"../x"`} {
				f.Add(slices.Concat(body[:at[4]], []byte(value), body[at[5]:]))
			}
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s := copyOfFixture(t)
		s.replaceManifest(t, json.RawMessage(body))
		exercise(t, s.Dir)
	})
}

// FuzzFiles overwrites a part of one file: of its first page before compression, or else of its stored bytes.
func FuzzFiles(f *testing.F) {
	for file := range uint8(3) {
		for back := uint16(4); back <= indexEntryBytes; back += 4 {
			f.Add(file, false, back, []byte{0xff, 0xff, 0xff, 0x7f})
		}
		for back := range uint16(4) {
			f.Add(file, true, 1+20*back, bytes.Repeat([]byte{0xff}, 11))
		}
		f.Add(file, false, uint16(0), []byte("\x28\xb5\x2f\xfd\xc0\x00\x00\x00\x00\x00\x0f\x00\x00\x00")) // a frame of 60 GB
		f.Add(file, true, uint16(0), []byte{0, 0xff, 0x7f})
	}
	f.Fuzz(func(t *testing.T, which uint8, plain bool, back uint16, patch []byte) {
		s := copyOfFixture(t)
		file := []*File{&s.Segments[0].Keys[0], &s.Texts[0], &s.Inputs[0]}[which%3]
		spoil := func(data []byte) []byte {
			copy(data[(len(data)-int(back)%len(data))%len(data):], patch)
			return data
		}
		if plain && which%3 > 0 {
			var pages []page
			check(t, scan(t.Context(), s.Dir, *file, func(p page) error {
				if p.data = slices.Clone(p.data); len(pages) == 0 {
					p.data = encoder().EncodeAll(spoil(must(decoder().DecodeAll(p.data, nil))(t)), nil)
				}
				pages = append(pages, p)
				return nil
			}))
			*file = must(Draft{s.Dir, "000001-A-"}.write(t.Context(), kindOf(file.Name), pages))(t)
		} else {
			path := filepath.Join(s.Dir, file.Name)
			data := spoil(must(os.ReadFile(path))(t))
			spoilt := openFile{index: data[len(data)-file.Pages*indexEntryBytes:]}
			for i := range file.Pages {
				if from, to := spoilt.offset(i), spoilt.offset(i+1); from <= to && to <= len(data) {
					binary.LittleEndian.PutUint32(spoilt.index[i*indexEntryBytes+24:], checksum(data[from:to]))
				}
			}
			file.Checksum = checksum(spoilt.index)
			check(t, os.WriteFile(path, data, 0o666))
		}
		s.replaceManifest(t, s.Manifest)
		exercise(t, s.Dir)
	})
}

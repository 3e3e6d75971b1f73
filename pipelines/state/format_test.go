package state

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/pipelines/storage"
)

// Stored states depend on every value in this file. If one changes, they stop matching: keep the old code for them, and give
// the new a version of the format.

func TestTheKeysOfEachMethodNeverChange(t *testing.T) {
	for _, c := range []struct {
		settings dedup.Settings
		want     string
	}{
		{dedup.Settings{}, "1 of 16x6: 255905df57759df0"},
		{dedup.Settings{Tokens: text.Tokens{Unit: text.Words, K: 1}, Recall: 0.5}, "1 of 10x12: 5ae20ddd9fdece15"},
		{dedup.Settings{Tokens: text.Tokens{Unit: text.Chars, K: 5}}, "1 of 16x6: 4563ae06ef37865c"},
		{dedup.Settings{Tokens: text.Tokens{Unit: text.Items}}, "1 of 16x6: 05029e0893e30f78"},
		{dedup.Settings{Recall: 1}, "0 of 0x0: 6a8f8ba796429084"},
		{dedup.Settings{Method: dedup.Supershingle}, "2 of 6x14: 942a06c64c3bf4c1"},
		{dedup.Settings{Method: dedup.Exact}, "0 of 0x0: c10d64edc1e7de2e"},
		{dedup.Settings{Method: dedup.Weighted}, "1 of 16x6: f5de8169d6e84aeb"},
		{dedup.Settings{Method: dedup.Weighted, Threshold: ratio.MustParse("0.4")}, "1 of 70x3: 926d3e5a515cb968"},
		{dedup.Settings{Method: dedup.Weighted, Recall: 1}, "0 of 0x0: 2b4d982889658189"},
	} {
		s := NewSettings(must(dedup.NewPlan(c.settings))(t), nil)
		if got := fmt.Sprintf("%d of %dx%d: %s", s.BandsNeeded, s.Bands, s.BandRows, s.Fingerprint); got != c.want {
			t.Errorf("%v gives %q, want %q", s, got, c.want)
		}
	}
}

func TestTheBytesOfFormat1(t *testing.T) {
	draft, rows := Draft{Dir: t.TempDir()}, make([]byte, 2*KeyRowBytes)
	PutKey(rows, 0xf1f2f3f4f5f6f7f8, 7)
	PutKey(rows[KeyRowBytes:], 0x0102030405060708, 0x0a0b0c0d)
	keys := must(draft.WriteKeys(t.Context(), [][]byte{rows}))(t)[0]
	expect := func(what string, got []byte, want ...string) {
		if got, want := hex.EncodeToString(got), strings.ReplaceAll(strings.Join(want, ""), " ", ""); got != want {
			t.Errorf("%s are\n%s, want\n%s", what, got, want)
		}
	}
	expect("the keys", must(os.ReadFile(filepath.Join(draft.Dir, keys.Name)))(t),
		"060504030201 0d0c0b0a", "f6f5f4f3f2f1 07000000", // two rows
		"0605040302010000 f6f5f4f3f2f10000 02000000 14000000 63e1be64") // the index: first, last, rows, end, checksum

	// The compressor may improve, so pages are pinned as they are before it.
	plain := func(f File) (data []byte) {
		check(t, scan(t.Context(), draft.Dir, f, func(p page) (err error) {
			data, err = decoder().DecodeAll(p.data, data)
			return err
		}))
		return data
	}
	w := draft.NewTextWriter()
	check(t, w.Add(t.Context(), &Document{Number: 1000, Record: 3, File: []byte("f"), ID: []byte("id"), Text: []byte("oak")}))
	check(t, w.Add(t.Context(), &Document{Number: 1002, Record: 300, File: []byte("f"), Block: []byte("b"), Text: []byte("ash")}))
	expect("the texts", plain(must(w.Finish(t.Context()))(t)[0]),
		"00 0b 03 0166 026964 00 036f616b", // number, length, record, file, id, block, text
		"02 0b ac02 0166 00 0162 03617368")
	in := Input{Run: 9, File: storage.File{Path: "/f", Size: 5, Version: "1"}, Name: "f", Rel: "r", Format: "csv", Sum: []byte{0xee}, Passed: true}
	expect("the inputs", plain(must(draft.WriteInputs(t.Context(), []Input{in}))(t)[0]),
		"00 11 01 05 022f66 0131 0166 0172 03637376 01ee") // run, length, passed, size, path, version, name, rel, format, sum
}

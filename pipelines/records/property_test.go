package records_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/records"
)

// A model is a random file, held in pieces so that what reading and copying should give is known.
type model struct {
	name       string
	head, tail string
	separator  string
	rows, gaps []string // a gap is empty rows before a row
	want       []string
	utf16      bool
}

func pick(rng *rand.Rand, choices ...string) string { return choices[rng.IntN(len(choices))] }

func newModel(t *testing.T, rng *rand.Rand) *model {
	format, end := pick(rng, "txt", "csv", "jsonl", "json"), pick(rng, "\n", "\r\n", "\r")
	m := &model{name: "a." + format + pick(rng, "", "", ".gz", ".zst"), head: pick(rng, "", "\uFEFF")}
	m.utf16 = m.head != "" && rng.IntN(3) == 0
	delimiter := pick(rng, ",", ";", "\t", "|")
	switch format {
	case "csv":
		m.head += pick(rng, "", "A title"+end+end, "sep="+delimiter+end) + "id" + delimiter + "text" + end
	case "json":
		m.head, m.separator, m.tail = m.head+"["+end, ","+end, end+"]"+end
	}
	for i := range 1 + rng.IntN(30) {
		value, gap := "x", ""
		for range rng.IntN(12) {
			value += pick(rng, "a", "é", "語", " ", ",", ";", "\t", "|", `"`, `\`, "}", pick(rng, "\n", "\r\n", "b"))
		}
		value += "y"
		encoded, err := json.Marshal(map[string]any{"id": i, "text": value, "other": []string{value}})
		must(t, err)
		row, want := string(encoded), fmt.Sprintf("%d:%d=%s", i+1, i, value)
		switch format {
		case "txt":
			value = strings.NewReplacer("\r", "", "\n", "").Replace(value)
			row, want = pick(rng, "", " ")+value+end, fmt.Sprintf("%d:%s", i+1, value)
		case "csv":
			if strings.ContainsAny(value, delimiter+"\r\n") || rng.IntN(2) == 0 {
				value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
			}
			row, gap = fmt.Sprint(i, delimiter, value, end), pick(rng, "", "", "", end, delimiter+end)
		case "jsonl":
			row += end
		}
		m.rows, m.gaps, m.want = append(m.rows, row), append(m.gaps, gap), append(m.want, want)
	}
	if last := len(m.rows) - 1; rng.IntN(2) == 0 {
		m.rows[last] = strings.TrimSuffix(m.rows[last], end)
	}
	return m
}

// text returns the file with the kept rows, and the line on which each begins.
func (m *model) text(t *testing.T, keep func(number int64) bool) (text string, lines []int) {
	text = m.head
	for i, row := range m.rows {
		if text += m.gaps[i]; keep(int64(i + 1)) {
			if len(lines) > 0 {
				text += m.separator
			}
			lines = append(lines, 1+strings.Count(text, "\n")+strings.Count(text, "\r")-strings.Count(text, "\r\n"))
			text += row
		}
	}
	if text += m.tail; m.utf16 {
		text = utf16(t, unicode.LittleEndian, text)
	}
	return text, lines
}

func copyKept(t testing.TB, s *records.Source, keep func(number int64) bool) string {
	t.Helper()
	var packed bytes.Buffer
	must(t, s.CopyKept(t.Context(), 0, keep, &packed))
	codec, _ := compression.Of(s.Files[0].Name)
	r, err := codec.NewReader(&packed)
	must(t, err)
	text, err := io.ReadAll(r)
	must(t, err)
	must(t, r.Close())
	return string(text)
}

func TestRandomFilesReadLocateAndCopyAlikeInAnySplits(t *testing.T) {
	files{}.enter(t)
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		m := newModel(t, rng)
		text, lines := m.text(t, func(int64) bool { return true })
		must(t, os.WriteFile(m.name, pack(t, m.name, text), 0o600))
		for _, size := range []int64{0, 1 + rng.Int64N(8), 9 + rng.Int64N(200)} {
			source, err := resolve(t, options{SplitBytes: size}, m.name)
			must(t, err)
			if got, err := readAll(t, source); err != nil || !slices.Equal(got, m.want) {
				t.Fatalf("seed %d, splits of %d, %q:\ngot  %q, %v\nwant %q", seed, size, text, got, err, m.want)
			}

			row := rng.IntN(len(lines))
			if got, want := locateNumber(t, source, int64(row+1)), fmt.Sprintf("%s:%d", m.name, lines[row]); got != want {
				t.Fatalf("seed %d, splits of %d: record %d is at %s, want %s", seed, size, row+1, got, want)
			}

			mask := rng.Uint64() & rng.Uint64()
			keep := func(number int64) bool { return mask>>number&1 == seed%2 }
			if want, _ := m.text(t, keep); copyKept(t, source, keep) != want {
				t.Fatalf("seed %d, splits of %d: copied\n%q, want\n%q", seed, size, copyKept(t, source, keep), want)
			}
		}
	}
}

func locateNumber(t *testing.T, s *records.Source, number int64) string {
	t.Helper()
	ordinal := number - 1
	for split := range s.Splits {
		count, err := s.Chunks(t.Context(), split, func(c *records.Chunk) error {
			c.Release()
			return nil
		})
		must(t, err)
		if ordinal < count {
			return s.Locate(t.Context(), split, ordinal)
		}
		ordinal -= count
	}
	return "nowhere"
}

func TestCopyOfManyCompressedBlocks(t *testing.T) {
	var all, odd strings.Builder
	for i := range 40_000 {
		line := fmt.Sprintln(i, strings.Repeat("x", 1000))
		if all.WriteString(line); i%2 == 0 {
			odd.WriteString(line)
		}
	}
	files{"a.txt.zst": all.String()}.enter(t)
	source, err := resolve(t, options{}, "a.txt.zst")
	must(t, err)
	if got := copyKept(t, source, func(number int64) bool { return number%2 == 1 }); got != odd.String() {
		t.Errorf("the copy has %d bytes and differs from the %d wanted", len(got), odd.Len())
	}
}

// Whatever the bytes, reading does not panic, does not depend on the splits, and a full copy is the same bytes.
func FuzzAnyFile(f *testing.F) {
	names := []string{"a.txt", "a.csv", "a.tsv", "a.jsonl", "a.json"}
	for format := range names {
		for _, seed := range []string{"id,text\n1,\"a\r\nb\"\n\n2,\"c\n", "T\n\na;b\r1;2", "[{\"text\":\"a\\n\"}, {\"id\":1}]", "{\"a\":[1]}\n\n{\"a\":\xff}", "\uFEFFsep=|\na|b"} {
			f.Add(seed, uint8(format), uint8(format), format%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, content string, format, size uint8, noHeader bool) {
		name := names[int(format)%len(names)]
		files{name: content}.enter(t)
		o := options{SkipBad: true, NoHeader: noHeader, Columns: []string{"1"}}
		want, wantErr := read(t, o, name)
		o.SplitBytes = 1 + int64(size)
		source, err := resolve(t, o, name)
		var got []string
		if err == nil {
			got, err = readAll(t, source)
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("in splits: %q, %v; whole: %q, %v", got, err, want, wantErr)
		}
		isUTF16 := strings.HasPrefix(content, "\xff\xfe") || strings.HasPrefix(content, "\xfe\xff")
		if err == nil && !isUTF16 && copyKept(t, source, func(int64) bool { return true }) != content {
			t.Fatal("a copy of every record differs from the file")
		}
	})
}

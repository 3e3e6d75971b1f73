package records_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func trimmed(value string) string {
	return strings.TrimFunc(value, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\uFEFF' })
}

// Whatever its cells hold, a table that encoding/csv wrote under a plain header is read with the right delimiter and header.
func FuzzSniffing(f *testing.F) {
	f.Add("a;b~c|d~id~text", uint8(0), false)
	f.Add("x,y~\"~line\nbreak~", uint8(1), true)
	f.Fuzz(func(t *testing.T, cells string, dialect uint8, named bool) {
		if !utf8.ValidString(cells) || strings.ContainsAny(cells, "\r\x00") {
			return
		}
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = rune(",;\t|"[dialect%4])
		table, o := [][]string{{"id", "text"}}, options{}
		if named {
			table[0][1], o = "street", column("street")
		}
		var want []string
		for i, cell := range strings.Split(cells, "~") {
			table, want = append(table, []string{fmt.Sprint("r", i), cell}), append(want, fmt.Sprintf("%d:r%d=%s", i+1, i, trimmed(cell)))
		}
		must(t, w.WriteAll(table))
		files{"a.csv": text.String()}.enter(t)
		if got, err := read(t, o, "a.csv"); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q:\ngot  %q, %v\nwant %q", text.String(), got, err, want)
		}
	})
}

// The value under a key is what encoding/json finds there, in JSON Lines and in an array.
func FuzzJSONRecords(f *testing.F) {
	f.Add(`{"a":1,"text":"x"}` + "\n" + `{"a":[2],"text":"\u00e9"}` + "\n" + `{"text":"y","b":{"text":"z"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		rows := strings.Split(`{"text":"first"}`+"\n"+text, "\n")
		var want []string
		for i, row := range rows {
			var members map[string]any
			if json.Unmarshal([]byte(row), &members) != nil || members == nil || !utf8.ValidString(row) || strings.ContainsAny(row, "\r") {
				return
			}
			for key, value := range members {
				_, isText := value.(string)
				if name := strings.ToLower(trimmed(key)); name == "id" || strings.EqualFold(name, "text") && (key != "text" || !isText) {
					return
				}
			}
			value, _ := members["text"].(string)
			want = append(want, fmt.Sprintf("%d:%s", i+1, trimmed(value)))
		}
		files{"a.jsonl": strings.Join(rows, "\n"), "a.json": "[" + strings.Join(rows, ",") + "]"}.enter(t)
		for _, name := range []string{"a.jsonl", "a.json"} {
			if got, err := read(t, column("text"), name); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s:\ngot  %q, %v\nwant %q", name, got, err, want)
			}
		}
	})
}

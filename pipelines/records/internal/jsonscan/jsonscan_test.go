package jsonscan

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// extension matches whatever might be accepted here and not by encoding/json.
var extension = regexp.MustCompile(`NaN|Infinity|\\|[\x00-\x1f]`)

func FuzzValueAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -2.5e+3, true, null], "b\\": {"c": "d\"e"}}`, `[ ]`, `{ }`, `0`, `01`, `-`, `1.`, `1e`, `[1,]`, `{"a":1,}`,
		`{"a" 1}`, `{a:1}`, `"open`, `[1 2]`, `nul`, `nulx`, `[NaN, -Infinity]`, strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(text)
		start := Space(data, 0)
		end, err := Value(data, start)
		accepted, valid := err == nil && Space(data, end) == len(data), json.Valid(data)
		if accepted != valid && (valid || !extension.MatchString(text)) {
			t.Fatalf("%q: accepted is %t (%v), and json.Valid is %t", text, accepted, err, valid)
		}
		// A reader tells a value that needs more input from a bad one by ErrEnd.
		for cut := start; valid && cut < min(end, 200); cut++ {
			if partEnd, err := Value(data[:cut], start); !errors.Is(err, ErrEnd) && (err != nil || partEnd != cut) {
				t.Fatalf("%q cut at %d: got %d, %v", text, cut, partEnd, err)
			}
		}
	})
}

func FuzzUnquoteAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		``, `plain`, `a\nb\\c\/\"\b\f\r\t and some more text\n`, `r\u00edo \ud83d\ude00`, `\ud83d alone \ude00\ud83d\u0041`, `\x`, `\u12`, `\u12g4 and more`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, inside string) {
		quoted := []byte(`"` + inside + `"`)
		if end, err := Value(quoted, 0); err != nil || end != len(quoted) {
			return
		}
		buffer := []byte("kept")
		got, err := Unquote(quoted, &buffer)
		if !utf8.ValidString(inside) || strings.ContainsFunc(inside, func(r rune) bool { return r < ' ' }) {
			return
		}
		var want string
		if wantErr := json.Unmarshal(quoted, &want); (err == nil) != (wantErr == nil) || string(got) != want || string(buffer[:4]) != "kept" {
			t.Fatalf("%s: got %q, %v; want %q, %v", quoted, got, err, want, wantErr)
		}
	})
}

func FuzzALayoutAgreesWithObject(f *testing.F) {
	f.Add(`{"a":1,"long key" : [2] }`, `{"a":"x","long key" : {"b":null} } `)
	f.Add(`{"a":1}`, `{"a":1,"b":2}`)
	f.Add(`{"a":1}`, `{"a":01}`)
	f.Add(`{}`, `{}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		var layout Layout
		end, err := Value([]byte(first), 0)
		if err != nil {
			return
		}
		layout.Learn([]byte(first[:end]))
		if _, ok := layout.Match([]byte(first), 0); ok != (len(layout.Members) > 0) {
			t.Fatalf("%q does not match its own layout", first)
		}
		matchEnd, ok := layout.Match([]byte(second), 0)
		if !ok {
			return
		}
		var got, want []string
		for _, m := range layout.Members {
			got = append(got, string(m.Key), second[m.Start:m.End])
		}
		end, err = Object([]byte(second), 0, func(key, value []byte) error {
			want = append(want, string(key), string(value))
			return nil
		})
		if err != nil || end != matchEnd || !slices.Equal(got, want) {
			t.Fatalf("matched %q up to %d; scanned %q up to %d, %v", got, matchEnd, want, end, err)
		}
	})
}

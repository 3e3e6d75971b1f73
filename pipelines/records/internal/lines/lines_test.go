package lines

import (
	"bytes"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var lineEnd = regexp.MustCompile("\r\n|\r|\n")

// everyText calls check with every text of up to 7 bytes over a letter, CR and LF.
func everyText(prefix string, check func(text string)) {
	check(prefix)
	if len(prefix) < 7 {
		for _, b := range "a\r\n" {
			everyText(prefix+string(b), check)
		}
	}
}

func TestCountAndSplitAgreeWithARegexp(t *testing.T) {
	check := func(text string) {
		want := lineEnd.Split(text, -1)
		if got := Count([]byte(text)); got != len(want)-1 {
			t.Fatalf("Count(%q) = %d, want %d", text, got, len(want)-1)
		}
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}
		spans := make([]Span, len(want))
		Split([]byte(text), spans)
		var got []string
		for _, span := range spans {
			got = append(got, string(span.Of([]byte(text))))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("Split(%q) = %q, want %q", text, got, want)
		}
	}
	everyText("", check)
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		text := make([]byte, rng.IntN(300))
		for i := range text {
			text[i] = "\n\x0b\x8a\x00a"[rng.IntN(5)] // and bytes that word-wide arithmetic could take for LF
		}
		check(string(text))
	}
}

func TestRangeReadsTheLinesThatBeginInIt(t *testing.T) {
	everyText("", func(text string) {
		starts := []int{0}
		for _, end := range lineEnd.FindAllStringIndex(text, -1) {
			starts = append(starts, end[1])
		}
		starts = append(starts, len(text))
		nextStart := func(from int) int {
			i, _ := slices.BinarySearch(starts, from)
			return starts[i]
		}
		for from := range len(text) {
			for to := from + 1; to <= min(from+3, len(text)); to++ {
				r, err := Range(iotest.HalfReader(strings.NewReader(text[max(from-1, 0):])), int64(to-from), from > 0)
				if err != nil {
					t.Fatal(err)
				}
				got, err := io.ReadAll(r)
				if want := text[nextStart(from):nextStart(to)]; err != nil || string(got) != want {
					t.Fatalf("bytes %d to %d of %q: got %q, %v; want %q", from, to, text, got, err, want)
				}
			}
		}
	})
}

func TestRangeReportsAShortFile(t *testing.T) {
	r, err := Range(bytes.NewReader([]byte("ab\n")), 10, false)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(r); err == nil {
		t.Error("a file shorter than its range was read without an error")
	}
}

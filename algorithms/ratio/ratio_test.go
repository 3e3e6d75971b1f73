package ratio

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Ratio{
		"0.8": {4, 5}, ".55": {11, 20}, "1": {1, 1}, "1.0": {1, 1}, "4/6": {2, 3}, "0.000000001": {1, MaxDen},
	} {
		got, err := Parse(" " + text + " ")
		if got != want || err != nil || got.Check() != nil || MustParse(got.String()) != want {
			t.Errorf("Parse(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"0": "every pair", "80": "did you mean 0.8?", "85%": "did you mean 0.85?", "-0.5": "above 0", "101": "at most 1",
		"": "not a number", "NaN": "not a number", "0,8": "not a number", "1/0": "not a number", "1e999999999": "not a number",
		"0.6666666667": "9 decimal places",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q): error %v, want one with %q", text, err, want)
		}
	}
	for _, r := range []Ratio{{}, {0, 1}, {3, 2}, {-1, -2}} {
		if r.Check() == nil {
			t.Errorf("%#v passed Check", r)
		}
	}
}

func TestExactWhereFloatsFail(t *testing.T) {
	if got := MustParse("0.55").Ceil(100); got != 55 {
		t.Errorf("ceil(0.55*100) = %d", got)
	}
	if got := MustParse("0.29").Floor(100); got != 29 {
		t.Errorf("floor(0.29*100) = %d", got)
	}
	if r := MustParse("0.8"); !r.Reached(28, 35) || r.Reached(28, 36) || !r.Reached(1<<62, 1<<62) {
		t.Error("Reached is not exact")
	}
}

func TestJSON(t *testing.T) {
	want := [3]Ratio{{4, 5}, {2, 3}, {}}
	data, err := json.Marshal(want)
	if err != nil || string(data) != `["0.8","2/3",""]` {
		t.Fatalf("Marshal = %s, %v", data, err)
	}
	var got [3]Ratio
	if err := json.Unmarshal(data, &got); err != nil || got != want {
		t.Errorf("Unmarshal = %v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0.8", "2/3", "80%", "1.", "-0", "010/17", "0.0000000001", "0x1/2", "1e-1", " .5 "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Parse(text)
		if err != nil {
			return
		}
		top, bottom, isFraction := strings.Cut(strings.TrimSpace(text), "/")
		want, _ := strconv.ParseFloat(top, 64)
		if divisor, _ := strconv.ParseFloat(bottom, 64); isFraction {
			want /= divisor
		}
		if again, err := Parse(r.String()); err != nil || again != r || r.Check() != nil || math.Abs(r.Float()-want) > 1e-12 {
			t.Errorf("%q is read as %d/%d, and that as %v, %v", text, r.Num, r.Den, again, err)
		}
	})
}

package results_test

import (
	"context"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/results"
)

func ExampleTable_Print() {
	table, err := results.New(results.Options{}, []results.Column{{Name: "id"}, {Name: "similarity", Type: results.Float}})
	if err != nil {
		log.Fatal(err)
	}
	err = table.Print(context.Background(), os.Stdout, func(rows *results.Rows) error {
		rows.Text([]byte("=1+1"))
		rows.Float(2.0 / 3)
		rows.End()
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// id,similarity
	// '=1+1,0.666667
}

// cell returns the row of a CSV table of one column.
func cell(t *testing.T, write func(*results.Rows)) string {
	t.Helper()
	table, err := results.New(results.Options{}, columns[:1])
	must(t, err)
	var text strings.Builder
	must(t, table.Print(t.Context(), &text, func(rows *results.Rows) error {
		write(rows)
		rows.End()
		return nil
	}))
	return strings.TrimSuffix(strings.TrimPrefix(text.String(), "left\n"), "\n")
}

func TestIntegers(t *testing.T) {
	values := []int64{math.MinInt64, math.MaxInt64}
	for power := int64(1); power < 1e18; power *= 10 {
		values = append(values, power-1, power, power+1, -power)
	}
	for _, value := range values {
		if got := cell(t, func(r *results.Rows) { r.Int(value) }); got != strconv.FormatInt(value, 10) {
			t.Errorf("%d is written as %s", value, got)
		}
	}
}

func TestFloats(t *testing.T) {
	for value, want := range map[float64]string{
		0: "0", 1: "1", 10: "10", 0.8: "0.8", 0.05: "0.05", 1.0 / 3: "0.333333", 2.0 / 3: "0.666667", 0.000001: "0.000001",
		0.9999996: "0.999999", math.Nextafter(1, 0): "0.999999", 1.9999996: "2", -1e-9: "0", -2.5: "-2.5",
		123456789.25: "123456789.25", 1e15: "1000000000000000", math.Inf(1): "+Inf", math.NaN(): "NaN",
	} {
		if got := cell(t, func(r *results.Rows) { r.Float(value) }); got != want {
			t.Errorf("%v is written as %s, want %s", value, got, want)
		}
	}
}

func TestFormulaGuard(t *testing.T) {
	for value, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "@SUM(A1)": "'@SUM(A1)", "-1+2": "'-1+2", "-A1": "'-A1", "-1.2.3": "'-1.2.3",
		"\t=1": "\"'\t=1\"", "\r=1": "\"'\r=1\"", `=A("b","c")`: `"'=A(""b"",""c"")"`, "a;=1": `"a;=1"`,
		"-5": "-5", "-0.25": "-0.25", "-": "-", "a=b": "a=b", "007": "007", "": `""`,
	} {
		if got := cell(t, func(r *results.Rows) { r.Text([]byte(value)) }); got != want {
			t.Errorf("%q is written as %q, want %q", value, got, want)
		}
	}
}

func TestOnlyDelimitedTextIsGuarded(t *testing.T) {
	for _, test := range []struct {
		name    string
		raw     bool
		guarded int64
		want    string
	}{
		{"a.csv", false, 1, "'=name\n'=1\n"},
		{"a.TSV", false, 1, "'=name\n'=1\n"},
		{"a", true, 0, "=name\n=1\n"},
		{"a.jsonl", false, 0, `{"=name":"=1"}` + "\n"},
		{"a.json", false, 0, "[\n" + `{"=name":"=1"}` + "\n]\n"},
	} {
		path := t.TempDir() + "/" + test.name
		table, err := results.New(results.Options{Path: path, RawCells: test.raw, Staging: t.TempDir()}, []results.Column{{Name: "=name"}})
		must(t, err)
		part, err := table.WritePart(t.Context(), 0, func(rows *results.Rows) error {
			rows.Text([]byte("=1"))
			rows.End()
			return nil
		})
		must(t, err)
		must(t, table.Commit(t.Context(), []results.Part{part}, nil))
		if got := string(readFile(t, path)); got != test.want || part.Guarded != test.guarded || part.Rows != 1 {
			t.Errorf("%s: got %q and %+v", test.name, got, part)
		}
	}
}

// BenchmarkPairs writes five million pairs of record numbers below a million.
func BenchmarkPairs(b *testing.B) {
	const rowCount, partCount = 5_000_000, 8
	random := rand.New(rand.NewPCG(1, 2))
	var numbers [1 << 16]int64
	for i := range numbers {
		numbers[i] = random.Int64N(1_000_000)
	}
	pairs := func(count int) func(*results.Rows) error {
		return func(rows *results.Rows) error {
			for i := range count {
				rows.Int(int64(i / 5))
				rows.Int(numbers[uint16(i)])
				rows.Int(numbers[uint16(i)] % 11)
				rows.End()
			}
			return nil
		}
	}
	pairColumns := []results.Column{{Name: "left"}, {Name: "right"}, {Name: "distance", Type: results.Int}}
	b.Run("encode", func(b *testing.B) {
		table, err := results.New(results.Options{}, pairColumns)
		must(b, err)
		for b.Loop() {
			must(b, table.Print(b.Context(), io.Discard, pairs(rowCount)))
		}
	})
	for _, name := range []string{"pairs.csv", "pairs.csv.zst", "pairs.csv.gz", "pairs.jsonl", "pairs.parquet"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				table, err := results.New(results.Options{Path: b.TempDir() + "/" + name, Staging: b.TempDir()}, pairColumns)
				must(b, err)
				parts := make([]results.Part, partCount)
				for i := range parts {
					parts[i], err = table.WritePart(b.Context(), int64(i), pairs(rowCount/partCount))
					must(b, err)
				}
				must(b, table.Commit(b.Context(), parts, nil))
			}
		})
	}
}

package records_test

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

type tableRow struct {
	ID      uint64             `parquet:"id"`
	Text    string             `parquet:"text,zstd"`
	Small   int32              `parquet:"small"`
	Wide    uint32             `parquet:"wide"`
	Raw     []byte             `parquet:"raw"`
	Price   int64              `parquet:"price,decimal(2:12)"`
	Time    time.Time          `parquet:"time,timestamp(microsecond)"`
	Day     int32              `parquet:"day,date"`
	Score   float64            `parquet:"score"`
	Flag    bool               `parquet:"flag"`
	Late    *string            `parquet:"late,optional"`
	Tags    []string           `parquet:"tags,list"`
	Weights map[string]float64 `parquet:"weights"`
	Meta    struct {
		Lang string `parquet:"lang"`
	} `parquet:"meta"`
	Deep [][]int32 `parquet:"deep,list"`
}

func tableRows(n int) []tableRow {
	rows := make([]tableRow, n)
	for i := range rows {
		rows[i] = tableRow{
			ID: math.MaxUint64 - uint64(i), Text: fmt.Sprint(" doc", i), Small: -1, Wide: math.MaxUint32, Raw: []byte{' ', 0xff},
			Price: int64(i - 5), Time: time.UnixMicro(int64(i - 1)).UTC(), Day: 1, Score: 0.5, Flag: i%2 == 0,
			Tags: []string{`a"`, "b", "c"}[:i%4], Weights: map[string]float64{"x": float64(i)}, Deep: [][]int32{{1}, {2, 3}},
		}
		if rows[i].Meta.Lang = "en"; i >= 1000 {
			rows[i].Late = new("late")
		}
	}
	return rows
}

func parquetFile(t *testing.T, rows []tableRow) string {
	t.Helper()
	var file bytes.Buffer
	must(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(400), parquet.PageBufferSize(512), parquet.KeyValueMetadata("origin", "test")))
	return file.String()
}

func TestParquetValues(t *testing.T) {
	two := parquetFile(t, tableRows(3)[1:])
	bad := tableRows(2)
	bad[1].Text, bad[0].Score = "\xff", math.NaN()
	extra := func(names ...string) options { return options{IDColumn: "meta.lang", Extra: names} }
	runCases(t, []fileCase{
		{"defaults", "a.parquet", two, options{}, "1:18446744073709551614=doc1 2:18446744073709551613=doc2"},
		{"integers and bytes", "a.parquet", parquetFile(t, tableRows(1)), extra("id", "small", "wide", "raw"),
			"1:en=doc0|int64(18446744073709551615)|int32(-1)|int32(4294967295)|bin( \xff)"},
		{"other scalars", "a.parquet", parquetFile(t, tableRows(1)), extra("price", "time", "day", "score", "flag", "late"),
			"1:en=doc0|num(-0.05)|1969-12-31T23:59:59.999999000|1970-01-02|num(0.5)|true|"},
		{"lists and maps", "a.parquet", two, extra("tags", "weights"), `1:en=doc1|list(["a\u0022"])|map({"x":1}) 2:en=doc2|list(["a\u0022","b"])|map({"x":2})`},
		{"no rows", "a.parquet", parquetFile(t, nil), options{}, ""},
		{"nested lists", "a.parquet", two, column("deep"), `error: column "deep" is nested too deeply`},
		{"bad text", "a.parquet", parquetFile(t, bad), options{}, `error: a.parquet: row 2: the text in column "text" is not UTF-8`},
		{"bad text skipped", "a.parquet", parquetFile(t, bad), options{SkipBad: true, IDColumn: "score"}, "1:=doc0 2!0"},
		{"over the limit", "a.parquet", two, options{MaxRecordBytes: 8}, "error: row 1: the record is longer than 8 bytes"},
		{"truncated", "a.parquet", two[:len(two)-9], options{}, "error: a.parquet: not a whole Parquet file"},
		{"renamed", "a.csv", two, options{}, "error: give --format parquet"},
	})
}

func TestParquetAcrossPagesAndRowGroups(t *testing.T) {
	rows := tableRows(1500)
	files{"a.parquet": parquetFile(t, rows)}.enter(t)
	lists := []string{`[]`, `["a\u0022"]`, `["a\u0022","b"]`, `["a\u0022","b","c"]`}
	var want []string
	for i, row := range rows {
		want = append(want, fmt.Sprintf("%d:%d=list(%s)|%s", i+1, row.ID, lists[i%4], strings.Repeat("late", i/1000)))
	}
	for size, splits := range map[int64]int{0: 1, 1: 4} {
		source, err := resolve(t, options{Columns: []string{"tags"}, Extra: []string{"late"}, SplitBytes: size}, "a.parquet")
		must(t, err)
		if got, err := readAll(t, source); err != nil || !slices.Equal(got, want) || len(source.Splits) != splits {
			t.Errorf("splits of %d: %d splits, %v, records %.300q", size, len(source.Splits), err, got)
		}
		expect(t, []string{locateNumber(t, source, 901)}, nil, "a.parquet: row 901")
	}
}

func TestParquetCopyKeepsSchemaAndValues(t *testing.T) {
	original := parquetFile(t, tableRows(1500))
	files{"a.parquet": original}.enter(t)
	source, err := resolve(t, options{}, "a.parquet")
	must(t, err)
	open := func(content string) (*parquet.File, []tableRow) {
		file, err := parquet.OpenFile(strings.NewReader(content), int64(len(content)))
		must(t, err)
		rows, err := parquet.Read[tableRow](strings.NewReader(content), int64(len(content)))
		must(t, err)
		return file, rows
	}
	before, rows := open(original)
	for _, keep := range []func(int64) bool{func(n int64) bool { return n%3 != 0 && n > 450 }, func(int64) bool { return false }} {
		want := []tableRow{}
		for i, row := range rows {
			if keep(int64(i + 1)) {
				want = append(want, row)
			}
		}
		after, got := open(copyKept(t, source, keep))
		if origin, _ := after.Lookup("origin"); origin != "test" || after.Schema().String() != before.Schema().String() {
			t.Errorf("the copy has metadata %q and schema %v, want %v", origin, after.Schema(), before.Schema())
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the copy's %d rows differ from the %d kept", len(got), len(want))
		}
	}
}

func TestDamagedParquetDoesNotPanic(t *testing.T) {
	whole := parquetFile(t, tableRows(20))
	refused := 0
	for i := 0; i < len(whole); i += 29 {
		files{"a.parquet": whole[:i] + string([]byte{whole[i] ^ 0x55}) + whole[i+1:]}.enter(t)
		if _, err := read(t, options{AllColumns: true}, "a.parquet"); err != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestAFooterIsReusedOnlyForItsOwnFile(t *testing.T) {
	for _, n := range []int{100, 120} {
		var file bytes.Buffer
		must(t, parquet.Write(&file, tableRows(n), parquet.MaxRowsPerRowGroup(2)))
		files{"a.parquet": file.String()}.enter(t)
		got, err := read(t, options{IDColumn: "small", SplitBytes: 10_000}, "a.parquet")
		must(t, err)
		expect(t, got[len(got)-1:], nil, fmt.Sprintf("%d:-1=doc%d", n, n-1))
	}
}

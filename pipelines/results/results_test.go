package results_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/parquet-go/parquet-go"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/results"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

// The names are out of alphabetical order, which Parquet must not restore.
var columns = []results.Column{{Name: "left", Type: results.Text}, {Name: "distance", Type: results.Int}, {Name: "alike", Type: results.Float}}

type row struct {
	Left     string  `json:"left" parquet:"left"`
	Distance int64   `json:"distance" parquet:"distance"`
	Alike    float64 `json:"alike" parquet:"alike"`
}

// extensionsFor gives every format on a disk, and in the slower bucket one for each way of committing.
func extensionsFor(root string) []string {
	if storage.IsLocal(root) {
		return strings.Fields(".csv .tsv .jsonl .json .parquet .csv.gz .tsv.zst .ndjson.zst .json.gz")
	}
	return strings.Fields(".csv.gz .json .parquet")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func randomRows(count int) []row {
	random := rand.New(rand.NewPCG(1, uint64(count)))
	pieces := []string{"007", "a", ",", "\t", `"`, "\n", `\`, "é", " ", "=", "\x01", "9007199254740993"}
	rows := make([]row, count)
	for i := range rows {
		rows[i] = row{Distance: int64(random.Uint64()) >> random.IntN(64), Alike: float64(random.IntN(1001)) / 1000}
		for range random.IntN(5) {
			rows[i].Left += pieces[random.IntN(len(pieces))]
		}
		if i%1000 == 500 {
			rows[i].Left = strings.Repeat("a \"long\"\ncell", 20_000)
		}
	}
	return rows
}

func filling(rows []row) func(*results.Rows) error {
	return func(out *results.Rows) error {
		for _, r := range rows {
			if number, err := strconv.ParseInt(r.Left, 10, 64); err == nil && r.Left[0] != '0' {
				out.Int(number)
			} else {
				out.Text([]byte(r.Left))
			}
			out.Int(r.Distance)
			out.Float(r.Alike)
			out.End()
		}
		return nil
	}
}

// newTable returns a table as a worker gets it: through serialisation.
func newTable(t *testing.T, options results.Options) results.Table {
	t.Helper()
	if options.Staging == "" {
		options.Staging = t.TempDir()
	}
	options.RawCells = true
	table, err := results.New(options, columns)
	must(t, err)
	var wire bytes.Buffer
	must(t, gob.NewEncoder(&wire).Encode(table))
	var received results.Table
	must(t, gob.NewDecoder(&wire).Decode(&received))
	return received
}

// stageParts cuts rows into parts, writes some twice, and lists them out of order.
func stageParts(t *testing.T, table results.Table, rows []row, count int) []results.Part {
	t.Helper()
	var parts []results.Part
	for i := range count {
		// Squares make the parts uneven.
		from, to := len(rows)*i*i/(count*count), len(rows)*(i+1)*(i+1)/(count*count)
		for range 1 + i%2 {
			part, err := table.WritePart(t.Context(), int64(i)*3, filling(rows[from:to]))
			must(t, err)
			parts = append(parts, part)
		}
	}
	slices.Reverse(parts)
	return parts
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	contents, err := storage.ReadFile(t.Context(), path)
	must(t, err)
	return contents
}

// parse reads a result with readers that share no code with its writers.
func parse(t *testing.T, path string) []row {
	t.Helper()
	contents := readFile(t, path)
	codec, name := compression.Of(path)
	text, err := codec.NewReader(bytes.NewReader(contents))
	must(t, err)
	defer func() { must(t, text.Close()) }()
	var rows []row
	switch name[strings.LastIndex(name, "."):] {
	case ".parquet":
		file, err := parquet.OpenFile(bytes.NewReader(contents), int64(len(contents)))
		must(t, err)
		if got := fmt.Sprint(file.Schema().Columns()); got != "[[left] [distance] [alike]]" {
			t.Errorf("the columns are %s", got)
		}
		rows, err = parquet.Read[row](bytes.NewReader(contents), int64(len(contents)))
		must(t, err)
	case ".json":
		array, err := io.ReadAll(text)
		must(t, errors.Join(err, json.Unmarshal(array, &rows)))
	case ".jsonl", ".ndjson":
		lines, err := io.ReadAll(text)
		must(t, err)
		for line := range bytes.Lines(lines) {
			rows = append(rows, row{})
			must(t, json.Unmarshal(line, &rows[len(rows)-1]))
		}
	case ".tsv":
		rows = parseDelimited(t, text, '\t')
	default:
		rows = parseDelimited(t, text, ',')
	}
	return rows
}

func parseDelimited(t *testing.T, text io.Reader, separator rune) []row {
	t.Helper()
	reader := csv.NewReader(text)
	reader.Comma = separator
	records, err := reader.ReadAll()
	must(t, err)
	if got := fmt.Sprint(records[0]); got != "[left distance alike]" {
		t.Errorf("the header is %s", got)
	}
	var rows []row
	for _, record := range records[1:] {
		distance, err := strconv.ParseInt(record[1], 10, 64)
		must(t, err)
		alike, err := strconv.ParseFloat(record[2], 64)
		must(t, err)
		rows = append(rows, row{record[0], distance, alike})
	}
	return rows
}

func onBothBackEnds(t *testing.T, test func(t *testing.T, root string)) {
	t.Run("local", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("cloud", func(t *testing.T) { test(t, storagetest.Start(t).URL("root")) })
}

func TestOneAnswerHoweverTheRowsAreCut(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, root string) {
		for _, extension := range extensionsFor(root) {
			for _, rows := range [][]row{nil, randomRows(1), randomRows(1500)} {
				options := results.Options{Path: root + "/out/pairs" + extension, Staging: root + "/staging"}
				must(t, newTable(t, options).WriteAll(t.Context(), filling(rows)))
				if !slices.Equal(parse(t, options.Path), rows) {
					t.Errorf("%s: WriteAll changed the %d rows", extension, len(rows))
				}
				previous := readFile(t, options.Path)
				for run, count := range []int{min(1, len(rows)), 7, 7} {
					table := newTable(t, options)
					must(t, table.Commit(t.Context(), stageParts(t, table, rows, count), nil))
					if !slices.Equal(parse(t, options.Path), rows) {
						t.Errorf("%s: %d parts changed the %d rows", extension, count, len(rows))
					}
					plainText := table.Codec == compression.None && table.Format != results.Parquet
					contents := readFile(t, options.Path)
					if (plainText || run == 2) && !bytes.Equal(contents, previous) {
						t.Errorf("%s: %d rows in %d parts gave other bytes", extension, len(rows), count)
					}
					previous = contents
				}
			}
		}
	})
}

func TestParquetPartOfSeveralRowGroups(t *testing.T) {
	rows := make([]row, 1<<20+5)
	for i := range rows {
		rows[i] = row{Left: "a", Distance: int64(i)}
	}
	table := newTable(t, results.Options{Path: t.TempDir() + "/pairs.parquet"})
	must(t, table.Commit(t.Context(), stageParts(t, table, rows, 1), nil))
	if !slices.Equal(parse(t, table.Options.Path), rows) {
		t.Error("the rows changed")
	}
}

func TestStandardOutput(t *testing.T) {
	table := newTable(t, results.Options{Path: "-"})
	parts := stageParts(t, table, []row{{"a,b", 1, 0.5}, {"7", -2, 1}}, 2)
	var stdout strings.Builder
	must(t, table.Commit(t.Context(), parts, &stdout))
	if want := "left,distance,alike\n\"a,b\",1,0.5\n7,-2,1\n"; stdout.String() != want {
		t.Errorf("got %q, want %q", stdout.String(), want)
	}

	// As `| head` does, the reader leaves while parts are being copied.
	reader, writer, err := os.Pipe()
	must(t, err)
	closed := make(chan error)
	go func() {
		_, err := io.CopyN(io.Discard, reader, 100)
		closed <- errors.Join(err, reader.Close())
	}()
	if err := table.Commit(t.Context(), stageParts(t, table, randomRows(5000), 3), writer); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("a closed pipe: got %v, want EPIPE", err)
	}
	must(t, errors.Join(<-closed, writer.Close()))
}

// snapshot returns the contents of the files below root, and checks that no temporary one is left.
func snapshot(t *testing.T, root string) map[string]string {
	t.Helper()
	listing, err := storage.Match(t.Context(), root)
	must(t, err)
	if len(listing.Hidden) > 0 {
		t.Errorf("left behind: %q", listing.Hidden)
	}
	files := map[string]string{}
	for _, file := range listing.Files {
		files[strings.TrimPrefix(file.Path, root+"/")] = string(readFile(t, file.Path))
	}
	return files
}

func TestAFailureLeavesTheEarlierOutput(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, root string) {
		interrupted, cancel := context.WithCancel(t.Context())
		cancel()
		for _, extension := range []string{".csv", ".json.gz", ".parquet"} {
			for _, shards := range []int{0, 3} {
				table := newTable(t, results.Options{Path: root + "/out/pairs" + extension, Shards: shards, Staging: root + "/staging"})
				must(t, table.WriteAll(t.Context(), filling(randomRows(5))))
				before := snapshot(t, root+"/out")
				parts := stageParts(t, table, randomRows(50), 3)
				lost, different := slices.Clone(parts), append(slices.Clone(parts), parts[0])
				lost[0].Path += "-lost"
				different[0].Rows++
				for name, err := range map[string]error{
					"interrupt":        table.Commit(interrupted, parts, nil),
					"lost part":        table.Commit(t.Context(), lost, nil),
					"retries disagree": table.Commit(t.Context(), different, nil),
					"failed fill":      table.WriteAll(t.Context(), func(*results.Rows) error { return errors.New("broken") }),
					"short row":        table.WriteAll(t.Context(), func(r *results.Rows) error { r.Int(1); r.End(); return nil }),
					"long row": table.WriteAll(t.Context(), func(r *results.Rows) error {
						r.Int(1)
						r.Int(2)
						r.Float(3)
						r.Int(4)
						r.End()
						return nil
					}),
					"open row": table.WriteAll(t.Context(), func(r *results.Rows) error { r.Int(1); return nil }),
				} {
					if err == nil {
						t.Errorf("%s, %d shards, %s: no error", extension, shards, name)
					}
				}
				if !maps.Equal(snapshot(t, root+"/out"), before) {
					t.Errorf("%s, %d shards: the earlier output changed", extension, shards)
				}
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("folder", 0o700))
	must(t, os.WriteFile("file", nil, 0o600))
	for _, test := range []struct {
		options results.Options
		want    string
	}{
		{results.Options{Path: "a.xlsx"}, "cannot write .xlsx files"},
		{results.Options{Path: "a.csv.bz2"}, "cannot write .bz2 files"},
		{results.Options{Path: "a.parquet.gz"}, "name the file a.parquet"},
		{results.Options{Path: "folder"}, "is a folder"},
		{results.Options{Path: "new/"}, "is a folder"},
		{results.Options{Path: "file/a.csv"}, "not a directory"},
		{results.Options{Path: "s3://bucket/a.csv"}, "s3://"},
		{results.Options{Shards: 2}, "need an output path"},
		{results.Options{Path: "a.csv", Shards: -1}, "not -1"},
		{results.Options{Path: "a.csv", Shards: results.MaxShards + 1}, "from 1 to 10000"},
	} {
		if _, err := results.New(test.options, columns); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v, want %q", test.options, err, test.want)
		}
	}
	if _, err := results.New(results.Options{Path: "a.json"}, append(columns[:1:1], columns...)); err == nil {
		t.Error("JSON with a repeated key was accepted")
	}
}

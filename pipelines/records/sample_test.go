package records_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestSampleOfASmallInputIsEverything(t *testing.T) {
	files{"a.txt": "a\n\nbc\n", "b.csv.gz": "name\ndef\n"}.enter(t)
	source, err := resolve(t, options{}, ".")
	must(t, err)
	for n, want := range map[int]string{4: "[a  bc def] true 4 6", 2: "[ def] false 4 6"} {
		sample, err := source.Sample(t.Context(), n)
		var values []string
		for i := range sample.Values.Len() {
			values = append(values, string(sample.Values.At(i)))
		}
		expect(t, []string{fmt.Sprint(values, sample.Complete, sample.Records, sample.ValueBytes)}, err, want)
	}
}

func TestSampleOfALargeInput(t *testing.T) {
	const count, n, valueBytes = 100_000, 1000, 40
	type row struct {
		Text string `parquet:"text"`
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	var rows []row
	for i := range count {
		rows = append(rows, row{fmt.Sprintf("%07d %016x%016x", i, rng.Uint64(), rng.Uint64())})
		text.WriteString(rows[i].Text + "\n")
	}
	var table, oneGroup bytes.Buffer
	must(t, parquet.Write(&oneGroup, rows))
	must(t, parquet.Write(&table, rows, parquet.MaxRowsPerRowGroup(count/10)))
	files{
		"a.csv.gz": "text\n" + text.String(), "one.parquet": oneGroup.String(),
		"a.json": `["` + strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", `","`) + `"]`,
		"a.txt":  text.String(), "a.csv": "text\n" + text.String(), "a.txt.gz": text.String(), "a.txt.zst": text.String(), "a.parquet": table.String(),
	}.enter(t)

	for _, name := range []string{"a.txt", "a.csv", "a.parquet", "a.txt.gz", "a.txt.zst", "a.csv.gz", "a.json", "one.parquet"} {
		source, err := resolve(t, options{SplitBytes: 300_000}, name)
		must(t, err)
		sample, err := source.SampleThroughout(t.Context(), n)
		must(t, err)
		again, err := source.SampleThroughout(t.Context(), n)
		must(t, err)
		if !reflect.DeepEqual(sample, again) {
			t.Errorf("%s: two samples differ", name)
		}
		near := func(got int64, want float64) bool { return math.Abs(float64(got)/want-1) < 0.2 }
		if quick, err := source.Sample(t.Context(), n); err != nil || !near(quick.Records, count) || !near(int64(quick.Values.Len()), n) {
			t.Errorf("%s: a sample of the starts has %d values of %d records, %v", name, quick.Values.Len(), quick.Records, err)
		}
		if sample.Complete || !near(int64(sample.Values.Len()), n) || !near(sample.Records, count) || !near(sample.ValueBytes, count*valueBytes) {
			t.Errorf("%s: %d values, complete %t, %d records, %d bytes", name, sample.Values.Len(), sample.Complete, sample.Records, sample.ValueBytes)
		}
		median, err := strconv.ParseInt(string(sample.Values.At(sample.Values.Len() / 2)[:7]), 10, 64)
		if err != nil || !near(median, count/2) {
			t.Errorf("%s: the median sampled record is %d, %v", name, median, err)
		}
	}
}

func TestALargeStreamIsReadOnOnlyIfItsStartIsOrdered(t *testing.T) {
	const count = 500_000
	rng := rand.New(rand.NewPCG(1, 1))
	var sorted, shuffled strings.Builder
	for i := range count {
		fmt.Fprintf(&sorted, "%07d%016x\n", i, rng.Uint64())
		fmt.Fprintf(&shuffled, "%016x%07d\n", rng.Uint64(), i)
	}
	files{"sorted.txt.zst": sorted.String(), "shuffled.txt.zst": shuffled.String()}.enter(t)
	for name, whole := range map[string]bool{"sorted.txt.zst": true, "shuffled.txt.zst": false} {
		source, err := resolve(t, options{}, name)
		must(t, err)
		sample, err := source.SampleThroughout(t.Context(), 1000)
		must(t, err)
		// Each line holds its number, in seven digits at one end.
		last := string(sample.Values.At(sample.Values.Len() - 1))
		number, err := strconv.Atoi(map[bool]string{true: last[:7], false: last[16:]}[whole])
		must(t, err)
		if (number > count*9/10) != whole {
			t.Errorf("%s, of %d bytes: the sample ends at record %d", name, source.Files[0].Size, number)
		}
	}
}

func TestAStartThatCompressesWellDoesNotThinTheSample(t *testing.T) {
	const n = 1000
	rng := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	text.WriteString(strings.Repeat("a\n", 200_000))
	for range 20_000 {
		fmt.Fprintf(&text, "%x%x%x%x\n", rng.Uint64(), rng.Uint64(), rng.Uint64(), rng.Uint64())
	}
	files{"a.txt.zst": text.String() + strings.Repeat(text.String()[400_000:], 2)}.enter(t)
	source, err := resolve(t, options{}, "a.txt.zst")
	must(t, err)
	sample, err := source.SampleThroughout(t.Context(), n)
	must(t, err)
	if got := sample.Values.Len(); got < n*0.9 || sample.Records != 260_000 || len(sample.Values.At(got-1)) == 1 {
		t.Errorf("%d values of %d records", got, sample.Records)
	}
}

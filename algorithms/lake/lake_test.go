package lake

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"example.com/simjoin/algorithms/ratio"
)

func columnOf(cells ...string) Column {
	var p Profiler
	p.Begin([]string{"c"})
	for _, cell := range cells {
		p.Add(0, []byte(cell))
	}
	return p.Finish()[0]
}

func TestWhatCountsAsOneValue(t *testing.T) {
	for cells, want := range map[string]int{
		"Ohio| OHIO |ohio\t|\u00a0ohio": 1, "Straße|STRASSE": 1, "río|ri\u0301o|RÍO": 1, "río|rio": 2, "007|7|7.0": 3, "a b|a  b": 2,
		"| |NA|n/a|#N/A|<NA>|NaN|NULL|None|\\N|-": 0, "caf\xe9": 0,
	} {
		if got := columnOf(strings.Split(cells, "|")...).Distinct; got != want {
			t.Errorf("%q has %d values, want %d", cells, got, want)
		}
	}
}

func checkFolding(t *testing.T, h *Hasher, cell []byte) {
	t.Helper()
	// Stored indexes depend on this very order of steps.
	want := slices.Clone(bytes.TrimSpace(cell))
	for i, b := range want {
		if b >= 'A' && b <= 'Z' {
			want[i] += 'a' - 'A'
		}
	}
	want = norm.NFC.Bytes(caseFolder.Bytes(norm.NFC.Bytes(want)))
	if _, state := h.Hash(cell); (state == Undecodable) == utf8.Valid(cell) || state != Undecodable && !bytes.Equal(h.folded, want) {
		t.Fatalf("%+q is folded to %+q in state %d, want %+q", cell, h.folded, state, want)
	}
}

func TestShortCutsFoldEveryCharacterAlike(t *testing.T) {
	var h Hasher
	for r := range rune(0x11000) {
		for _, before := range []string{"", "I", "É", "\u1100", "가", "\u09c7", "@AZ[`az{"} {
			checkFolding(t, &h, utf8.AppendRune([]byte(before), r))
		}
		checkFolding(t, &h, []byte(string(r)+"abc"))
	}
}

func FuzzFolding(f *testing.F) {
	f.Add([]byte(" Straße I\u0307 ΣΊΣΥΦΟΣ\xff"))
	f.Fuzz(func(t *testing.T, cell []byte) { checkFolding(t, new(Hasher), cell) })
}

func TestProfiles(t *testing.T) {
	for cells, want := range map[string]Column{
		"1|2|3":                     {Distinct: 3, Filled: 3, Numeric: true, Counter: true},
		"0|1|2":                     {Distinct: 3, Filled: 3, Numeric: true, Counter: true},
		"2|3|4":                     {Distinct: 3, Filled: 3, Numeric: true},
		"1|2||3":                    {Distinct: 3, Filled: 3, Numeric: true},
		"1|2|2|3":                   {Distinct: 3, Filled: 4, Numeric: true},
		"-1.5|1,200|3E-7|$4|12%|.5": {Distinct: 6, Filled: 6, Numeric: true},
		"1|2020-01-02":              {Distinct: 2, Filled: 2},
		"10.0.0.1":                  {Distinct: 1, Filled: 1},
		"e|\xff|NA":                 {Distinct: 1, Filled: 1, Undecodable: 1},
		"":                          {},
	} {
		got := columnOf(strings.Split(cells, "|")...)
		if got.Name, got.Values = "", nil; !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", cells, got, want)
		}
	}
	long := make([]string, 100_000)
	for i := range long {
		long[i] = strconv.Itoa(i % 30_000)
	}
	if got := columnOf(long...); got.Distinct != 30_000 || got.Uniqueness() != 0.3 {
		t.Errorf("a long column has %d values and uniqueness %v", got.Distinct, got.Uniqueness())
	}
}

func TestAProfileDoesNotDependOnHowRowsAreShared(t *testing.T) {
	for _, column := range []string{"1|2|3|4", "0|1|2|3", "2|3|4|5", "1|2|4|5", "1|2||3", "1|2|03|4", "1|2|+3|4", "a|b|a|\xff", "1|2|x|4", "9|10|9|10"} {
		cells := strings.Split(column, "|")
		for cut := range len(cells) + 1 {
			var parts [2]Profiler
			for i, part := range [][]string{cells[:cut], cells[cut:]} {
				parts[i].Begin([]string{"c"})
				for _, cell := range part {
					parts[i].Add(0, []byte(cell))
				}
			}
			parts[0].Append(&parts[1])
			if got, want := parts[0].Finish()[0], columnOf(cells...); !reflect.DeepEqual(got, want) {
				t.Errorf("%q, cut at %d: got %+v, want %+v", column, cut, got, want)
			}
		}
	}
}

func randomTables(random *rand.Rand) []Table {
	tables := make([]Table, 150)
	for i := range tables {
		t := Table{Name: fmt.Sprintf("t%03d", i), Version: "v", Rows: int(math.Pow(60, random.Float64()))}
		for range random.IntN(5) {
			cells, vocabulary := make([]string, t.Rows), math.Pow(10, float64(1+random.IntN(3)))
			for row := range cells {
				cells[row] = fmt.Sprint(int(math.Pow(vocabulary, random.Float64())))
			}
			t.Columns = append(t.Columns, columnOf(cells...))
		}
		tables[i] = t
	}
	return tables
}

func cut(tables []Table, limit int) []int {
	var names []string
	var values []int
	for _, t := range tables {
		names, values = append(names, t.Name), append(values, t.Values())
	}
	return Cut(names, values, limit)
}

func storedSegment(t *testing.T, tables []Table) *Segment {
	t.Helper()
	built, err := NewSegment(t.Context(), tables, 4)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	layout, err := built.Write(&file)
	if err != nil {
		t.Fatal(err)
	}
	segment, err := OpenSegment(Source{Data: file.Bytes()}, layout)
	if err != nil {
		t.Fatal(err)
	}
	return segment
}

func bruteForce(tables []Table, q Query) (matches []Match) {
	for _, t := range tables {
		for position, c := range t.Columns {
			m := Match{Table: t.Name, Rows: t.Rows, Position: position}
			for i, value := range q.Values {
				if slices.Contains(c.Values, value) {
					if m.Overlap++; len(m.Examples) < q.Examples {
						m.Examples = append(m.Examples, i)
					}
				}
			}
			if m.Overlap > 0 && t.Name != q.Skip && int64(m.Overlap)*q.Threshold.Den >= q.Threshold.Num*int64(len(q.Values)) {
				matches = append(matches, m)
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Or(b.Overlap-a.Overlap, a.Rows-b.Rows) })
	return matches[:min(len(matches), cmp.Or(q.Top, len(matches)))]
}

func lines(matches []Match) (lines []string) {
	for _, m := range matches {
		lines = append(lines, fmt.Sprint(m.Table, m.Position, m.Rows, m.Overlap, m.Examples))
	}
	return lines
}

func TestAnswersDoNotDependOnSegments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	tables := randomTables(random)
	var s Searcher
	for _, limit := range []int{1, 300, 1 << 20} {
		var segments []*Segment
		start := 0
		for _, end := range cut(tables, limit) {
			segments, start = append(segments, storedSegment(t, tables[start:end])), end
		}
		for _, table := range tables {
			for _, c := range table.Columns {
				q := Query{Values: c.Values, Skip: table.Name, Examples: 2, Top: []int{0, 1, 10}[random.IntN(3)]}
				q.Algorithm = []string{JOSIE, JOSIE, AllLists, LSHEnsemble}[random.IntN(4)]
				if q.Algorithm == LSHEnsemble {
					q.Top = 0
				}
				if q.Top == 0 || random.IntN(4) == 0 {
					q.Threshold = ratio.MustParse(fmt.Sprint(1+random.IntN(10), "/10"))
				}
				matches, err := s.Search(segments, q)
				got, want := lines(matches), lines(bruteForce(tables, q))
				if q.Algorithm == LSHEnsemble { // it may miss a match, but may not invent or misplace one
					want = slices.DeleteFunc(want, func(line string) bool { return !slices.Contains(got, line) })
				}
				if err != nil || !slices.Equal(got, want) {
					t.Fatalf("%d segments, %+v: got %q and %v, want %q", len(segments), q, got, err, want)
				}
			}
		}
	}
}

func TestALargeQuerySearchesSegmentsSideBySide(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	column := func(size int) Column {
		cells := make([]string, size)
		for i := range cells {
			cells[i] = fmt.Sprint(int(math.Pow(3000, random.Float64())))
		}
		return columnOf(cells...)
	}
	tables := make([]Table, 9000)
	for i := range tables {
		rows := int(20 / (random.Float64() + 0.02))
		tables[i] = Table{Name: fmt.Sprintf("t%04d", i), Rows: rows, Columns: []Column{column(rows)}}
	}
	var segments []*Segment
	for part := range slices.Chunk(tables, 3000) {
		segments = append(segments, storedSegment(t, part))
	}
	var s, plain Searcher
	for top := range 30 {
		q := Query{Values: column(10 * fewValues).Values, Top: 1 + top}
		got, err := s.Search(segments, q)
		q.Top, q.Algorithm = 0, AllLists
		all, plainErr := plain.Search(segments, q)
		if err != nil || plainErr != nil || !slices.Equal(lines(got), lines(all[:1+top])) {
			t.Fatalf("top %d: got %q, %v and %v, want %q", 1+top, lines(got), err, plainErr, lines(all[:1+top]))
		}
	}
	if s.Work.Sets == 0 {
		t.Error("the filters were not used")
	}
}

func TestTablesComeBackFromSegmentsAndBatches(t *testing.T) {
	tables := randomTables(rand.New(rand.NewPCG(2, 2)))
	names, want := []string{"t007", "absent", "t100"}, []Table{tables[7], tables[100]}
	var file bytes.Buffer
	layout, err := WriteBatch(&file, tables)
	if err != nil {
		t.Fatal(err)
	}
	for name, read := range map[string]func() ([]Table, error){
		"batch":   func() ([]Table, error) { return ReadBatch(Source{Data: file.Bytes()}, layout, names...) },
		"segment": func() ([]Table, error) { return storedSegment(t, tables).Extract(names...) },
	} {
		got, err := read()
		for _, table := range got {
			for _, c := range table.Columns {
				slices.Sort(c.Values)
			}
		}
		if err != nil || fmt.Sprint(got) != fmt.Sprint(want) || want[0].Values()+want[1].Values() == 0 {
			t.Errorf("%s: got %v and %v, want %v", name, got, err, want)
		}
	}
}

func TestCutsAreBoundedAndSeldomMove(t *testing.T) {
	const limit = 400
	tables := randomTables(rand.New(rand.NewPCG(3, 3)))
	before, start := cut(tables, limit), 0
	for _, end := range before {
		size := 0
		for _, table := range tables[start:end] {
			size += table.Values()
		}
		if end <= start || size > limit && end-start > 1 {
			t.Errorf("the tables from %d to %d have %d values", start, end, size)
		}
		start = end
	}
	moved := 0
	for i := range tables {
		grown := slices.Clone(tables)
		grown[i].Columns = append(slices.Clone(grown[i].Columns), columnOf("new"))
		if !slices.Equal(cut(grown, limit), before) {
			moved++
		}
	}
	if start != len(tables) || len(before) < 8 || moved > len(tables)/5 {
		t.Errorf("the cuts are %v, and one more value moves them for %d tables", before, moved)
	}
}

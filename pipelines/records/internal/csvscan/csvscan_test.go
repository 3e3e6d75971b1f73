package csvscan

import (
	"encoding/csv"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func parse(text string, delimiter byte) (table [][]string, err error) {
	rows := NewRows([]byte(text), delimiter, true)
	var cells Cells
	for span, ok := rows.Next(); ok; span, ok = rows.Next() {
		if span.Start == span.End {
			continue
		}
		if splitErr := cells.Split(span.Of([]byte(text)), delimiter); splitErr != nil {
			err = errors.Join(err, splitErr)
			continue
		}
		var row []string
		for _, value := range cells.Values {
			row = append(row, string(value))
		}
		table = append(table, row)
	}
	return table, err
}

func TestLeniencyAndItsLimits(t *testing.T) {
	for _, test := range []struct {
		text      string
		delimiter byte
		want      [][]string
		err       error
	}{
		{`a, "b, c" ,d`, ',', [][]string{{"a", "b, c", "d"}}, nil},
		{"5\" disk,x\r3\" disk,y", ',', [][]string{{`5" disk`, "x"}, {`3" disk`, "y"}}, nil},
		{"\"a\r\nb\",c\r\n", ',', [][]string{{"a\r\nb", "c"}}, nil},
		{"\"Yes\" he said\tx\n\"q\"\ty", '\t', [][]string{{`"Yes" he said`, "x"}, {"q", "y"}}, nil},
		{"1,\"Yes\" he said\n2,b", ',', [][]string{{"2", "b"}}, ErrAfterQuote},
		{"1,\"a\n2,b\n", ',', [][]string{{"2", "b"}}, ErrUnclosedQuote},
		{"1,\"a\n2,b\n3,\"c\"\n", ',', [][]string{{"2", "b"}, {"3", "c"}}, ErrUnclosedQuote},
		{"1\t\"a\n2\t\"b\"\n", '\t', [][]string{{"2", "b"}}, ErrUnclosedQuote},
	} {
		if got, err := parse(test.text, test.delimiter); !reflect.DeepEqual(got, test.want) || !errors.Is(err, test.err) {
			t.Errorf("%q: got %q, %v; want %q, %v", test.text, got, err, test.want, test.err)
		}
	}
}

var seeds = []string{"a,b\n1,2\n", "\"a\"\"b\",\"c\nd\"\n,\n", "\"\"\n\"\",\"\"\"\"", "a,\"b\r\n\"c\"\r\n", " \"a\" ,\"b\"x\tq\r\"", "\"a\"\t\"b\" c\t\"\n"}

func FuzzAgreesWithEncodingCSV(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parse(text, ',')
		oracle := csv.NewReader(strings.NewReader(text))
		oracle.FieldsPerRecord = -1
		want, oracleErr := oracle.ReadAll()
		if oracleErr != nil || strings.Contains(text, "\r") { // encoding/csv rewrites CRLF in cells, and ends no row at CR
			return
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	})
}

// The rows found in a prefix are the first rows of the whole, so it does not matter where a buffer ends.
func FuzzRowsOfAPrefix(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, text string, tabbed bool) {
		delimiter := byte(',')
		if tabbed {
			delimiter = '\t'
		}
		for cut := range min(len(text), 200) {
			whole, prefix := NewRows([]byte(text), delimiter, true), NewRows([]byte(text[:cut]), delimiter, false)
			for got, ok := prefix.Next(); ok; got, ok = prefix.Next() {
				if want, _ := whole.Next(); got != want || prefix.Consumed() != whole.Consumed() {
					t.Fatalf("%q cut at %d: got row %v, want %v", text, cut, got, want)
				}
			}
		}
	})
}

func FuzzBlankRowsHaveNoValues(f *testing.F) {
	for _, seed := range []string{"", " , ,", `"",""`, `""""`, `",",`, `, ""`} {
		f.Add(seed)
	}
	blank := regexp.MustCompile(`^[ \t]*("")?(,[ \t]*("")?)*$`)
	f.Fuzz(func(t *testing.T, row string) {
		if got, want := Blank([]byte(row), ','), blank.MatchString(row); got != want {
			t.Errorf("Blank(%q) = %t, want %t", row, got, want)
		}
	})
}

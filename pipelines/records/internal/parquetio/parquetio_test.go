package parquetio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// Both ways of reading pages are to be tried on small files.
func init() { aheadBytes = 100 }

type row struct {
	ID    int64            `parquet:"id,delta"`
	Text  string           `parquet:"text,snappy"`
	City  *string          `parquet:"city,dict,optional"`
	Price int64            `parquet:"price,decimal(2:12)"`
	Key   [16]byte         `parquet:"key,uuid"`
	Tags  []string         `parquet:"tags,list"`
	Count map[string]int32 `parquet:"count"`
}

func write(t testing.TB, rows []row, options ...parquet.WriterOption) []byte {
	t.Helper()
	var stored bytes.Buffer
	if err := parquet.Write(&stored, rows, options...); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

func someRows(n int) []row {
	rows := make([]row, n)
	for i := range rows {
		rows[i] = row{ID: int64(i), Text: fmt.Sprint("text ", i), Tags: strings.Fields(strings.Repeat(fmt.Sprint(i, " "), i*i%601)), Count: map[string]int32{"a": 1}}
		if i%3 > 0 {
			rows[i].City = new(fmt.Sprint("city ", i%7))
		}
	}
	return rows
}

// read returns the text of every value, by column.
func read(stored []byte, limit int) (*File, [][]string, error) {
	f, err := Open(bytes.NewReader(stored), int64(len(stored)))
	if err != nil {
		return nil, nil, err
	}
	values := make([][]string, len(f.Columns))
	for group, size := range f.RowGroups {
		for column := range f.Columns {
			if f.Columns[column].Kind == Unreadable {
				continue
			}
			r := f.NewReader(group, column, limit)
			for i := int64(0); i < min(size.Rows, 10_000) && err == nil; i++ {
				var text []byte
				text, err = r.Next(nil)
				values[column] = append(values[column], string(text))
			}
			if err := errors.Join(err, r.Close()); err != nil {
				return nil, nil, err
			}
		}
	}
	return f, values, nil
}

func TestACopyOfLongListsInManyRowGroups(t *testing.T) {
	rows := someRows(500)
	f, _, err := read(write(t, rows, parquet.MaxRowsPerRowGroup(40), parquet.PageBufferSize(2048)), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	keep := func(number int64) bool { return number%5 != 0 && (number < 100 || number > 220) }
	var kept []row
	for i, r := range rows {
		if keep(int64(i + 1)) {
			kept = append(kept, r)
		}
	}
	var copied bytes.Buffer
	err = f.CopyKept(t.Context(), keep, &copied)
	_, got, gotErr := read(copied.Bytes(), 1<<20)
	_, want, wantErr := read(write(t, kept), 1<<20)
	if err := errors.Join(err, gotErr, wantErr); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the copy differs from the kept rows: %v", err)
	}
}

func TestACopyGivesUpOnADictionaryOfDocuments(t *testing.T) {
	rows := make([]row, 3000)
	for i := range rows {
		rows[i].City = new(fmt.Sprint(i, strings.Repeat("x", 2000)))
	}
	f, want, err := read(write(t, rows), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	var copied bytes.Buffer
	err = f.CopyKept(t.Context(), func(int64) bool { return true }, &copied)
	f, got, gotErr := read(copied.Bytes(), 1<<20)
	if err := errors.Join(err, gotErr); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("the copy differs: %v", err)
	}
	city := f.file.Metadata().RowGroups[0].Columns[2].MetaData
	if size := city.DataPageOffset - city.DictionaryPageOffset; size > 2*dictionaryBytes {
		t.Errorf("the dictionary takes %d bytes", size)
	}
}

func TestAValueOverTheLimitIsNotBuilt(t *testing.T) {
	for _, long := range []row{{Text: strings.Repeat("x", 1000)}, {Tags: make([]string, 1000)}} {
		if _, _, err := read(write(t, []row{long}), 999); !errors.Is(err, ErrTooLong) {
			t.Errorf("got %v", err)
		}
	}
}

// Whatever the bytes, reading and copying end in a result or an error.
func FuzzDamage(f *testing.F) {
	whole := write(f, someRows(4))
	for i := 0; i < len(whole); i += 41 {
		f.Add(uint16(i), uint8(0x55), uint16(0), uint8(0))
	}
	f.Fuzz(func(t *testing.T, at uint16, flip uint8, at2 uint16, flip2 uint8) {
		damaged := bytes.Clone(whole)
		damaged[int(at)%len(whole)] ^= flip
		damaged[int(at2)%len(whole)] ^= flip2
		file, _, err := read(damaged, 1<<20)
		if err == nil {
			err = file.CopyKept(t.Context(), func(number int64) bool { return number > 1 }, io.Discard)
		}
		if err != nil && bytes.Equal(damaged, whole) {
			t.Fatal(err)
		}
	})
}

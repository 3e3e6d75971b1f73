package paged

import (
	"bytes"
	"errors"
	"slices"
	"testing"
)

type arrays struct {
	letters, nothing Array[byte]
	numbers          Array[uint32]
}

func (a *arrays) fields() Fields {
	return Fields{"letters": &a.letters, "nothing": &a.nothing, "numbers": &a.numbers}
}

func stored(t *testing.T) (data []byte, layout Layout, numbers []uint32) {
	t.Helper()
	for n := range uint32(3000) {
		numbers = append(numbers, n*n)
	}
	var file bytes.Buffer
	layout, err := Write(&file, (&arrays{letters: Of([]byte("abc")), numbers: Of(numbers)}).fields())
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), layout, numbers
}

func readNumbers(source Source, layout Layout, from, to int) (numbers []uint32, err error) {
	defer Guard("file", &err)()
	var a arrays
	if err := Open(source, layout, a.fields()); err != nil {
		return nil, err
	}
	return a.numbers.Slice(from, to), nil
}

func TestArraysComeBackAligned(t *testing.T) {
	data, layout, want := stored(t)
	if got, err := readNumbers(Source{Data: data}, layout, 0, len(want)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d numbers and %v", len(got), err)
	}
	if !bytes.HasPrefix(data, []byte("abc\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x04")) || len(data) != 8+4*3000+4*3 {
		t.Errorf("the file has %d bytes and begins %q", len(data), data[:20])
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	data, layout, numbers := stored(t)
	for i := range data {
		data[i] ^= 1
		if _, err := readNumbers(Source{Data: data}, layout, 0, len(numbers)); !errors.Is(err, ErrDamaged) {
			t.Fatalf("byte %d: got %v", i, err)
		}
		data[i] ^= 1
	}
	if _, err := readNumbers(Source{Data: data[:len(data)-1]}, layout, 0, 1); !errors.Is(err, ErrDamaged) {
		t.Errorf("a byte short: got %v", err)
	}
}

func TestOnlyWhatIsUsedIsLoaded(t *testing.T) {
	data, layout, numbers := stored(t)
	loaded, source := 0, Source{Data: make([]byte, len(data))}
	source.Load = func(from, to int) error {
		loaded += copy(source.Data[from:to], data[from:to])
		return nil
	}
	if got, err := readNumbers(source, layout, 1500, 1502); err != nil || !slices.Equal(got, numbers[1500:1502]) || loaded != pageBytes+4*3 {
		t.Errorf("got %v and %v, having loaded %d bytes", got, err, loaded)
	}

	offline := errors.New("offline")
	source.Load = func(from, _ int) error {
		if from < layout.Paged {
			return offline
		}
		return nil
	}
	if _, err := readNumbers(source, layout, 0, 1); !errors.Is(err, offline) {
		t.Errorf("got %v, want the failure to load", err)
	}
}

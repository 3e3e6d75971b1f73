package records_test

import (
	"os"
	"slices"
	"testing"
)

func TestFolders(t *testing.T) {
	files{
		"in/b.txt": "b1\nb2\n", "in/sub/a.txt.gz": "\uFEFFa\n", "in/empty.txt": "", "in/notes.md": "m", "in/x.log": "l",
		"in/book.xlsx": "x", "in/_SUCCESS": "", "t.csv": "id,name\n9,t\n", "books/b.xlsx": "x", "logs/x.log": "l",
	}.enter(t)
	for _, test := range []struct {
		paths   []string
		options options
		want    string
	}{
		{[]string{"in"}, options{}, "1:b1 2:b2 1:a"},
		{[]string{"t.csv", "in/b.txt"}, options{}, "1:9=t 1:=b1 2:=b2"},
		{[]string{"in/b.txt", "./in/b.txt"}, options{}, "1:b1 2:b2"},
		{[]string{"in/*.log"}, options{}, "1:l"},
		{[]string{"logs"}, options{Format: "lines"}, "1:l"},
		{[]string{"in"}, options{Documents: true}, "1:b.txt=b1\nb2 1:empty.txt= 1:notes.md=m 1:sub/a.txt.gz=a"},
		{[]string{"in/**/a.*"}, options{Documents: true, Untrimmed: true}, "1:sub/a.txt.gz=a\n"},
		{[]string{"in/b.txt"}, options{Documents: true}, "1:b1 2:b2"},
		{[]string{"in/b.txt"}, options{Format: "documents"}, "1:b.txt=b1\nb2"},
		{[]string{"books"}, options{}, "error: is a workbook"},
		{[]string{"logs"}, options{}, "error: no file in logs has a known extension: give --format"},
		{[]string{"in", "absent"}, options{}, "error: absent"},
		{nil, options{}, "error: no input"},
	} {
		got, err := read(t, test.options, test.paths...)
		expect(t, got, err, test.want)
	}

	source, err := resolve(t, options{}, "in")
	must(t, err)
	if want := []string{"in/_SUCCESS", "in/book.xlsx", "in/notes.md", "in/x.log"}; !slices.Equal(source.Skipped, want) {
		t.Errorf("skipped %q, want %q", source.Skipped, want)
	}
}

func TestStandardInputCanBeReadTwice(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	stdin := os.Stdin
	os.Stdin = r
	t.Cleanup(func() {
		os.Stdin = stdin
		must(t, r.Close())
	})
	_, err = w.WriteString("a\nb\n")
	must(t, err)
	must(t, w.Close())

	source, err := resolve(t, options{Spool: t.TempDir()}, "-")
	must(t, err)
	for range 2 {
		got, err := readAll(t, source)
		expect(t, got, err, "1:a 2:b")
	}
	expect(t, []string{source.Locate(t.Context(), 0, 1)}, nil, "stdin:2")
}

func TestGuessesAreNoted(t *testing.T) {
	files{"a.csv": "apple\npear\n", "b.csv": "Title\nid,name\n1,a\n", "c.csv": "name\napple\n"}.enter(t)
	source, err := resolve(t, options{}, "a.csv", "b.csv", "c.csv")
	must(t, err)
	expect(t, source.Notes, nil, `a.csv: "apple" is taken for the header; give --no_header if it is a value `+
		"b.csv: line 2 is taken for the header, and what is above it for a title")
}

func TestAnEndlessLineIsNotSpooled(t *testing.T) {
	if _, err := os.Stat("/dev/zero"); err != nil {
		t.Skip(err)
	}
	got, err := read(t, options{Spool: t.TempDir(), MaxRecordBytes: 100}, "/dev/zero")
	expect(t, got, err, "error: the record is longer than 100 bytes")
}

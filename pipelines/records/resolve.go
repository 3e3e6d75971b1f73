package records

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/simjoin/pipelines/records/internal/lines"
)

// openFiles is how many files are looked at at once, which hides the latency of Cloud Storage.
const openFiles = 16

// Resolve lists the files, settles the format, dialect and columns of each from its first bytes, and cuts splits.
func Resolve(ctx context.Context, o Options) (*Source, error) {
	o.MaxRecordBytes = cmp.Or(o.MaxRecordBytes, DefaultMaxRecordBytes)
	o.SplitBytes = cmp.Or(o.SplitBytes, DefaultSplitBytes)
	if err := o.Validate(); err != nil {
		return nil, err
	}
	s := &Source{Options: o}
	if err := s.list(ctx); err != nil {
		return nil, err
	}
	findings := make([]finding, len(s.Files))
	err := inParallel(len(s.Files), func(i int) (err error) {
		findings[i], err = s.settle(ctx, i)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, found := range findings {
		s.Splits = append(s.Splits, found.splits...)
		if found.note != "" {
			s.Notes = append(s.Notes, s.Files[i].Name+": "+found.note)
		}
		s.HasIDs = s.HasIDs || s.Files[i].ID >= 0
	}
	s.preferText()
	if err := s.checkKeysExist(ctx, findings); err != nil {
		return nil, err
	}
	return s, nil
}

// inParallel runs do for each of n items, and returns the error of the first item that has one.
func inParallel(n int, do func(i int) error) error {
	if n == 1 {
		return do(0)
	}
	errs := make([]error, n)
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(openFiles)
	for i := 0; i < n && failed.Err() == nil; i++ {
		group.Go(func() error {
			errs[i] = do(i)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		return cmp.Or(errs...)
	}
	return nil
}

// Validate reports the mistakes in the options that show without reading anything.
func (o *Options) Validate() error {
	if len(o.Paths) == 0 {
		return errors.New("no input was given")
	}
	if _, known := formatNames[strings.ToLower(o.Format)]; !known && o.Format != "" {
		return fmt.Errorf("%s %q is not one of lines, csv, tsv, jsonl, json, parquet, documents", o.flag("format"), o.Format)
	}
	if o.MaxRecordBytes < 0 || o.MaxRecordBytes > largestRecordBytes {
		return fmt.Errorf("--max_record_bytes must be from 1 to %d, not %d", largestRecordBytes, o.MaxRecordBytes)
	}
	if o.SplitBytes < 0 {
		return fmt.Errorf("the split size must be positive, not %d", o.SplitBytes)
	}
	if _, err := o.delimiter(); err != nil {
		return err
	}
	_, err := o.charset()
	return err
}

// A finding is what settling a file yields besides the fields of its File.
type finding struct {
	splits []Split
	note   string
	empty  bool // the file has no records, and no columns
	seen   int  // how many of a JSON file's columns its first records have; the rest are only asked for
}

// A head is the first decoded bytes of a file.
type head struct {
	text  []byte // after any byte-order mark
	whole bool   // the file ends here
}

// errShortHead asks for a longer head.
var errShortHead = errors.New("the head is too short")

// headBytes is the first length of a head.
const headBytes = 32 << 10

func (s *Source) settle(ctx context.Context, index int) (finding, error) {
	f := &s.Files[index]
	whole := []Split{{File: index, Length: f.Size}}
	switch {
	case f.Format == Document:
		return finding{splits: whole}, s.Options.chooseDocumentColumns(f)
	case f.Size == 0:
		return finding{}, nil
	case f.Format == Parquet:
		return s.settleParquet(ctx, index)
	}
	found, err := s.settleFromHead(ctx, f)
	switch {
	case err != nil || found.empty:
	case f.Seekable && f.Format.byLines():
		for offset := f.Start; offset < f.Size; offset += s.Options.SplitBytes {
			found.splits = append(found.splits, Split{File: index, Offset: offset, Length: min(s.Options.SplitBytes, f.Size-offset)})
		}
	default:
		found.splits = whole
	}
	return found, err
}

// settleFromHead settles a text file from the shortest head that is enough.
func (s *Source) settleFromHead(ctx context.Context, f *File) (found finding, err error) {
	text, err := s.openText(ctx, f, f.Size)
	if err != nil {
		return found, err
	}
	defer text.close()
	var read bytes.Buffer
	for size := int64(headBytes); ; size *= 4 {
		_, err := io.CopyN(&read, text, size-int64(read.Len()))
		if err != nil && !errors.Is(err, io.EOF) {
			return found, f.wrap(err)
		}
		h := head{bytes.TrimPrefix(read.Bytes(), []byte(byteOrderMark)), err != nil}
		if h.whole && (len(h.text) == 0 || f.Format != Lines && len(trim(h.text)) == 0) {
			return finding{empty: true}, nil
		}
		if err := refuseContent(f.Name, h.text, &s.Options); err != nil {
			return found, err
		}
		f.Start = int64(read.Len() - len(h.text))
		f.Seekable = text.charset == nil && !f.compressed()
		f.RecordBytes = len(h.text) / max(lines.Count(h.text), 1)
		settled := *f
		found, err = s.Options.settleText(&settled, h)
		switch {
		case !errors.Is(err, errShortHead):
			*f = settled
			return found, err
		case len(h.text) > max(s.Options.MaxRecordBytes, patientBytes):
			return found, fmt.Errorf("%s:1: %w", f.Name, s.Options.tooLong(f))
		}
	}
}

func (o *Options) settleText(f *File, h head) (finding, error) {
	switch f.Format {
	case CSV:
		return o.settleCSV(f, h)
	case JSON, JSONLines:
		return o.settleJSON(f, h)
	default:
		return o.settleLines(f, h)
	}
}

// settleLines settles a file that is plain lines by its name, unless the options or the content say more.
func (o *Options) settleLines(f *File, h head) (finding, error) {
	named := slices.DeleteFunc(slices.Concat(o.Columns, o.Extra, []string{o.IDColumn}), func(name string) bool {
		return name == "" || name == "1" || strings.EqualFold(name, "text")
	})
	if o.Format == "" {
		_, known := extensions[extension(f.Name)]
		wantsColumns := len(named) > 0 || o.AllColumns
		if (!known || wantsColumns) && objectStart.Match(h.text) {
			f.Format = JSON
			return o.settleJSON(f, h)
		}
		if wantsColumns || o.Delimiter != "" {
			table := *f
			table.Format = CSV
			found, err := o.settleCSV(&table, h)
			if err == nil || errors.Is(err, errShortHead) || o.Delimiter != "" && o.FlagPrefix == "" {
				*f = table
				return found, err
			}
		}
	}
	f.Columns, f.Values = []string{"text"}, []int{0}
	if len(named) == 0 {
		return finding{}, o.chooseColumns(f)
	}
	if o.FlagPrefix != "" && (len(o.Extra) == 0 || o.OptionalExtra) {
		// The second collection inherits the first one's columns, which a plain list cannot have.
		return finding{note: "read as plain lines, which have no columns"}, o.chooseExtra(f)
	}
	return finding{}, fmt.Errorf("%s is read as plain lines, which have no column %q: give %s if it is a table", f.Name, named[0], o.flag("format"))
}

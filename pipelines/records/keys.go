package records

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/simjoin/pipelines/records/internal/jsonscan"
	"example.com/simjoin/pipelines/records/internal/lines"
)

// wholeRecord is the column name that asks for a JSON record itself.
const wholeRecord = "."

// mostKeys bounds the columns of a JSON file. Further keys can still be asked for by name.
const mostKeys = 1000

var (
	objectStart       = regexp.MustCompile(`^\s*\{\s*"([^"\\]|\\.)*"\s*:`)
	arrayOfObjects    = regexp.MustCompile(`^\s*\[\s*\{`)
	wrappedRecordList = regexp.MustCompile(`^\{\s*"[^"]*"\s*:\s*\[\s*\{`)
)

// settleJSON finds how the records are laid out, and takes the keys of the first ones for the columns.
func (o *Options) settleJSON(f *File, h head) (found finding, err error) {
	if f.Format, err = jsonLayout(f.Format, h); err != nil {
		return found, err
	}
	records, err := firstJSONRecords(f, h)
	if err != nil || len(records) == 0 {
		return finding{empty: true}, err
	}
	f.Seekable = f.Seekable && f.Format == JSONLines
	f.RecordBytes = len(h.text) / len(records)
	f.Columns, f.Bare = keysOf(records)
	if f.Bare || slices.Equal(o.Columns, []string{wholeRecord}) {
		f.Columns, f.Bare = []string{textName}, true
		if slices.Equal(o.Columns, []string{wholeRecord}) {
			f.Columns = o.Columns
		}
		return found, o.chooseColumns(f)
	}
	if h.whole && len(records) == 1 && len(f.Columns) == 1 && wrappedRecordList.Match(records[0]) {
		return found, fmt.Errorf("%s is one object that holds its records under %q: extract them, as with jq -c '.%[2]s[]'", f.Name, f.Columns[0])
	}

	names := o.names()
	if len(o.Columns) == 0 && !o.AllColumns && !slices.ContainsFunc(f.Columns, func(key string) bool { return !strings.EqualFold(key, idName) }) {
		names = append(names, textName)
	}
	found.seen = len(f.Columns)
	for _, name := range names {
		if position(name, found.seen) < 0 && matches(f.Columns, name) == nil {
			f.Columns = append(f.Columns, strings.TrimSpace(name))
		}
	}
	return found, o.chooseColumns(f)
}

// jsonLayout tells JSON Lines from other JSON by the content, since each is often named as the other.
func jsonLayout(named Format, h head) (Format, error) {
	text := bytes.TrimLeftFunc(h.text, isPadding)
	if arrayOfObjects.Match(text) {
		return JSON, nil
	}
	isArray := bytes.HasPrefix(text, []byte{'['})
	end, err := jsonscan.Value(text, 0)
	switch {
	case errors.Is(err, jsonscan.ErrEnd) && !h.whole && !isArray:
		return named, errShortHead
	case err != nil:
		return named, nil
	case end > len(lines.First(text)):
		return JSON, nil
	case isArray && len(trim(text[end:])) == 0:
		return named, nil
	default:
		return JSONLines, nil
	}
}

// firstJSONRecords returns the whole records of the head; none only if the file has none.
func firstJSONRecords(f *File, h head) ([][]byte, error) {
	c := &Chunk{file: f, data: h.text, locate: func(line int64) string { return f.At(line + 1) }}
	size, err := newFramer(f)(c, h.whole)
	if f.Format == JSONLines {
		c.rows = make([]lines.Span, c.Count)
		lines.Split(c.data[:size], c.rows)
	}
	var records [][]byte
	for _, row := range c.rows {
		if record := trim(row.Of(c.data)); len(record) > 0 {
			records = append(records, record)
		}
	}
	if err == nil && len(records) == 0 && !h.whole {
		err = errShortHead
	}
	return records, err
}

// keysOf returns the keys of the records in order of appearance, or that the records are values other than objects.
// Keys that differ only in case are one column, unless a record has both. Bad records are left for the read to report.
func keysOf(records [][]byte) (keys []string, bare bool) {
	var scratch []byte
	for _, record := range records {
		if record[0] != '{' {
			end, err := jsonscan.Value(record, 0)
			bare = bare || err == nil && end == len(record) && record[0] != 'n'
			continue
		}
		var own []string
		if _, err := jsonscan.Object(record, 0, func(quoted, _ []byte) error {
			name, err := keyName(quoted, &scratch)
			if len(own) < mostKeys {
				own = append(own, string(name))
			}
			return err
		}); err != nil {
			continue
		}
		for i, name := range own {
			if len(keys) < mostKeys && !slices.Contains(keys, name) && (matches(keys, name) == nil || matches(own[:i], name) != nil) {
				keys = append(keys, name)
			}
		}
	}
	return keys, bare && keys == nil
}

// preferText makes JSON files compare "text" by default if any file does: one whose first records
// happen to lack it must not compare some other key with the rest.
func (s *Source) preferText() {
	comparesText := func(f File) bool {
		return f.hasKeys() && len(f.Values) == 1 && strings.EqualFold(f.Columns[f.Values[0]], textName)
	}
	if len(s.Options.Columns) > 0 || !slices.ContainsFunc(s.Files, comparesText) {
		return
	}
	for i := range s.Files {
		if f := &s.Files[i]; f.hasKeys() && len(f.Values) == 1 && !comparesText(*f) {
			f.Values[0], f.Columns = len(f.Columns), append(f.Columns, textName)
		}
	}
}

// hasKeys reports whether the file's records are JSON objects, any of which may lack a column.
func (f *File) hasKeys() bool { return (f.Format == JSON || f.Format == JSONLines) && !f.Bare }

// checkKeysExist refuses a wanted key that no record has. Only one that no file's first records have costs a search.
func (s *Source) checkKeysExist(ctx context.Context, findings []finding) error {
	exists := map[string]bool{}
	for i := range s.Files {
		f := &s.Files[i]
		for _, column := range f.wanted() {
			optional := s.Options.OptionalExtra && column != f.ID && !slices.Contains(f.Values, column)
			if optional || !f.hasKeys() || column < findings[i].seen {
				exists[strings.ToLower(f.Columns[column])] = true
			}
		}
	}
	for i := range s.Files {
		f := &s.Files[i]
		for _, column := range f.wanted() {
			name := f.Columns[column]
			if exists[strings.ToLower(name)] {
				continue
			}
			if err := s.searchKey(ctx, name); err == nil {
				return f.noColumn(name, f.Columns[:findings[i].seen])
			} else if !errors.Is(err, errEnough) {
				return err
			}
			exists[strings.ToLower(name)] = true
		}
	}
	return nil
}

// searchKey reads until a record has a value under name, and then returns errEnough.
func (s *Source) searchKey(ctx context.Context, name string) error {
	search := Source{Options: s.Options}
	var batch Batch
	for _, split := range s.Splits {
		f := s.Files[split.File]
		if !f.hasKeys() {
			continue
		}
		f.Columns, f.Values, f.ID, f.Extra = []string{name}, []int{0}, -1, nil
		search.Files, split.File = []File{f}, 0
		if err := search.readSplit(ctx, split, func(c *Chunk) error {
			defer c.Release()
			if err := c.Parse(&batch); err != nil || len(batch.Values.data) == 0 {
				return err
			}
			return errEnough
		}); err != nil {
			return err
		}
	}
	return nil
}

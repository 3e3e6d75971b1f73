package parquetio

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// ErrTooLong says that a value is over a reader's limit.
var ErrTooLong = errors.New("the value is too long")

var errRowCount = errors.New("damaged Parquet data: a column and its row group differ in their number of rows")

// A Reader reads one column of one row group, a row at a time.
type Reader struct {
	column *Column
	leaves []leafReader
	limit  int
}

// NewReader returns a reader of a column that is not [Unreadable]. The caller closes it.
// Limit bounds the bytes of a value, since a few stored bytes can stand for a list of any length.
func (f *File) NewReader(rowGroup, column, limit int) *Reader {
	r := &Reader{column: &f.Columns[column], limit: limit}
	for _, leaf := range r.column.leaves {
		kind, _, format := formatOf(leaf)
		r.leaves = append(r.leaves, leafReader{pages: f.pages(rowGroup, leaf.Index()), kind: kind, format: format})
	}
	return r
}

// Close recycles the reader's buffers.
func (r *Reader) Close() error {
	var err error
	for i := range r.leaves {
		parquet.Release(r.leaves[i].page)
		err = errors.Join(err, r.leaves[i].pages.Close())
	}
	return err
}

// Next appends the text of the next row's value to dst. A null or a NaN has none.
func (r *Reader) Next(dst []byte) ([]byte, error) {
	if r.column.entryLevel > 0 {
		return r.nextCollection(dst)
	}
	leaf := &r.leaves[0]
	v, err := leaf.take()
	if err != nil || v.IsNull() {
		return dst, err
	}
	if v.Kind() == parquet.ByteArray {
		if len(v.ByteArray()) > r.limit {
			return dst, ErrTooLong
		}
		if leaf.kind != Number {
			return append(dst, v.ByteArray()...), nil
		}
	}
	text := leaf.format(dst, *v)
	if leaf.kind == Number && string(text[len(dst):]) == "NaN" {
		return dst, nil
	}
	return text, nil
}

func (r *Reader) nextCollection(dst []byte) ([]byte, error) {
	brackets, isMap := "[]", r.column.Kind == Map
	if isMap {
		brackets = "{}"
	}
	for separator, start := brackets[0], len(dst); ; separator = ',' {
		if len(dst)-start > r.limit {
			return dst, ErrTooLong
		}
		level := 0
		for i := range r.leaves {
			leaf := &r.leaves[i]
			v, err := leaf.take()
			if err != nil {
				return dst, err
			}
			if level = v.DefinitionLevel(); level >= r.column.entryLevel {
				dst = leaf.appendJSON(append(dst, separator), *v, isMap && i == 0)
				separator = ':'
			}
		}
		if level == r.column.entryLevel-1 {
			return append(dst, brackets...), nil
		}
		if level < r.column.entryLevel {
			return dst, nil
		}
		more, err := r.leaves[0].fill()
		if err != nil || !more || r.leaves[0].values[0].RepetitionLevel() == 0 {
			return append(dst, brackets[1]), err
		}
	}
}

// A leafReader reads the values of one column chunk. A value is valid until the next is asked for.
type leafReader struct {
	kind   Kind
	format formatter
	pages  pages
	page   parquet.Page
	source parquet.ValueReader // of page
	values []parquet.Value     // read and not yet taken
	buffer [256]parquet.Value
	text   []byte
}

func (l *leafReader) take() (v *parquet.Value, err error) {
	if len(l.values) == 0 {
		if more, err := l.fill(); err != nil {
			return v, err
		} else if !more {
			return v, errRowCount
		}
	}
	v, l.values = &l.values[0], l.values[1:]
	return v, nil
}

// fill reports whether there is another value, which is then l.values[0].
func (l *leafReader) fill() (more bool, err error) {
	defer reportDamage(&err)
	for len(l.values) == 0 {
		if l.source == nil {
			parquet.Release(l.page)
			if l.page, err = l.pages.ReadPage(); errors.Is(err, io.EOF) {
				return false, nil
			} else if err != nil {
				return false, err
			}
			l.source = l.page.Values()
		}
		n, err := l.source.ReadValues(l.buffer[:])
		if l.values = l.buffer[:n]; errors.Is(err, io.EOF) {
			l.source = nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

// appendJSON writes an entry of a list or a map. Binary entries become hex strings.
func (l *leafReader) appendJSON(dst []byte, v parquet.Value, isKey bool) []byte {
	switch {
	case v.IsNull() && isKey:
		return append(dst, `""`...)
	case v.IsNull():
		return append(dst, "null"...)
	case l.kind == Binary:
		l.text = hex.AppendEncode(l.text[:0], v.ByteArray())
	case l.kind == Text || isKey:
		l.text = l.format(l.text[:0], v)
	default:
		return l.format(dst, v)
	}
	// encoding/json would replace invalid UTF-8, which the caller must see to report it.
	dst = append(dst, '"')
	for text := l.text; ; {
		i := bytes.IndexFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' })
		if i < 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = fmt.Appendf(append(dst, text[:i]...), `\u%04x`, text[i]), text[i+1:]
	}
}

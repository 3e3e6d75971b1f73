// Package parquetio reads chosen columns of a Parquet file as text, and copies a file without some of its rows.
package parquetio

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// A Kind says what the text of a column's values is.
type Kind int

// The kinds of column.
const (
	Text Kind = iota
	Integer
	Binary
	Number
	List       // of scalars, as a JSON array
	Map        // from scalars to scalars, as a JSON object
	Unreadable // nested more deeply
)

// A Column is a field of the schema. The fields of a struct are columns, with dotted names.
type Column struct {
	Name string
	Kind Kind
	Bits int // of an Integer

	leaves []*parquet.Column
	// entryLevel is the definition level from which a list or a map has an entry. One less means that it is empty.
	entryLevel int
}

// A File is an open Parquet file.
type File struct {
	Columns   []Column
	RowGroups []RowGroup

	file   *parquet.File
	stored io.ReaderAt
}

// readBufferBytes is large because each read is a request on Cloud Storage.
const readBufferBytes = 1 << 20

// Open reads the footer of a file.
func Open(r io.ReaderAt, size int64) (_ *File, err error) {
	defer reportDamage(&err)
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(int(min(size, readBufferBytes))))
	if err != nil {
		return nil, fmt.Errorf("not a whole Parquet file: %w", err)
	}
	f := &File{file: file, stored: r}
	for _, field := range file.Root().Columns() {
		f.addColumns(field)
	}
	for _, group := range file.Metadata().RowGroups {
		sized := RowGroup{Rows: group.NumRows}
		for _, chunk := range group.Columns {
			sized.StoredBytes += chunk.MetaData.TotalCompressedSize
		}
		if sized.Rows < 0 || sized.StoredBytes < 0 {
			return nil, errors.New("damaged Parquet data: a row group has a negative size")
		}
		f.RowGroups = append(f.RowGroups, sized)
	}
	return f, nil
}

// From returns the same file, to be read through r.
func (f File) From(r io.ReaderAt) *File {
	f.stored = r
	return &f
}

// reportDamage makes an error of the panic with which the decoder meets some damaged files.
func reportDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("damaged Parquet data: %v", cause)
	}
}

func (f *File) addColumns(field *parquet.Column) {
	column := Column{Name: strings.Join(field.Path(), "."), leaves: leavesOf(field)}
	switch children := field.Columns(); {
	case field.Repeated():
		column.entryLevel = field.MaxDefinitionLevel()
	case field.Leaf():
		column.Kind, column.Bits, _ = formatOf(field)
		f.Columns = append(f.Columns, column)
		return
	case len(children) == 1 && children[0].Repeated():
		column.entryLevel = children[0].MaxDefinitionLevel()
	default:
		for _, child := range children {
			f.addColumns(child)
		}
		return
	}
	switch leaves := column.leaves; {
	case len(leaves) == 1 && leaves[0].MaxRepetitionLevel() == 1:
		column.Kind = List
	case len(leaves) == 2 && leaves[0].MaxRepetitionLevel() == 1 && leaves[1].MaxRepetitionLevel() == 1:
		column.Kind = Map
	default:
		column.Kind = Unreadable
	}
	f.Columns = append(f.Columns, column)
}

func leavesOf(field *parquet.Column) (leaves []*parquet.Column) {
	if field.Leaf() {
		return []*parquet.Column{field}
	}
	for _, child := range field.Columns() {
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

// A RowGroup is the size of a row group.
type RowGroup struct{ Rows, StoredBytes int64 }

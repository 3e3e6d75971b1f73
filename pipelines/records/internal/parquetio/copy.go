package parquetio

import (
	"context"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

const (
	copyRows = 256
	// dictionaryBytes is where Arrow, too, gives up on a dictionary; without it, one would hold every text of a row group.
	dictionaryBytes = 1 << 20
)

// CopyKept writes the rows that keep accepts, by number from 1, with the file's schema, metadata, codecs and row groups.
func (f *File) CopyKept(ctx context.Context, keep func(number int64) bool, w io.Writer) (err error) {
	defer reportDamage(&err)
	root := f.file.Root()
	writer := parquet.NewGenericWriter[any](w, parquet.NewSchema(root.Name(), portable{root}), parquet.DictionaryMaxBytes(dictionaryBytes))
	for _, entry := range f.file.Metadata().KeyValueMetadata {
		writer.SetKeyValueMetadata(entry.Key, entry.Value)
	}
	number := int64(0)
	for _, group := range f.file.RowGroups() {
		if err := copyRowGroup(ctx, writer, group, func() bool { number++; return keep(number) }); err != nil {
			return err
		}
	}
	return writer.Close()
}

func copyRowGroup(ctx context.Context, writer *parquet.GenericWriter[any], group parquet.RowGroup, keepNext func() bool) (err error) {
	reader := group.Rows()
	defer func() { err = errors.Join(err, reader.Close()) }()
	rows, kept := make([]parquet.Row, copyRows), make([]parquet.Row, 0, copyRows)
	for ctx.Err() == nil {
		n, readErr := reader.ReadRows(rows)
		kept = kept[:0]
		for _, row := range rows[:n] {
			if keepNext() {
				kept = append(kept, row)
			}
		}
		if _, err := writer.WriteRows(kept); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return writer.Flush()
		} else if readErr != nil {
			return readErr
		}
	}
	return ctx.Err()
}

// portable is a field of a file's schema that is written in an encoding that other programs read.
// Impala lists a dictionary encoding for every column, and Arrow cannot read booleans that have one.
type portable struct{ parquet.Field }

func (p portable) Encoding() encoding.Encoding {
	if p.Leaf() && p.Type().Kind() == parquet.Boolean {
		return &parquet.Plain
	}
	return p.Field.Encoding()
}

func (p portable) Fields() []parquet.Field {
	var fields []parquet.Field
	for _, field := range p.Field.Fields() {
		fields = append(fields, portable{field})
	}
	return fields
}

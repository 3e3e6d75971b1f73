package results

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/storage"
)

const (
	// batchRows is how many rows go to the Parquet writer at a time.
	batchRows = 1024
	// A row group is held in memory until it reaches either of these.
	groupRows      = 1 << 20
	groupTextBytes = 64 << 20
	// readAhead keeps the requests few when a part is on Cloud Storage.
	readAhead = 1 << 20
)

// orderedGroup keeps columns in the table's order; a [parquet.Group] sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// newParquetWriter uses plain encoding and Snappy, which every reader knows.
func newParquetWriter(w io.Writer, columns []Column) *parquet.GenericWriter[any] {
	nodes := map[Type]parquet.Node{Text: parquet.String(), Int: parquet.Int(64), Float: parquet.Leaf(parquet.DoubleType)}
	root := orderedGroup{Group: parquet.Group{}}
	for _, column := range columns {
		node := parquet.Encoded(nodes[column.Type], &parquet.Plain)
		root.Group[column.Name] = node
		root.fields = append(root.fields, parquet.Group{column.Name: node}.Fields()...)
	}
	return parquet.NewGenericWriter[any](w, parquet.NewSchema("result", root), parquet.Compression(compression.Fastest(&parquet.Snappy)))
}

// parquetEncoder gathers batches of cells, column by column.
type parquetEncoder struct {
	writer *parquet.GenericWriter[any]
	batch  [][]parquet.Value
	texts  []byte // The bytes that the batch's values point to.
	// The size of the open row group.
	rows, textBytes int
}

func newParquetEncoder(w io.Writer, columns []Column) *parquetEncoder {
	return &parquetEncoder{writer: newParquetWriter(w, columns), batch: make([][]parquet.Value, len(columns))}
}

func (e *parquetEncoder) text(column int, value []byte) {
	if !utf8.Valid(value) {
		value = bytes.ToValidUTF8(value, []byte("\uFFFD")) // Readers refuse a string column that is not UTF-8.
	}
	start := len(e.texts)
	e.texts = append(e.texts, value...)
	e.batch[column] = append(e.batch[column], parquet.ByteArrayValue(e.texts[start:]))
}

func (e *parquetEncoder) integer(column int, value int64) {
	e.batch[column] = append(e.batch[column], parquet.Int64Value(value))
}

func (e *parquetEncoder) float(column int, value float64) {
	e.batch[column] = append(e.batch[column], parquet.DoubleValue(value))
}

func (e *parquetEncoder) end() bool {
	return len(e.batch[0]) >= batchRows || len(e.texts) >= bufferSize
}

func (e *parquetEncoder) flush() error {
	if len(e.batch[0]) == 0 {
		return nil
	}
	e.rows += len(e.batch[0])
	e.textBytes += len(e.texts)
	for i, column := range e.writer.ColumnWriters() {
		if _, err := column.WriteRowValues(e.batch[i]); err != nil {
			return err
		}
		e.batch[i] = e.batch[i][:0]
	}
	e.texts = e.texts[:0]
	if e.rows < groupRows && e.textBytes < groupTextBytes {
		return nil
	}
	e.rows, e.textBytes = 0, 0
	return e.writer.Flush()
}

func (e *parquetEncoder) close() error { return e.writer.Close() }

// readParquet opens a staged part for as long as use runs.
func readParquet(ctx context.Context, path string, use func(*parquet.File) error) error {
	staged, err := storage.Stat(ctx, path)
	if err != nil {
		return err
	}
	staged.Version = "" // A late retry may replace a part, with the same bytes.
	r, err := storage.OpenAt(ctx, staged)
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(r, staged.Size, parquet.ReadBufferSize(readAhead), parquet.OptimisticRead(true))
	if err == nil {
		err = use(file)
	}
	return cmp.Or(err, r.Close())
}

// joinParquet writes the row groups of the parts as one file. Their pages are copied, not decoded.
func (t Table) joinParquet(ctx context.Context, w io.Writer, parts []string) error {
	writer := newParquetWriter(w, t.Columns)
	for _, part := range parts {
		err := readParquet(ctx, part, func(file *parquet.File) error {
			for _, group := range file.RowGroups() {
				if _, err := writer.WriteRowGroup(group); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return writer.Close()
}

// cutParquet deals the rows of a part out to the pieces, in order.
func (t Table) cutParquet(ctx context.Context, part string, pieces []Part) error {
	return readParquet(ctx, part, func(file *parquet.File) error {
		reader := parquet.NewGenericReader[any](file)
		for _, piece := range pieces {
			err := storage.WriteScratch(ctx, piece.Path, func(w io.Writer) error {
				_, err := t.encode(ctx, w, func(rows *Rows) error { return copyParquetRows(rows, reader, piece.Rows) })
				return err
			})
			if err != nil {
				return cmp.Or(err, reader.Close())
			}
		}
		return reader.Close()
	})
}

func copyParquetRows(to *Rows, from parquet.RowReader, count int64) error {
	batch := make([]parquet.Row, batchRows)
	for count > 0 && to.Err() == nil {
		n, err := from.ReadRows(batch[:min(count, batchRows)])
		for _, row := range batch[:n] {
			for i, value := range row {
				switch to.columns[i].Type {
				case Text:
					to.Text(value.ByteArray())
				case Int:
					to.Int(value.Int64())
				case Float:
					to.Float(value.Double())
				}
			}
			to.End()
		}
		count -= int64(n)
		switch {
		case errors.Is(err, io.EOF) && count > 0:
			return errShortPart
		case err != nil && !errors.Is(err, io.EOF):
			return err
		}
	}
	return nil
}

package state

import (
	"context"
	"encoding/binary"
	"strconv"

	"example.com/simjoin/internal/blocks"
)

// A Document is a kept record.
type Document struct {
	// Number orders the documents of all runs, and never changes.
	Number uint64
	// File and Record are where it was read. ID is empty if it had none.
	Record   int64
	File, ID []byte
	// Block and Text are what is compared.
	Block, Text []byte
}

// AppendPlace appends "path:number".
func (d *Document) AppendPlace(dst []byte) []byte {
	return strconv.AppendInt(append(append(dst, d.File...), ':'), d.Record, 10)
}

func (d *Document) appendFields(row []byte) []byte {
	row = binary.AppendUvarint(row, uint64(d.Record))
	for _, field := range [...][]byte{d.File, d.ID, d.Block, d.Text} {
		row = blocks.AppendSized(row, field)
	}
	return row
}

func decodeDocument(number uint64, fields cursor) Document {
	return Document{Number: number, Record: int64(fields.number()), File: fields.bytes(), ID: fields.bytes(), Block: fields.bytes(), Text: fields.bytes()}
}

// A TextWriter stores documents, on one goroutine.
type TextWriter struct {
	rows   rowWriter
	fields []byte
}

// NewTextWriter returns a writer whose files join the state only if they are committed.
func (d Draft) NewTextWriter() *TextWriter {
	return &TextWriter{rows: rowWriter{draft: d, kind: textsKind}}
}

// Add stores a document. Numbers must rise, and pass over none that is stored by another call, unless Break comes between.
func (w *TextWriter) Add(ctx context.Context, d *Document) error {
	w.fields = d.appendFields(w.fields[:0])
	return w.rows.add(ctx, d.Number, w.fields)
}

// Break ends a stretch of documents.
func (w *TextWriter) Break(ctx context.Context) error { return w.rows.endPage(ctx) }

// Finish writes what has been held back, and returns all the writer's files.
func (w *TextWriter) Finish(ctx context.Context) ([]File, error) { return w.rows.finish(ctx) }

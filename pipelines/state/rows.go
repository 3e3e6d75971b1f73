package state

import (
	"bytes"
	"context"
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/zstd"

	"example.com/simjoin/internal/blocks"
)

// A page of texts or inputs is one Zstandard frame of rows. A row is its number less the page's first, as a uvarint, and then
// its fields after their total length. Fields that follow the known ones are ignored.
const (
	// rowPageBytes, before compression, trades the size of a state against what is decompressed to fetch one document.
	rowPageBytes = 8 << 10
	// fileBytes bounds the memory of a writer, and what is rewritten to forget one document.
	fileBytes = 64 << 20
)

// The options are valid, so neither constructor fails. Pages have checksums of their own.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return d
	})
)

// A rowWriter makes files of one kind, on one goroutine.
type rowWriter struct {
	draft Draft
	kind  string

	open       page // whose data is not yet compressed
	compressed []byte
	pages      []page
	bytes      int
	files      []File
}

func (w *rowWriter) add(ctx context.Context, number uint64, fields []byte) (err error) {
	// A long row gets a page to itself, so that fetching a short one never decompresses it.
	if len(w.open.data)+len(fields) > rowPageBytes {
		err = w.endPage(ctx)
	}
	if w.open.rows == 0 {
		w.open.first = number
	}
	w.open.last, w.open.rows = number, w.open.rows+1
	w.open.data = blocks.AppendSized(binary.AppendUvarint(w.open.data, number-w.open.first), fields)
	return err
}

func (w *rowWriter) endPage(ctx context.Context) error {
	p := w.open
	if p.rows == 0 {
		return nil
	}
	w.open = page{data: p.data[:0]}
	w.compressed = encoder().EncodeAll(p.data, w.compressed[:0])
	p.data = w.compressed
	return w.addPage(ctx, p)
}

// addPage adds a copy of a compressed page.
func (w *rowWriter) addPage(ctx context.Context, p page) error {
	p.data = bytes.Clone(p.data)
	if w.pages, w.bytes = append(w.pages, p), w.bytes+len(p.data); w.bytes < fileBytes {
		return nil
	}
	return w.endFile(ctx)
}

func (w *rowWriter) endFile(ctx context.Context) error {
	if len(w.pages) == 0 {
		return nil
	}
	f, err := w.draft.write(ctx, w.kind, w.pages)
	w.files, w.pages, w.bytes = append(w.files, f), nil, 0
	return err
}

func (w *rowWriter) finish(ctx context.Context) ([]File, error) {
	if err := w.endPage(ctx); err != nil {
		return nil, err
	}
	err := w.endFile(ctx)
	return w.files, err
}

// eachRow passes on the number and fields of each row of a page. The fields are valid only during the call.
func (p page) eachRow(use func(number uint64, fields []byte) error) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if !p.decompress(buffer) || !p.wellFormed(*buffer) {
		return damaged(p.path, "the page that starts at number %d cannot be decoded", p.first)
	}
	for rows := cursor(*buffer); len(rows) > 0; {
		if err := use(p.first+rows.number(), rows.bytes()); err != nil {
			return err
		}
	}
	return nil
}

func (p page) decompress(buffer *[]byte) bool {
	const bestRatio = 1 << 15 // of Zstandard. The decoder allocates whatever a frame claims.
	var header zstd.Header
	err := header.Decode(p.data)
	if err != nil || header.FrameContentSize > bestRatio*uint64(len(p.data)) {
		return false
	}
	*buffer, err = decoder().DecodeAll(p.data, (*buffer)[:0])
	return err == nil
}

// A cursor reads fields from a page that is well formed.
type cursor []byte

func (c *cursor) number() uint64 {
	n, used := binary.Uvarint(*c)
	*c = (*c)[used:]
	return n
}

func (c *cursor) bytes() (field []byte) {
	field, *c = blocks.CutSized(*c)
	return field
}

func (c *cursor) string() string { return string(c.bytes()) }

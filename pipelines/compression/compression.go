// Package compression reads and writes the compressed streams that a file's
// extension announces: gzip and zstd.
package compression

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Codec is a way of compressing a stream. With every codec, streams written
// one after another read back as one, so parts can be compressed in parallel
// and then joined.
type Codec int

// The codecs. The zero value leaves bytes as they are.
const (
	None Codec = iota
	Gzip
	Zstd
)

// Of returns the codec that the extension of name announces, in any letter
// case, and name without that extension.
func Of(name string) (Codec, string) {
	extension := path.Ext(name)
	switch strings.ToLower(extension) {
	case ".gz", ".gzip":
		return Gzip, strings.TrimSuffix(name, extension)
	case ".zst", ".zstd":
		return Zstd, strings.TrimSuffix(name, extension)
	default:
		return None, name
	}
}

// String returns the codec's usual name.
func (c Codec) String() string {
	return [...]string{None: "none", Gzip: "gzip", Zstd: "zstd"}[c]
}

// NewReader returns a reader of what r decompresses to. An empty r is an empty
// stream. Closing the reader leaves r open.
func (c Codec) NewReader(r io.Reader) (io.ReadCloser, error) {
	switch c {
	case Gzip:
		reader, err := gzip.NewReader(r)
		if errors.Is(err, io.EOF) {
			return io.NopCloser(strings.NewReader("")), nil
		}
		if err != nil {
			return nil, err
		}
		return reader, nil
	case Zstd:
		return newZstdReader(r)
	default:
		return io.NopCloser(r), nil
	}
}

// Explain words an error of the codec's reader for the person who owns the file. Other errors stay as they are.
func (c Codec) Explain(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, zstd.ErrMagicMismatch):
		return fmt.Errorf("the file is not %s data, or other bytes follow that data: check its extension, or unpack it", c)
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, zstd.ErrCRCMismatch):
		return fmt.Errorf("the %s data is damaged: %w", c, err)
	default:
		return err
	}
}

// idleDecoders saves clearing a window of megabytes for each small file.
var idleDecoders sync.Pool

type zstdReader struct{ decoder *zstd.Decoder }

func newZstdReader(r io.Reader) (_ io.ReadCloser, err error) {
	decoder, reused := idleDecoders.Get().(*zstd.Decoder)
	if reused {
		err = decoder.Reset(r)
	} else {
		decoder, err = zstd.NewReader(r, zstd.WithDecoderMaxWindow(longestWindow))
	}
	return &zstdReader{decoder}, err
}

func (z *zstdReader) Read(p []byte) (int, error) { return z.decoder.Read(p) }

func (z *zstdReader) Close() error {
	if z.decoder != nil && z.decoder.Reset(nil) == nil {
		idleDecoders.Put(z.decoder)
	}
	z.decoder = nil
	return nil
}

// longestWindow is that of `zstd --long=31`, with which large public dumps are packed.
const longestWindow = 1 << 31

// NewWriter returns a writer that compresses into w at the codec's fastest
// level. The same input gives the same bytes. Closing the writer ends the
// stream and leaves w open.
func (c Codec) NewWriter(w io.Writer) (io.WriteCloser, error) {
	switch c {
	case Gzip:
		return gzip.NewWriterLevel(w, gzip.BestSpeed)
	case Zstd:
		// Callers already keep every core busy, with a stream each.
		return zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	default:
		return nopCloser{w}, nil
	}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

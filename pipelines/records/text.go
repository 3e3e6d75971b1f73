package records

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/storage"
)

const byteOrderMark = "\uFEFF"

// charset returns the encoding that the options name, or nil for UTF-8.
func (o *Options) charset() (encoding.Encoding, error) {
	name := o.Encoding
	switch name { // Python's spellings of the two commonest
	case "", "utf-8-sig":
		name = "utf-8"
	case "latin-1":
		name = "latin1"
	}
	charset, err := htmlindex.Get(name)
	if err != nil || charset == encoding.Replacement {
		return nil, fmt.Errorf("%s %q is not known: try utf-8, utf-16le, windows-1252, shift_jis or gbk", o.flag("encoding"), o.Encoding)
	}
	if charset == unicode.UTF8 {
		charset = nil
	}
	return charset, nil
}

// A textReader reads a file as UTF-8 from its start. A byte-order mark stays in the text, so that a copy keeps it.
type textReader struct {
	io.Reader
	charset      encoding.Encoding // nil if the file is UTF-8 already
	stored       io.ReadCloser
	decompressed io.ReadCloser
}

// openText opens the first length stored bytes of a file.
func (s *Source) openText(ctx context.Context, f *File, length int64) (*textReader, error) {
	charset, err := s.Options.charset()
	if err != nil {
		return nil, err
	}
	t := &textReader{charset: charset}
	if t.stored, err = storage.OpenRange(ctx, f.File, 0, length); err != nil {
		return nil, err
	}
	if t.decompressed, err = f.codec().NewReader(t.stored); err != nil {
		return nil, errors.Join(f.wrap(err), t.stored.Close())
	}
	buffered := bufio.NewReaderSize(t.decompressed, int(min(length, 8<<10))) // a small file takes one read
	mark, err := buffered.Peek(len(byteOrderMark))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		t.close()
		return nil, f.wrap(err)
	case string(mark) == byteOrderMark:
		t.charset = nil
	case bytes.HasPrefix(mark, []byte("\xff\xfe")):
		t.charset = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(mark, []byte("\xfe\xff")):
		t.charset = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if t.Reader = buffered; t.charset != nil {
		t.Reader = t.charset.NewDecoder().Reader(buffered)
	}
	return t, nil
}

func (t *textReader) close() {
	closeReader(t.decompressed)
	closeReader(t.stored)
}

// closeReader closes something that was only read, which can lose nothing.
func closeReader(c io.Closer) { _ = c.Close() }

func (f *File) codec() compression.Codec {
	codec, _ := compression.Of(f.Path)
	return codec
}

// firstInvalid returns the position of the first byte that is not UTF-8, or len(text).
func firstInvalid(text []byte) int {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
	return len(text)
}

// checkText returns the reason why text is not UTF-8, or nil.
func (o *Options) checkText(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	return fmt.Errorf("byte 0x%02X is not UTF-8: name the file's encoding, as in %s windows-1252", text[firstInvalid(text)], o.flag("encoding"))
}

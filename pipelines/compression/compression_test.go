package compression_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/compression"
)

func TestOf(t *testing.T) {
	for _, test := range []struct {
		name, plain string
		codec       compression.Codec
	}{
		{"a.csv", "a.csv", compression.None},
		{"a.csv.gz", "a.csv", compression.Gzip},
		{"A.CSV.GZ", "A.CSV", compression.Gzip},
		{"gs://b/a.jsonl.zst", "gs://b/a.jsonl", compression.Zstd},
		{"a.zstd", "a", compression.Zstd},
		{"folder.gz/a", "folder.gz/a", compression.None},
	} {
		if codec, plain := compression.Of(test.name); codec != test.codec || plain != test.plain {
			t.Errorf("Of(%q) = %v, %q; want %v, %q", test.name, codec, plain, test.codec, test.plain)
		}
	}
}

func pack(t *testing.T, codec compression.Codec, text string) []byte {
	t.Helper()
	var packed bytes.Buffer
	w, err := codec.NewWriter(&packed)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(w, text); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func unpack(codec compression.Codec, packed []byte) (string, error) {
	r, err := codec.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	if err != nil {
		return "", err
	}
	return string(text), r.Close()
}

var long = strings.Repeat("a line of text\n", 100_000)

func TestJoinedStreamsReadAsOne(t *testing.T) {
	for _, codec := range []compression.Codec{compression.None, compression.Gzip, compression.Zstd} {
		joined := bytes.Join([][]byte{pack(t, codec, "head\n"), pack(t, codec, ""), pack(t, codec, long)}, nil)
		if got, err := unpack(codec, joined); err != nil || got != "head\n"+long {
			t.Errorf("%v: read %d bytes, %v", codec, len(got), err)
		}
		if got, err := unpack(codec, nil); err != nil || got != "" {
			t.Errorf("%v: an empty file reads as %q, %v", codec, got, err)
		}
		if first, again := pack(t, codec, long), pack(t, codec, long); !bytes.Equal(first, again) {
			t.Errorf("%v: the same text gave different bytes", codec)
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	for _, codec := range []compression.Codec{compression.Gzip, compression.Zstd} {
		packed := pack(t, codec, long)
		for name, damaged := range map[string][]byte{
			"one byte short": packed[:len(packed)-1],
			"cut in half":    packed[:len(packed)/2],
			"header only":    packed[:10],
			"not compressed": []byte(long),
		} {
			if _, err := unpack(codec, damaged); err == nil {
				t.Errorf("%v, %s: no error", codec, name)
			}
		}
	}
}

package results

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/storage"
)

// Format is the way that a table's rows are written.
type Format int

// The formats.
const (
	CSV Format = iota
	TSV
	JSONLines
	JSONArray
	Parquet
)

var formatByExtension = map[string]Format{
	"": CSV, ".csv": CSV, ".txt": CSV, ".tsv": TSV,
	".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSONArray, ".parquet": Parquet,
}

func (f Format) delimited() bool { return f == CSV || f == TSV }

// stem returns path without the extensions of its format and compression.
func stem(path string) string {
	_, plain := compression.Of(path)
	return strings.TrimSuffix(plain, filepath.Ext(plain))
}

func formatOf(path string) (Format, compression.Codec, error) {
	codec, plain := compression.Of(path)
	extension := filepath.Ext(plain)
	format, known := formatByExtension[strings.ToLower(extension)]
	switch {
	case !known:
		return 0, 0, fmt.Errorf("%s: cannot write %s files; use .csv, .tsv, .jsonl, .json or .parquet, or one of the first four with .gz or .zst", path, extension)
	case format == Parquet && codec != compression.None:
		return 0, 0, fmt.Errorf("%s: Parquet is compressed inside; name the file %s", path, plain)
	}
	return format, codec, nil
}

// partCodec is the compression of staged parts. A JSON array is staged as
// plain JSON Lines, because its commas depend on which row comes last.
func (t Table) partCodec() compression.Codec {
	if t.Format == JSONArray {
		return compression.None
	}
	return t.Codec
}

// frame writes a whole file to w, around the rows that body encodes.
func (t Table) frame(w io.Writer, body func(io.Writer) error) error {
	return compress(w, t.Codec, func(w io.Writer) error {
		if t.Format == JSONArray {
			return writeJSONArray(w, body)
		}
		if err := t.writeHeader(w); err != nil {
			return err
		}
		return body(w)
	})
}

func compress(w io.Writer, codec compression.Codec, fill func(io.Writer) error) error {
	if codec == compression.None {
		return fill(w) // Unwrapped, a file is copied into inside the kernel.
	}
	compressor, err := codec.NewWriter(w)
	if err != nil {
		return err
	}
	// After a failure the stream is left unfinished, so that it cannot pass for a whole one.
	if err := fill(compressor); err != nil {
		return err
	}
	return compressor.Close()
}

// stage writes a compressed file that is only needed until the commit.
func stage(ctx context.Context, path string, codec compression.Codec, fill func(io.Writer) error) error {
	return storage.WriteScratch(ctx, path, func(w io.Writer) error { return compress(w, codec, fill) })
}

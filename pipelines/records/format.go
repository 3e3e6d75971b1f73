package records

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"example.com/simjoin/pipelines/compression"
)

// A Format is a way of storing records.
type Format string

// The formats. TSV is CSV with another delimiter.
const (
	Lines     Format = "lines"
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	JSON      Format = "json" // an array, or values that each spread over several lines
	Parquet   Format = "parquet"
	Document  Format = "documents" // the whole file is one record
)

// byLines reports whether each line is a record.
func (f Format) byLines() bool { return f == Lines || f == JSONLines }

// formatNames are the values of Options.Format.
var formatNames = map[string]Format{
	"lines": Lines, "txt": Lines, "text": Lines, "csv": CSV, "tsv": CSV,
	"jsonl": JSONLines, "ndjson": JSONLines, "json": JSON, "parquet": Parquet, "documents": Document,
}

var extensions = map[string]Format{
	".txt": Lines, ".text": Lines, ".csv": CSV, ".tsv": CSV, ".tab": CSV, ".psv": CSV,
	".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSON, ".parquet": Parquet, ".pq": Parquet,
	".md": Document, ".markdown": Document, ".rst": Document, ".tex": Document,
}

// foreign lists the formats that people mistake for ours.
var foreign = []struct {
	extensions string
	magic      []string
	what, fix  string
}{
	{".xlsx .xlsm .xlsb .xls .ods .numbers", nil, "a workbook", "save the sheet as CSV"},
	{".docx .doc .odt .rtf .pdf .epub", []string{"%PDF-"}, "a formatted document", "save it as plain text"},
	{"", []string{"PK\x03\x04", "\xd0\xcf\x11\xe0"}, "a workbook or an archive", "save it as CSV, or unpack it"},
	{".zip .tar .tgz .7z .rar", nil, "an archive", "unpack it first"},
	{".bz2 .xz .lz4 .br .snappy", []string{"\xfd7zXZ"}, "compressed in a way that is not supported", "unpack it, or use gzip or zstd"},
	{".avro .orc .arrow .feather .npy .npz .pkl .pickle .h5 .sqlite .db .xml .warc", []string{"SQLite format 3\x00", "ARROW1\x00", "Obj\x01"},
		"in a format that is not supported", "export it as CSV, JSON Lines or Parquet"},
	{"", []string{"\x1f\x8b"}, "compressed with gzip", "read it from a file whose name ends in .gz, or unpack it with gzip -dc"},
	{"", []string{"\x28\xb5\x2f\xfd"}, "compressed with zstd", "read it from a file whose name ends in .zst, or unpack it with zstd -dc"},
	{"", []string{"PAR1\x15"}, "a Parquet file", "read it from a file whose name ends in .parquet, or give --format parquet"},
}

// extension returns the lower-case extension under any compression suffix.
func extension(name string) string {
	_, bare := compression.Of(name)
	return strings.ToLower(path.Ext(bare))
}

// refuseName returns an error if the file's extension is that of a foreign format.
func refuseName(name string) error {
	ext := extension(name)
	for _, f := range foreign {
		if ext != "" && strings.Contains(f.extensions+" ", ext+" ") {
			return fmt.Errorf("%s is %s (%s): %s", name, f.what, ext, f.fix)
		}
	}
	return nil
}

// refuseContent returns an error if the first decoded bytes of a file show that it is not text.
func refuseContent(name string, head []byte, o *Options) error {
	for _, f := range foreign {
		for _, magic := range f.magic {
			if bytes.HasPrefix(head, []byte(magic)) {
				return fmt.Errorf("%s is %s: %s", name, f.what, strings.Replace(f.fix, "--format", o.flag("format"), 1))
			}
		}
	}
	head = head[:min(len(head), 1024)]
	if nuls := bytes.Count(head, []byte{0}); nuls > 1 && nuls*4 > len(head) {
		return fmt.Errorf("%s is full of NUL bytes, so it is not UTF-8 text: if it is UTF-16, give %s utf-16le or utf-16be", name, o.flag("encoding"))
	}
	return nil
}

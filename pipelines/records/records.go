// Package records reads the records of plain lines, CSV, JSON, Parquet and whole documents, from any storage.
//
// [Resolve] settles what each file is and cuts the input into splits. [Source.Chunks] reads one split and
// frames it into chunks of whole records, and [Chunk.Parse], the costly step, turns a chunk into a [Batch]
// of values on any goroutine.
//
// An ordinal counts from 0 within a split. A record's number, which is its line in line formats and its
// data row in tables, is the sum of the counts of its file's earlier splits, plus its ordinal, plus 1.
// The records and their numbers do not depend on how the input was split.
package records

import (
	"fmt"
	"io"

	"example.com/simjoin/pipelines/storage"
)

// Defaults of [Options].
const (
	DefaultMaxRecordBytes = 64 << 20
	DefaultSplitBytes     = 8 << 20
)

// largestRecordBytes keeps every offset into a chunk within 32 bits.
const largestRecordBytes = 1 << 30

// Options says what to read. Only Paths is required.
type Options struct {
	// Paths are files, folders, globs, gs:// URLs, or "-" for standard input.
	Paths []string
	// Columns are the compared columns, by name or by position from 1; several are joined with a space.
	// Default: the only column besides the id, else "text".
	Columns []string
	// IDColumn labels the records. Default: a column named "id", if there is one.
	IDColumn string
	// Format overrides the extension: lines, csv, tsv, jsonl, json, parquet or documents.
	Format string
	// Delimiter is one character, or comma, semicolon, tab or bar. Default: found from the first rows.
	Delimiter string
	// Encoding is the character set of files that have no byte-order mark. Default: UTF-8.
	Encoding string
	// NoHeader says that the first row of a CSV file is data.
	NoHeader bool
	// SkipBad lists unreadable records in [Batch.Bad], where otherwise the first is an error.
	SkipBad bool

	// Extra are further columns, each delivered apart in [Batch.Extra].
	Extra []string
	// OptionalExtra makes an Extra column that a file lacks empty, where otherwise it is an error.
	OptionalExtra bool
	// AllColumns delivers each of [File.Columns] in [Batch.Extra], in place of Columns, IDColumn and Extra.
	// The first row of CSV is then a header whatever it looks like, and a cell that is not UTF-8 is delivered as [Binary].
	AllColumns bool
	// Documents reads each plain-text file of a folder or glob as one record, whose id is [File.Rel].
	Documents bool
	// Untrimmed keeps the padding of values, for callers that report offsets into them.
	Untrimmed bool

	// MaxRecordBytes bounds one record. Default: [DefaultMaxRecordBytes].
	MaxRecordBytes int
	// SplitBytes is the size of a split of a line format. Default: [DefaultSplitBytes].
	SplitBytes int64
	// FlagPrefix is "" or "against_", so that an error names the flag that settles it.
	FlagPrefix string
	// Spool is a folder to which standard input and pipes are copied, so that they can be read twice.
	// The caller removes it. It is required only for such input.
	Spool string

	// MayBeEmpty, unless nil, says whether a path that has no files to read is passed over, where otherwise it is an error.
	MayBeEmpty func(path string) bool
	// Unreadable, unless nil, takes the failure of each broken link or folder in a listing, where otherwise it is an error.
	Unreadable func(error)
	// Choose, unless nil, takes the listed files before any is opened, and returns those to read. No func reaches workers.
	Choose func(listed []File) ([]File, error)
}

// flag returns the name of a reading flag as this collection's user types it.
func (o *Options) flag(name string) string { return "--" + o.FlagPrefix + name }

// A Source is a resolved collection. It is a plain value that encoding/gob can carry to workers.
type Source struct {
	Options Options // with defaults filled in
	Files   []File  // by position in Options.Paths, then by path
	Splits  []Split // in record order; an empty file has none
	// HasIDs says that some file has ids. A record without one has an empty entry in [Batch.IDs].
	HasIDs bool
	// Skipped lists the files of folders and globs that are hidden or of no known format.
	Skipped []string
	// Notes are one-line remarks for the summary, such as that a title above a header was passed over.
	Notes []string
}

// NamedByNumber reports whether a bare number names a record. Among ids, or in several files, it could mean another.
func (s *Source) NamedByNumber() bool { return !s.HasIDs && len(s.Files) <= 1 }

// A File is one input file and the way to read it.
type File struct {
	storage.File
	Name   string // for messages: the path, or what the user typed if the file was spooled
	Rel    string // the path below the folder or glob that matched it; for a named file, its base name
	Input  int    // index in Options.Paths
	Format Format

	// Columns names the file's columns: its header, its schema, or the keys of its first JSON records.
	Columns []string
	// Values, ID and Extra are indexes into Columns, or -1 for a column that is absent.
	Values []int
	ID     int
	Extra  []int

	Bare      bool  // JSON records are themselves the values, and not objects that hold them
	Delimiter byte  // of CSV
	Start     int64 // bytes of decoded text before the first record: a mark, a title, a header
	StartLine int64 // lines in those bytes
	// Seekable says that a record begins after each line end in the stored bytes, going by the first of them.
	Seekable bool
	// RecordBytes is the mean size of the first records.
	RecordBytes int
}

// A Split is a part of a file that one reader takes.
type Split struct {
	File int // index in Source.Files
	// Offset and Length are a range of stored bytes. In a line format, the split holds the lines that begin in it.
	Offset, Length int64
	// In Parquet, the split holds Rows rows from the start of RowGroup, which FirstRow rows precede.
	RowGroup       int
	FirstRow, Rows int64
}

// wrap names the file in an error from reading it.
func (f *File) wrap(err error) error {
	if err == io.ErrUnexpectedEOF { //nolint:errorlint // Readers return it bare; wrapped, it has its own words.
		return fmt.Errorf("%s: the file is cut short: %w", f.Name, err)
	}
	return fmt.Errorf("%s: %w", f.Name, f.codec().Explain(err))
}

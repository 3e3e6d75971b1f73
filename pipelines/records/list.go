package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/records/internal/lines"
	"example.com/simjoin/pipelines/storage"
)

// ListFiles returns the files that [Resolve] would read, and those that it would skip, without opening any. It is for jobs
// that resolve each file by itself.
func ListFiles(ctx context.Context, o Options) (files []File, skipped []string, err error) {
	s := &Source{Options: o}
	err = s.list(ctx)
	return s.Files, s.Skipped, err
}

// list fills in s.Files, with the format that each one's name implies, and s.Skipped.
func (s *Source) list(ctx context.Context) (err error) {
	listed := map[string]bool{}
	for input, pattern := range s.Options.Paths {
		files, err := s.match(ctx, input, pattern)
		if err != nil {
			return err
		}
		for _, f := range files {
			// Read twice, each record would match its own copy.
			if path := storage.Abs(f.Path); listed[path] {
				s.Notes = append(s.Notes, f.Name+": named more than once, and read once")
			} else {
				listed[path] = true
				f.Input, f.ID = input, -1
				s.Files = append(s.Files, f)
			}
		}
	}
	if s.Options.Choose != nil {
		s.Files, err = s.Options.Choose(s.Files)
	}
	return err
}

func (o *Options) mayBeEmpty(pattern string) bool {
	return o.MayBeEmpty != nil && o.MayBeEmpty(pattern)
}

func (s *Source) match(ctx context.Context, input int, pattern string) ([]File, error) {
	if pattern == "-" {
		return s.spool(ctx, input, pattern)
	}
	find := storage.Match
	if s.Options.Unreadable != nil {
		find = storage.MatchReadable
	}
	listing, err := find(ctx, pattern)
	if errors.Is(err, storage.ErrStream) {
		return s.spool(ctx, input, pattern)
	}
	if errors.Is(err, fs.ErrNotExist) && s.Options.mayBeEmpty(pattern) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, failure := range listing.Unreadable {
		s.Options.Unreadable(failure)
	}
	s.Skipped = append(s.Skipped, listing.Hidden...)
	var files []File
	for _, stored := range listing.Files {
		// A glob such as *.log asks for its files as plainly as a name does.
		asked := listing.Named || extension(pattern) != "" && extension(pattern) == extension(stored.Path)
		format, err := s.Options.formatOf(stored.Path, asked, listing.Named)
		if err != nil {
			return nil, err
		}
		if format == "" {
			s.Skipped = append(s.Skipped, stored.Path)
			continue
		}
		files = append(files, File{File: stored, Name: stored.Path, Rel: below(listing.Root, stored.Path), Format: format})
	}
	if len(files) == 0 && !s.Options.mayBeEmpty(pattern) {
		first := listing.Files[0].Path
		if err := refuseName(first); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("no file in %s has a known extension: give %s to read files such as %s", pattern, s.Options.flag("format"), first)
	}
	return files, nil
}

// formatOf returns the format that a file's name implies, or "" if the file is to be skipped.
func (o *Options) formatOf(name string, asked, alone bool) (Format, error) {
	if o.Format != "" {
		return formatNames[strings.ToLower(o.Format)], nil
	}
	format, known := extensions[extension(name)]
	switch {
	case known && format != Lines && format != Document:
		return format, nil
	case asked:
		if err := refuseName(name); err != nil {
			return "", err
		}
	case !known || format == Document && !o.Documents:
		return "", nil
	}
	if o.Documents && (!alone || format == Document) {
		return Document, nil
	}
	return Lines, nil
}

// below returns the part of path under root, with forward slashes.
func below(root, path string) string {
	if storage.IsLocal(path) {
		if rel, err := filepath.Rel(root, path); err == nil {
			return filepath.ToSlash(rel)
		}
	}
	return strings.TrimPrefix(strings.TrimPrefix(path, root), "/")
}

// spool copies a stream to a file, which can be read in parts and more than once.
func (s *Source) spool(ctx context.Context, input int, name string) ([]File, error) {
	o := &s.Options
	if o.Spool == "" {
		return nil, fmt.Errorf("%s can be read only once, and there is no folder to copy it to", name)
	}
	format, err := o.formatOf(name, true, true)
	if err != nil {
		return nil, err
	}
	stream := openStream(ctx, name)
	defer closeReader(stream)
	_, base := storage.Split(name)
	if name == "-" {
		name, base = "stdin", "stdin"
	}
	path := storage.Join(o.Spool, fmt.Sprintf("%sinput-%d-%s", o.FlagPrefix, input, base))
	if err := storage.WriteScratch(ctx, path, func(w io.Writer) error {
		if codec, _ := compression.Of(base); codec == compression.None && (format == Lines || format == CSV) {
			w = &lineGuard{w: w, o: o}
		}
		_, err := io.Copy(w, stream)
		return err
	}); err != nil {
		return nil, fmt.Errorf("copying %s: %w", name, err)
	}
	stored, err := storage.Stat(ctx, path)
	return []File{{File: stored, Name: name, Rel: base, Format: format}}, err
}

// A lineGuard ends the copy of a stream at a line that is too long in any encoding, where it could otherwise fill the disk.
type lineGuard struct {
	w      io.Writer
	o      *Options
	length int64 // a lower bound for the current line
}

func (g *lineGuard) Write(p []byte) (int, error) {
	if g.length += int64(len(p)); lines.Whole(p) > 0 {
		g.length = 0
	}
	if g.length > 2*int64(cmp.Or(g.o.MaxRecordBytes, DefaultMaxRecordBytes))+chunkBytes {
		return 0, g.o.tooLong(&File{})
	}
	return g.w.Write(p)
}

// openStream reads standard input or a pipe through a goroutine, since waiting for either cannot be interrupted.
func openStream(ctx context.Context, name string) io.ReadCloser {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	stream := os.Stdin
	go func() {
		defer stop()
		var err error
		if name != "-" {
			if stream, err = os.Open(name); err != nil {
				writer.CloseWithError(err)
				return
			}
			defer closeReader(stream)
		}
		_, err = io.Copy(writer, stream)
		writer.CloseWithError(err)
	}()
	return reader
}

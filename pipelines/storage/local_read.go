package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// local is the file system of this machine.
type local struct{}

// unpolled means nothing for a regular file, but spares the four system calls with which package os sets and clears it.
const unpolled = syscall.O_NONBLOCK

func (local) stat(_ context.Context, name string) (File, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return File{}, failure("read", name, err)
	case info.IsDir():
		return File{}, fmt.Errorf("%s %w", name, ErrFolder)
	case !info.Mode().IsRegular():
		return File{}, fmt.Errorf("%s %w", name, ErrStream)
	}
	return describe(name, info), nil
}

func describe(name string, info fs.FileInfo) File {
	return File{Path: name, Size: info.Size(), Version: strconv.FormatInt(info.ModTime().UnixNano(), 10)}
}

// splitGlob takes as the root all leading folders that exist, whatever characters their names hold.
func (local) splitGlob(pattern string) (root, glob string) {
	root, glob = ".", filepath.ToSlash(pattern)
	for end := strings.LastIndexByte(glob, '/'); end >= 0; end = strings.LastIndexByte(glob[:end], '/') {
		if info, err := os.Stat(glob[:end+1]); err == nil && info.IsDir() {
			return filepath.Clean(glob[:end+1]), path.Clean(glob[end+1:])
		}
	}
	return root, path.Clean(glob)
}

func (local) search(ctx context.Context, s *selection) error {
	info, err := os.Stat(s.Root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return failure("list", s.Root, err)
	}
	return walk(ctx, s, "", []fs.FileInfo{info})
}

// walk searches one folder. The trail holds it and those above it, to tell a loop of links.
func walk(ctx context.Context, s *selection, folder string, trail []fs.FileInfo) error {
	entries, err := os.ReadDir(Join(s.Root, folder))
	if err := ctx.Err(); err != nil {
		return failure("list", Join(s.Root, folder), err)
	}
	if err != nil {
		s.Unreadable = append(s.Unreadable, failure("list", Join(s.Root, folder), err))
	}
	for _, entry := range entries {
		relative := path.Join(folder, entry.Name())
		name := Join(s.Root, relative)
		info, err := os.Stat(name)
		switch {
		case err == nil && info.IsDir():
			loops := slices.ContainsFunc(trail, func(above fs.FileInfo) bool { return os.SameFile(above, info) })
			if !loops && s.wantsFolder(relative) {
				if err := walk(ctx, s, relative, append(trail, info)); err != nil {
					return err
				}
			}
		case !s.wantsFile(relative):
		case err != nil:
			s.Unreadable = append(s.Unreadable, failure("read", name, err))
		case info.Mode().IsRegular():
			s.Files = append(s.Files, describe(name, info))
		default:
			s.Hidden = append(s.Hidden, name)
		}
	}
	return nil
}

// localFile is an open file that is held to the version listed.
type localFile struct {
	file   *os.File
	listed File
}

func openLocal(ctx context.Context, listed File) (localFile, error) {
	if err := ctx.Err(); err != nil {
		return localFile{}, err
	}
	file, err := os.OpenFile(listed.Path, os.O_RDONLY|unpolled, 0)
	if err != nil {
		return localFile{}, failure("read", listed.Path, err)
	}
	f := localFile{file, listed}
	if err := f.checkVersion(); err != nil {
		return localFile{}, cmp.Or(err, file.Close())
	}
	return f, nil
}

func (f localFile) checkVersion() error {
	if f.listed.Version == "" {
		return nil
	}
	info, err := f.file.Stat()
	if err == nil && describe(f.listed.Path, info) != f.listed {
		err = ErrChanged
	}
	return failure("read", f.listed.Path, err)
}

// ReadAt checks the version after reading, so that no caller sees changed
// bytes, even one that stops before the end of its range.
func (f localFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if changed := f.checkVersion(); changed != nil {
		return 0, changed
	}
	return n, err
}

func (f localFile) Close() error { return f.file.Close() }

func (local) openAt(ctx context.Context, f File) (ReaderAt, error) {
	file, err := openLocal(ctx, f)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (local) openRange(ctx context.Context, f File, offset, length int64) (io.ReadCloser, error) {
	file, err := openLocal(ctx, f)
	if err != nil {
		return nil, err
	}
	if f.Version == "" && offset == 0 && length < 0 {
		return file.file, nil // A bare *os.File lets io.Copy work inside the kernel.
	}
	if length < 0 {
		length = math.MaxInt64
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, nil
}

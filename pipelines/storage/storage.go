// Package storage reads and writes local files and Cloud Storage objects
// (gs://bucket/name) through one set of functions.
//
// A file is written whole or not at all, and reading a file that has changed
// since it was listed is an error. Nothing is promised across several files.
package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
)

var (
	// ErrChanged marks a read of a file that is no longer the version listed.
	ErrChanged = errors.New("the file changed while the job was reading it")
	// ErrFolder marks a folder given where a file is needed.
	ErrFolder = errors.New("is a folder, not a file")
	// ErrStream marks a pipe or device given as input: it cannot be read in ranges, or twice.
	ErrStream = errors.New("is a pipe or device, not a file")
)

// File is one version of a file.
type File struct {
	Path string
	Size int64
	// Version is the object's generation or the file's time of modification.
	// When it is empty, any version is read.
	Version string
}

// ReaderAt reads at any offset of a file. It is safe for concurrent use.
type ReaderAt interface {
	io.ReaderAt
	io.Closer
}

// backend is a place that holds files. Its methods are documented by the functions that call them.
type backend interface {
	stat(ctx context.Context, path string) (File, error)
	// splitGlob cuts a pattern into the folder to search and the glob below it.
	splitGlob(pattern string) (root, glob string)
	// search offers s every file below its root. A missing root holds no files.
	search(ctx context.Context, s *selection) error
	openRange(ctx context.Context, f File, offset, length int64) (io.ReadCloser, error)
	openAt(ctx context.Context, f File) (ReaderAt, error)
	write(ctx context.Context, path string, durable bool, fill func(io.Writer) error) error
	checkWritable(ctx context.Context, path string) error
	removeAll(ctx context.Context, path string) error
}

func backendOf(path string) (backend, error) {
	switch name := scheme(path); {
	case path == "":
		return nil, errors.New("the path is empty")
	case name == "":
		return local{}, nil
	case name == cloudScheme:
		return connect(path)
	default:
		return nil, fmt.Errorf("%s: %s:// is not supported; use a local path or gs://", path, name)
	}
}

// Stat describes the file at path. The error matches [fs.ErrNotExist] when
// there is none, and [ErrFolder] or [ErrStream] for other things on a local disk.
func Stat(ctx context.Context, path string) (File, error) {
	b, err := backendOf(path)
	if err != nil {
		return File{}, err
	}
	return b.stat(ctx, path)
}

// OpenRange reads length bytes of f from offset, or fewer if f ends first.
// A negative length reads to the end.
func OpenRange(ctx context.Context, f File, offset, length int64) (io.ReadCloser, error) {
	b, err := backendOf(f.Path)
	if err != nil {
		return nil, err
	}
	if offset < 0 {
		return nil, fmt.Errorf("%s: cannot read at offset %d", f.Path, offset)
	}
	return b.openRange(ctx, f, offset, length)
}

// OpenAt opens f for reads at any offset. On Cloud Storage each read is a request.
func OpenAt(ctx context.Context, f File) (ReaderAt, error) {
	b, err := backendOf(f.Path)
	if err != nil {
		return nil, err
	}
	return b.openAt(ctx, f)
}

// Copy writes the whole of the file at path to w.
func Copy(ctx context.Context, w io.Writer, path string) error {
	b, err := backendOf(path)
	if err != nil {
		return err
	}
	r, err := b.openRange(ctx, File{Path: path}, 0, -1)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r)
	return cmp.Or(err, r.Close())
}

// ReadFile returns the contents of the file at path.
func ReadFile(ctx context.Context, path string) ([]byte, error) {
	var contents bytes.Buffer
	if err := Copy(ctx, &contents, path); err != nil {
		return nil, err
	}
	return contents.Bytes(), nil
}

// Write replaces the file at path with what fill writes, whole or not at all.
// The writer is not buffered. Write makes missing folders, keeps the mode of a
// file that it replaces and follows symbolic links. A pipe or a device, such
// as /dev/stdout, is written into as fill goes.
func Write(ctx context.Context, path string, fill func(io.Writer) error) error {
	return write(ctx, path, true, fill)
}

// WriteScratch is [Write] without the wait for the disk, for files that are of
// no use after a power cut.
func WriteScratch(ctx context.Context, path string, fill func(io.Writer) error) error {
	return write(ctx, path, false, fill)
}

// CanFlush says whether this system has [Flush].
const CanFlush = runtime.GOOS == "linux"

// Flush waits for the disk that holds dir, after which what [WriteScratch] wrote there is as safe as after [Write]. One such
// wait is far shorter than thousands, though it is also for the writes of other programs.
func Flush(dir string) error {
	if !IsLocal(dir) {
		return nil
	}
	return failure("write", dir, flushDisk(dir))
}

func write(ctx context.Context, path string, durable bool, fill func(io.Writer) error) error {
	b, err := backendOf(path)
	if err != nil {
		return err
	}
	return b.write(ctx, path, durable, fill)
}

// CheckWritable reports why [Write] to path would fail, and leaves nothing behind.
func CheckWritable(ctx context.Context, path string) error {
	b, err := backendOf(path)
	if err != nil {
		return err
	}
	return b.checkWritable(ctx, path)
}

// Concat replaces dst with the parts, one after another, as [Write] does. The
// parts stay. Within a disk or a bucket, the bytes do not pass through this process.
func Concat(ctx context.Context, dst string, parts []string) error {
	b, err := backendOf(dst)
	if err != nil {
		return err
	}
	if bucket, ok := b.(cloud); ok && len(parts) > 0 && bucket.holds(parts) {
		return bucket.compose(ctx, dst, parts)
	}
	return b.write(ctx, dst, true, func(w io.Writer) error {
		for _, part := range parts {
			if err := Copy(ctx, w, part); err != nil {
				return err
			}
		}
		return nil
	})
}

// Move replaces dst with the file src, as [Write] does, and removes src.
func Move(ctx context.Context, dst, src string) error {
	if IsLocal(dst) && IsLocal(src) && renamed(dst, src) {
		return nil
	}
	if err := Concat(ctx, dst, []string{src}); err != nil {
		return err
	}
	return RemoveAll(ctx, src)
}

// RemoveAll removes a file, or a folder with all that it holds. A missing path is no error.
func RemoveAll(ctx context.Context, path string) error {
	b, err := backendOf(path)
	if err != nil {
		return err
	}
	return b.removeAll(ctx, path)
}

// failure words err as "verb path: cause", without the name of any temporary file.
func failure(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return &fs.PathError{Op: verb, Path: path, Err: err}
}

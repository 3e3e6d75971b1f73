package storage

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
	"time"
)

// destination is what a local path that is to be written leads to.
type destination struct {
	path     string      // Not itself a symbolic link, unless it is a stream.
	existing fs.FileInfo // Nil for a new file.
	stream   bool        // Written into, never replaced.
}

func destinationOf(name string) (destination, error) {
	info, err := os.Stat(name)
	switch {
	case os.IsPathSeparator(name[len(name)-1]) || err == nil && info.IsDir():
		return destination{}, fmt.Errorf("%s %w", name, ErrFolder)
	case errors.Is(err, fs.ErrNotExist):
		if filepath.Clean(name) == name && !isLink(name) && exists(filepath.Dir(name)) {
			return destination{path: name}, nil // the usual case, without a look at every folder above
		}
		return destination{path: resolve(name)}, nil
	case err != nil:
		return destination{}, failure("write", name, err)
	case !info.Mode().IsRegular() || namesDescriptor(name):
		return destination{path: name, existing: info, stream: true}, nil
	}
	return destination{path: resolve(name), existing: info}, nil
}

var standardStreams = map[string]*os.File{"/dev/stdout": os.Stdout, "/dev/stderr": os.Stderr}

// namesDescriptor reports whether name stands for a file that is already
// open. The shell may have opened it for appending, so it must not be replaced.
func namesDescriptor(name string) bool {
	return standardStreams[name] != nil || strings.HasPrefix(name, "/dev/fd/") || strings.HasPrefix(name, "/proc/self/fd/")
}

// IsStream reports whether [Write] writes into what is at path, such as a pipe
// or /dev/null, and does not replace it. Its folder is no place for other files.
func IsStream(path string) bool {
	if path == "" || !IsLocal(path) {
		return false
	}
	d, err := destinationOf(path)
	return err == nil && d.stream
}

func (local) write(ctx context.Context, name string, durable bool, fill func(io.Writer) error) error {
	d, err := destinationOf(name)
	if err != nil {
		return err
	}
	if d.stream {
		return writeStream(ctx, name, fill)
	}
	dir := filepath.Dir(d.path)
	temp, err := d.createTemp(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o777); err == nil {
			temp, err = d.createTemp(dir)
		}
	}
	if err != nil {
		return failure("write", name, err)
	}
	published := false
	defer func() {
		if !published {
			discard(temp)
		}
	}()

	if err := fill(temp); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == temp.Name() {
			return failure("write", name, err)
		}
		return err
	}
	if durable {
		err = temp.Sync()
	}
	if err := cmp.Or(err, temp.Close(), ctx.Err()); err != nil {
		return failure("write", name, err)
	}
	err = d.replaceWith(temp.Name())
	published = err == nil
	return failure("write", name, err)
}

func writeStream(ctx context.Context, name string, fill func(io.Writer) error) error {
	if stream := standardStreams[name]; stream != nil {
		return fill(stream)
	}
	stream, err := openStream(ctx, name)
	if err != nil {
		return failure("write", name, err)
	}
	defer context.AfterFunc(ctx, func() { _ = stream.SetWriteDeadline(time.Now()) })() // only pipes have deadlines, and need them
	return cmp.Or(fill(stream), stream.Close())
}

// openStream gives up once ctx ends, since a named pipe does not open until it has a reader.
func openStream(ctx context.Context, name string) (*os.File, error) {
	type opening struct {
		stream *os.File
		err    error
	}
	opened := make(chan opening, 1)
	go func() {
		stream, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
		opened <- opening{stream, err}
	}()
	select {
	case o := <-opened:
		return o.stream, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// createTemp makes a file that no more people can read than the one it will replace.
func (d destination) createTemp(dir string) (*os.File, error) {
	mode := fs.FileMode(0o666)
	if d.existing != nil {
		mode = d.existing.Mode().Perm()
	}
	return os.OpenFile(TempName(dir), os.O_WRONLY|os.O_CREATE|os.O_EXCL|unpolled, mode)
}

// discard removes a temporary file. It may be closed already.
func discard(temp *os.File) {
	_ = temp.Close()
	_ = os.Remove(temp.Name())
}

func (d destination) replaceWith(source string) error {
	if d.existing != nil {
		if err := os.Chmod(source, d.existing.Mode().Perm()); err != nil {
			return err
		}
	}
	return os.Rename(source, d.path)
}

// renamed tries the quick way to move a file, which works within one disk.
func renamed(dst, src string) bool {
	if dst == "" {
		return false
	}
	d, err := destinationOf(dst)
	return err == nil && !d.stream && os.MkdirAll(filepath.Dir(d.path), 0o777) == nil && d.replaceWith(src) == nil
}

func (local) checkWritable(_ context.Context, name string) error {
	d, err := destinationOf(name)
	if err != nil || d.stream {
		return err
	}
	if d.existing != nil && d.existing.Mode().Perm()&0o222 == 0 {
		return failure("write", name, fs.ErrPermission)
	}
	dir := filepath.Dir(d.path)
	probe, err := d.createTemp(dir)
	for errors.Is(err, fs.ErrNotExist) && !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		probe, err = d.createTemp(dir)
	}
	if err != nil {
		return failure("write", name, err)
	}
	discard(probe)
	return nil
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func (local) removeAll(_ context.Context, name string) error {
	return failure("remove", name, os.RemoveAll(name))
}

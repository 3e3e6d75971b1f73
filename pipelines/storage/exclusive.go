package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	gcs "cloud.google.com/go/storage"
	"github.com/gofrs/flock"
	"google.golang.org/api/googleapi"
)

// ErrContended marks an [Exclusive] file that another process holds, or has replaced.
var ErrContended = errors.New("another process is changing it")

// LockSuffix ends the name of the empty file that guards a local [Exclusive] file.
const LockSuffix = ".lock"

// An Exclusive is a small file that is replaced only by a process that has seen its latest contents.
//
// A local one is locked from [OpenExclusive] until Close or the end of the process, so a rival fails when it opens the file.
// An object is replaced on condition of its generation, so a rival fails when it writes.
type Exclusive struct {
	// Contents is what was last read or written. It is nil if there is no file yet.
	Contents []byte

	file File
	lock *flock.Flock
}

// OpenExclusive reads the file at path, which need not exist. It makes a missing local folder.
func OpenExclusive(ctx context.Context, path string) (e *Exclusive, err error) {
	e = &Exclusive{}
	if IsLocal(path) {
		if e.lock, err = lockLocal(path); err != nil {
			return nil, failure("lock", path, err)
		}
	}
	if e.file, e.Contents, err = readVersion(ctx, path); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func lockLocal(path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// NFS locks only files that are open for writing.
	lock := flock.New(path+LockSuffix, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, ErrContended)
	}
	return lock, nil
}

func readVersion(ctx context.Context, path string) (File, []byte, error) {
	file, err := Stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return File{Path: path}, nil, nil
	} else if err != nil {
		return file, nil, err
	}
	contents := make([]byte, file.Size)
	if err = ReadAt(ctx, file, contents, 0); errors.Is(err, ErrChanged) {
		err = failure("read", path, ErrContended)
	}
	return file, contents, err
}

// ReadAt fills p from an offset of f.
func ReadAt(ctx context.Context, f File, p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	r, err := OpenAt(ctx, f)
	if err != nil {
		return err
	}
	if _, err = r.ReadAt(p, offset); err == io.EOF { //nolint:errorlint // Only a bare EOF is the file's end.
		err = failure("read", f.Path, io.ErrUnexpectedEOF)
	}
	return cmp.Or(err, r.Close())
}

// Superseded reports whether another process is known to have replaced the file.
func (e *Exclusive) Superseded(ctx context.Context) bool {
	_, contents, err := readVersion(ctx, e.file.Path)
	return errors.Is(err, ErrContended) || err == nil && !bytes.Equal(contents, e.Contents)
}

// Replace writes the file, unless another process has. No rival may ever write the same contents. Files that [Write] put in
// the same local folder reach the disk first. After an error, the file may or may not have been replaced.
func (e *Exclusive) Replace(ctx context.Context, contents []byte) error {
	b, err := backendOf(e.file.Path)
	if err != nil {
		return err
	}
	if bucket, ok := b.(cloud); ok {
		err = e.replaceObject(ctx, bucket, contents)
	} else {
		err = e.replaceLocal(ctx, contents)
	}
	if err == nil {
		e.Contents = contents
	}
	return err
}

func (e *Exclusive) replaceLocal(ctx context.Context, contents []byte) error {
	path := e.file.Path
	if e.Superseded(ctx) { // by a machine that does not see our lock
		return failure("write", path, ErrContended)
	}
	if err := syncFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := Write(ctx, path, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	}); err != nil {
		return err
	}
	e.Contents = contents
	return syncFolder(filepath.Dir(path))
}

// syncFolder makes the renames in a folder outlast a power cut.
func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // which has no such call
	}
	folder, err := os.Open(dir)
	if err == nil {
		err = cmp.Or(folder.Sync(), folder.Close())
	}
	return failure("write", dir, err)
}

func (e *Exclusive) replaceObject(ctx context.Context, bucket cloud, contents []byte) error {
	url := e.file.Path
	object, err := bucket.object(url)
	if err != nil {
		return err
	}
	condition := gcs.Conditions{DoesNotExist: e.file.Version == ""}
	if !condition.DoesNotExist {
		if condition.GenerationMatch, err = strconv.ParseInt(e.file.Version, 10, 64); err != nil {
			return failure("write", url, err)
		}
	}
	upload := object.If(condition).NewWriter(ctx)
	_, err = upload.Write(contents)
	if err = cmp.Or(err, upload.Close()); err == nil {
		e.file = bucket.describe(upload.Attrs())
		return nil
	}
	// If only the answer was lost, the client's next try has failed the condition against our own write.
	if file, stored, unread := readVersion(ctx, url); unread == nil && bytes.Equal(stored, contents) {
		e.file = file
		return nil
	}
	if answer, ok := errors.AsType[*googleapi.Error](err); ok && answer.Code == http.StatusPreconditionFailed {
		return failure("write", url, ErrContended)
	}
	return cloudFailure("write", url, err)
}

// Close gives up the lock.
func (e *Exclusive) Close() {
	if e.lock != nil {
		_ = e.lock.Close() // at worst, the lock ends with the process
	}
}

package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	gcs "cloud.google.com/go/storage"
	"github.com/bmatcuk/doublestar/v4"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"

	"example.com/simjoin/pipelines/compression"
)

func (c cloud) describe(attrs *gcs.ObjectAttrs) File {
	return File{Path: c.prefix + attrs.Name, Size: attrs.Size, Version: strconv.FormatInt(attrs.Generation, 10)}
}

func (c cloud) stat(ctx context.Context, url string) (File, error) {
	object, err := c.object(url)
	if err != nil {
		return File{}, err
	}
	attrs, err := object.Attrs(ctx)
	if err != nil {
		return File{}, cloudFailure("read", url, err)
	}
	return c.describe(attrs), nil
}

func (c cloud) splitGlob(pattern string) (root, glob string) {
	base, glob := doublestar.SplitPattern(c.name(pattern))
	if base == "." {
		base = ""
	}
	return Join(c.prefix, base), glob
}

func (c cloud) search(ctx context.Context, s *selection) error {
	folder := c.name(s.Root + "/")
	// The server skips the names that do not start as the glob does.
	start := s.glob[:max(0, strings.IndexAny(s.glob, wildcards+`\`))]
	return c.list(ctx, folder+start, func(attrs *gcs.ObjectAttrs) {
		isFolderMarker := strings.HasSuffix(attrs.Name, "/")
		if !isFolderMarker && s.wantsFile(attrs.Name[len(folder):]) {
			s.Files = append(s.Files, c.describe(attrs))
		}
	})
}

// list visits the objects whose names start with prefix.
func (c cloud) list(ctx context.Context, prefix string, visit func(*gcs.ObjectAttrs)) error {
	query := &gcs.Query{Prefix: prefix}
	if err := query.SetAttrSelection([]string{"Name", "Size", "Generation"}); err != nil {
		return err
	}
	for objects := c.bucket.Objects(ctx, query); ; {
		attrs, err := objects.Next()
		if errors.Is(err, iterator.Done) {
			return nil
		}
		if err != nil {
			return cloudFailure("list", c.prefix+prefix, err)
		}
		visit(attrs)
	}
}

var errTranscoded = errors.New("it is stored with Content-Encoding gzip, so its name must end in .gz")

// stallLimit ends a request that brings no bytes. The client itself waits for
// ever on a silent connection, and reopens without limit one that keeps dropping.
var stallLimit = 2 * time.Minute

var errStalled = errors.New("the server stopped sending data")

func (c cloud) openRange(ctx context.Context, f File, offset, length int64) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancel(ctx)
	r := &objectReader{url: f.Path, cancel: cancel, watchdog: time.AfterFunc(stallLimit, cancel)}
	body, err := c.download(ctx, f, offset, length)
	if !r.watchdog.Stop() {
		err = failure("read", f.Path, errStalled)
	}
	if err != nil {
		cancel()
		return nil, err
	}
	r.body = body
	return r, nil
}

func (c cloud) download(ctx context.Context, f File, offset, length int64) (io.ReadCloser, error) {
	object, err := c.object(f.Path)
	if err != nil {
		return nil, err
	}
	if f.Version != "" {
		generation, err := strconv.ParseInt(f.Version, 10, 64)
		if err != nil {
			return nil, failure("read", f.Path, err)
		}
		object = object.Generation(generation)
	}
	// Left to decompress an object, the server ignores ranges.
	reader, err := object.ReadCompressed(true).NewRangeReader(ctx, offset, length)
	if apiErr, ok := errors.AsType[*googleapi.Error](err); ok && apiErr.Code == http.StatusRequestedRangeNotSatisfiable {
		return http.NoBody, nil // The range starts past the end.
	}
	if f.Version != "" && errors.Is(err, gcs.ErrObjectNotExist) {
		err = ErrChanged
	}
	if err != nil {
		return nil, cloudFailure("read", f.Path, err)
	}
	if codec, _ := compression.Of(f.Path); reader.Attrs.ContentEncoding == "gzip" && codec != compression.Gzip {
		return nil, cmp.Or(failure("read", f.Path, errTranscoded), reader.Close())
	}
	return reader, nil
}

// objectReader names the object in errors, and holds each read to stallLimit.
type objectReader struct {
	body     io.ReadCloser
	url      string
	cancel   context.CancelFunc
	watchdog *time.Timer
}

func (r *objectReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(stallLimit)
	n, err := r.body.Read(p)
	if !r.watchdog.Stop() {
		err = errStalled
	}
	// Only a bare EOF is the object's end; a wrapped one is a request that failed.
	if err == io.EOF {
		return n, io.EOF
	}
	return n, cloudFailure("read", r.url, err)
}

func (r *objectReader) Close() error {
	defer r.cancel()
	return r.body.Close()
}

func (c cloud) openAt(ctx context.Context, f File) (ReaderAt, error) {
	return rangeOpener(func(offset, length int64) (io.ReadCloser, error) {
		return c.openRange(ctx, f, offset, length)
	}), nil
}

// rangeOpener is a [ReaderAt] that makes a request for each read.
type rangeOpener func(offset, length int64) (io.ReadCloser, error)

func (open rangeOpener) ReadAt(p []byte, offset int64) (int, error) {
	r, err := open(offset, int64(len(p)))
	if err != nil {
		return 0, err
	}
	// io.ReadFull would report the end of the object as it does a broken connection.
	n := 0
	for n < len(p) && err == nil {
		var read int
		read, err = r.Read(p[n:])
		n += read
	}
	if n == len(p) && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, cmp.Or(err, r.Close())
}

func (rangeOpener) Close() error { return nil }

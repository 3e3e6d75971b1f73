package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	gcs "cloud.google.com/go/storage"
	"golang.org/x/sync/errgroup"
	"google.golang.org/api/iterator"
)

// maxComposed is the most objects that Cloud Storage joins in one request.
const maxComposed = 32

func (c cloud) write(ctx context.Context, url string, _ bool, fill func(io.Writer) error) error {
	object, err := c.object(url)
	if err != nil {
		return err
	}
	// An upload that is cancelled before Close leaves the object as it was.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	upload := object.NewWriter(ctx)
	if err := fill(objectWriter{upload, url}); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return failure("write", url, err)
	}
	return cloudFailure("write", url, upload.Close())
}

// objectWriter names the object in errors, and keeps Close from the caller.
type objectWriter struct {
	upload io.Writer
	url    string
}

func (w objectWriter) Write(p []byte) (int, error) {
	n, err := w.upload.Write(p)
	return n, cloudFailure("write", w.url, err)
}

func (c cloud) checkWritable(ctx context.Context, url string) error {
	if _, err := c.object(url); err != nil {
		return err
	}
	_, err := c.bucket.Objects(ctx, &gcs.Query{Prefix: c.name(url) + "/"}).Next()
	if err == nil {
		return fmt.Errorf("%s %w", url, ErrFolder)
	}
	if !errors.Is(err, iterator.Done) {
		return cloudFailure("write", url, err)
	}
	dir, _ := Split(url)
	probe := TempName(dir)
	if err := c.write(ctx, probe, false, func(io.Writer) error { return nil }); err != nil {
		return failure("write", url, err)
	}
	return failure("write", url, c.remove(ctx, c.name(probe)))
}

// holds reports whether all the paths lie in the bucket.
func (c cloud) holds(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { return !strings.HasPrefix(path, c.prefix) })
}

// compose joins objects on the server: through a tree of temporary ones when
// they are too many for a request, so that dst changes only once.
func (c cloud) compose(ctx context.Context, dst string, parts []string) error {
	if len(parts) <= maxComposed {
		return c.composeOnce(ctx, dst, parts)
	}
	dir, _ := Split(parts[0])
	scratch := TempName(dir)
	// A hidden object that cannot be removed does not spoil the result.
	defer func() { _ = c.removeAll(context.WithoutCancel(ctx), scratch) }()

	var joined []string
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for batch := range slices.Chunk(parts, maxComposed) {
		temp := TempName(scratch)
		joined = append(joined, temp)
		group.Go(func() error { return c.composeOnce(groupCtx, temp, batch) })
	}
	if err := group.Wait(); err != nil {
		return failure("write", dst, err)
	}
	return c.compose(ctx, dst, joined)
}

func (c cloud) composeOnce(ctx context.Context, dst string, parts []string) error {
	object, err := c.object(dst)
	if err != nil {
		return err
	}
	sources := make([]*gcs.ObjectHandle, len(parts))
	for i, part := range parts {
		sources[i] = c.bucket.Object(c.name(part))
	}
	_, err = object.ComposerFrom(sources...).Run(ctx)
	return cloudFailure("write", dst, err)
}

func (c cloud) removeAll(ctx context.Context, url string) error {
	name := strings.TrimSuffix(c.name(url), "/")
	if name == "" {
		return fmt.Errorf("remove %s: it is a whole bucket", url)
	}
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	group.Go(func() error { return c.remove(ctx, name) })
	err := c.list(ctx, name+"/", func(attrs *gcs.ObjectAttrs) {
		group.Go(func() error { return c.remove(ctx, attrs.Name) })
	})
	return cmp.Or(err, group.Wait())
}

func (c cloud) remove(ctx context.Context, name string) error {
	err := c.bucket.Object(name).Delete(ctx)
	if errors.Is(err, gcs.ErrObjectNotExist) {
		return nil
	}
	return cloudFailure("remove", c.prefix+name, err)
}

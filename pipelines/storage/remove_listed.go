package storage

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	gcs "cloud.google.com/go/storage"
	"golang.org/x/sync/errgroup"
	"google.golang.org/api/googleapi"
)

// RemoveListed is [RemoveAll], except that on Cloud Storage it removes only versions that an earlier [List] returned.
// However late it runs, it spares what has been written since.
func RemoveListed(ctx context.Context, path string, listed []File) error {
	b, err := backendOf(path)
	if err != nil {
		return err
	}
	bucket, ok := b.(cloud)
	if !ok {
		return b.removeAll(ctx, path)
	}
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	first, _ := slices.BinarySearchFunc(listed, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
	for _, f := range listed[first:] {
		if below, ok := strings.CutPrefix(f.Path, path); !ok {
			break
		} else if below == "" || below[0] == '/' {
			group.Go(func() error { return bucket.removeVersion(ctx, f) })
		}
	}
	return group.Wait()
}

func (c cloud) removeVersion(ctx context.Context, f File) error {
	generation, err := strconv.ParseInt(f.Version, 10, 64)
	if err == nil {
		err = c.bucket.Object(c.name(f.Path)).If(gcs.Conditions{GenerationMatch: generation}).Delete(ctx)
	}
	if answer, ok := errors.AsType[*googleapi.Error](err); errors.Is(err, gcs.ErrObjectNotExist) || ok && answer.Code == http.StatusPreconditionFailed {
		return nil
	}
	return cloudFailure("remove", f.Path, err)
}

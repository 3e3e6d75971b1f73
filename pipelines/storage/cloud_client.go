package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	gcs "cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/googleapi"
)

const (
	// maxAttempts bounds the tries of one request; the client's default is to try for ever.
	maxAttempts = 8
	// parallelRequests is how many objects are composed or deleted at once.
	parallelRequests = 16
)

// cloud is one Cloud Storage bucket.
type cloud struct {
	bucket *gcs.BucketHandle
	prefix string // "gs://bucket/"
}

// shared is the process's client. It is made again only if the emulator's address changes.
var shared struct {
	sync.Mutex
	client   *gcs.Client
	emulator string
}

func sharedClient() (*gcs.Client, error) {
	shared.Lock()
	defer shared.Unlock()
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	if shared.client != nil && shared.emulator == emulator {
		return shared.client, nil
	}
	// The client outlives the call that first needs it, so it cannot take that call's context.
	client, err := gcs.NewClient(context.Background())
	if err != nil {
		return nil, err
	}
	backoff := gax.Backoff{Initial: 250 * time.Millisecond, Max: 16 * time.Second, Multiplier: 2}
	if emulator != "" {
		backoff.Initial = time.Millisecond // An emulator has no load to shed.
	}
	// Every write here replaces a whole object with the same bytes, so repeating one is safe.
	client.SetRetry(gcs.WithPolicy(gcs.RetryAlways), gcs.WithMaxAttempts(maxAttempts), gcs.WithBackoff(backoff))
	shared.client, shared.emulator = client, emulator
	return client, nil
}

func connect(url string) (backend, error) {
	bucket, _, _ := strings.Cut(strings.TrimPrefix(url, cloudScheme+"://"), "/")
	if bucket == "" || strings.ContainsAny(bucket, wildcards) {
		return nil, fmt.Errorf("%s: name one bucket, as in gs://bucket/path", url)
	}
	client, err := sharedClient()
	if err != nil {
		return nil, fmt.Errorf("%s: connect to Cloud Storage: %w", url, err)
	}
	return cloud{bucket: client.Bucket(bucket), prefix: cloudScheme + "://" + bucket + "/"}, nil
}

// name returns the object name of a URL in the bucket: "" for the bucket itself.
func (c cloud) name(url string) string {
	return url[min(len(c.prefix), len(url)):]
}

// object returns the handle of a URL that names a file.
func (c cloud) object(url string) (*gcs.ObjectHandle, error) {
	name := c.name(url)
	if name == "" || strings.HasSuffix(name, "/") {
		return nil, fmt.Errorf("%s %w", url, ErrFolder)
	}
	return c.bucket.Object(name), nil
}

var errDropped = errors.New("the server closed the connection")

// cloudFailure is [failure] with the client's errors put in this package's terms.
func cloudFailure(verb, url string, err error) error {
	answer, answered := errors.AsType[*googleapi.Error](err)
	switch {
	case errors.Is(err, gcs.ErrObjectNotExist):
		err = fs.ErrNotExist
	case errors.Is(err, gcs.ErrBucketNotExist):
		err = gcs.ErrBucketNotExist
	case errors.Is(err, io.EOF):
		err = errDropped // No caller may take this for the end of a file.
	case answered:
		// The client's own wording may take several lines.
		reason := strings.Join(strings.Fields(cmp.Or(answer.Message, answer.Body)), " ")
		err = fmt.Errorf("the server answered %d %s: %.400s", answer.Code, http.StatusText(answer.Code), reason)
	}
	return failure(verb, url, err)
}

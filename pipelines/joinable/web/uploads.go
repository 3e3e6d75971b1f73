package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/joinable"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
)

// keptUploads bounds the disk that uploads take. A further one displaces the oldest.
const keptUploads = 16

// uploads are the tables that have been dropped on the page.
type uploads struct {
	folder job.Folder
	// receiving lets in one at a time.
	receiving chan struct{}

	mutex sync.Mutex
	kept  []upload
}

type upload struct {
	id, name, path string
	table          *joinable.Table
}

func newUploads() *uploads {
	return &uploads{folder: job.Folder(storage.TempName(os.TempDir())), receiving: make(chan struct{}, 1)}
}

// add stores a table of at most limit bytes, unpacked. Of its name, only the extensions reach the disk.
func (u *uploads) add(ctx context.Context, name string, body io.Reader, limit int64) (id string, err error) {
	select {
	case u.receiving <- struct{}{}:
		defer func() { <-u.receiving }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	codec, bare := compression.Of(name)
	extension := path.Ext(bare)
	if len(extension) > len(".parquet") || strings.ContainsAny(extension, "\\:\x00") {
		extension = ""
	}
	id = rand.Text()
	added := upload{id: id, name: name, path: u.folder.Path(id + extension)}
	if err = u.receive(ctx, added.path, codec, body, limit); err == nil {
		added.table, err = joinable.OpenTable(ctx, added.path, records.Options{})
	}
	if err == nil {
		_, err = added.table.Describe(ctx)
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return "", refusal{http.StatusRequestEntityTooLarge, fmt.Errorf("%s is over the limit of %s, which --max_upload_bytes sets", name, job.Size(float64(limit)))}
	} else if err != nil {
		return "", errors.Join(added.explain(err), storage.RemoveAll(ctx, added.path))
	}
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.kept = append(u.kept, added); len(u.kept) > keptUploads {
		err, u.kept = storage.RemoveAll(ctx, u.kept[0].path), u.kept[1:]
	}
	return id, err
}

// explain words a failure to read the upload for the person who dropped it.
func (u upload) explain(err error) error {
	message := strings.ReplaceAll(err.Error(), u.path, u.name)
	if !strings.Contains(message, u.name) {
		message = u.name + ": " + message
	}
	if strings.Contains(err.Error(), "--") {
		message += ". Those are flags of joinable search; for this page, mend the file"
	}
	return errors.New(message)
}

func (u *uploads) receive(ctx context.Context, path string, codec compression.Codec, body io.Reader, limit int64) error {
	if err := os.MkdirAll(string(u.folder), 0o700); err != nil { // other users of the machine may not read uploads
		return err
	}
	unpacked, err := codec.NewReader(body)
	if err != nil {
		return err
	}
	return errors.Join(storage.WriteScratch(ctx, path, func(w io.Writer) error {
		_, err := io.Copy(w, http.MaxBytesReader(nil, unpacked, limit))
		return err
	}), unpacked.Close())
}

func (u *uploads) find(id string) (upload, error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if i := slices.IndexFunc(u.kept, func(kept upload) bool { return kept.id == id }); i >= 0 {
		return u.kept[i], nil
	}
	return upload{}, refusal{http.StatusNotFound, errors.New("that upload is no longer kept: drop the file again")}
}

package joinable

import (
	"context"
	"encoding/gob"
	"io"
	"sync"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/pipelines/storage"
)

func init() { gob.Register(folderStore("")) }

// A folderStore puts files in a work folder, and names them by their paths.
type folderStore string

func (s folderStore) Put(ctx context.Context, lasting bool, fill func(io.Writer) error) (string, error) {
	path := storage.TempName(string(s))
	if lasting {
		return path, storage.Write(ctx, path, fill)
	}
	return path, storage.WriteScratch(ctx, path, fill)
}

func (folderStore) Get(ctx context.Context, path string) (lake.Source, io.Closer, error) {
	return openSource(ctx, path)
}

// openSource maps a local file into memory. Any other is fetched in blocks as they are needed, for as long as ctx lasts.
func openSource(ctx context.Context, path string) (lake.Source, io.Closer, error) {
	file, err := storage.Stat(ctx, path)
	if err != nil {
		return lake.Source{}, nil, err
	}
	if canMap && storage.IsLocal(path) && file.Size > 0 {
		data, closer, err := mapFile(file)
		return lake.Source{Name: path, Data: data}, closer, err
	}
	reader, err := storage.OpenAt(ctx, file)
	if err != nil {
		return lake.Source{}, nil, err
	}
	f := &fetcher{reader: reader, data: make([]byte, file.Size), fetched: make([]bool, file.Size/fetchBytes+1)}
	return lake.Source{Name: path, Data: f.data, Load: f.load}, reader, nil
}

// fetchBytes takes about as long to arrive from Cloud Storage as a request takes to start.
const fetchBytes = 1 << 20

type fetcher struct {
	mutex   sync.Mutex
	reader  io.ReaderAt
	data    []byte
	fetched []bool // by block
}

// load makes one request for each run of missing blocks.
func (f *fetcher) load(from, to int) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for block := from / fetchBytes; block*fetchBytes < to; block++ {
		end := block
		for end*fetchBytes < to && !f.fetched[end] {
			end++
		}
		if end == block {
			continue
		}
		part := f.data[block*fetchBytes : min(end*fetchBytes, len(f.data))]
		if n, err := f.reader.ReadAt(part, int64(block)*fetchBytes); n < len(part) {
			return err
		}
		for ; block < end; block++ {
			f.fetched[block] = true
		}
	}
	return nil
}

package parquetio

import "github.com/parquet-go/parquet-go"

// pages are those of one column chunk. The caller releases each.
type pages interface {
	ReadPage() (parquet.Page, error)
	Close() error
}

// aheadBytes is the stored size from which a column chunk is worth a goroutine.
var aheadBytes int64 = 1 << 20

func (f *File) pages(rowGroup, leaf int) pages {
	chunk, _ := f.file.RowGroups()[rowGroup].ColumnChunks()[leaf].(*parquet.FileColumnChunk) // a file has no other kind
	stored := chunk.PagesFrom(f.stored)
	if f.file.Metadata().RowGroups[rowGroup].Columns[leaf].MetaData.TotalCompressedSize < aheadBytes {
		return stored
	}
	a := &pagesAhead{stored: stored, ready: make(chan parquet.Page), stop: make(chan struct{})}
	go a.run()
	return a
}

// pagesAhead unpacks the next page while the last is in use, since a page of documents takes many milliseconds.
// [parquet.AsyncPages] would let a damaged page end the process.
type pagesAhead struct {
	stored pages
	ready  chan parquet.Page
	stop   chan struct{}
	err    error // why ready was closed
}

func (a *pagesAhead) run() {
	defer close(a.ready)
	defer reportDamage(&a.err)
	for {
		var page parquet.Page
		if page, a.err = a.stored.ReadPage(); a.err != nil {
			return
		}
		select {
		case a.ready <- page:
		case <-a.stop:
			parquet.Release(page)
			return
		}
	}
}

func (a *pagesAhead) ReadPage() (parquet.Page, error) {
	if page, ok := <-a.ready; ok {
		return page, nil
	}
	return nil, a.err
}

func (a *pagesAhead) Close() error {
	close(a.stop)
	for page := range a.ready {
		parquet.Release(page)
	}
	return a.stored.Close()
}

package state

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
)

// A Reader looks up keys and fetches documents. It holds only the indexes of files, and is safe for concurrent use.
type Reader struct {
	snapshot *Snapshot
	before   uint64

	mutex      sync.Mutex
	opened     map[string]*openFile
	indexBytes int
}

// NewReader returns a reader of the documents whose numbers are below a bound.
func (s *Snapshot) NewReader(before uint64) *Reader {
	return &Reader{snapshot: s, before: before, opened: map[string]*openFile{}}
}

func (r *Reader) open(ctx context.Context, f File) (*openFile, error) {
	const mostIndexBytes = 256 << 20
	r.mutex.Lock()
	opened := r.opened[f.Name]
	r.mutex.Unlock()
	if opened != nil {
		return opened, nil
	}
	opened, err := openIn(ctx, r.snapshot.Dir, f)
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.indexBytes += len(opened.index); r.indexBytes > mostIndexBytes {
		clear(r.opened)
		r.indexBytes = len(opened.index)
	}
	r.opened[f.Name] = opened
	return opened, nil
}

// Probe reports each document that has one of some sorted, distinct keys, with that key's position. It may add a few that
// do not. Found is called on one goroutine at a time, in no fixed order. Only pages that could hold a key are read.
func (r *Reader) Probe(ctx context.Context, keys []uint64, found func(position int, number uint64)) error {
	if len(keys) == 0 {
		return nil
	}
	p := newProbe(keys)
	var files []File
	var firsts []uint64
	for _, segment := range r.snapshot.Segments {
		for _, f := range segment.Keys {
			if segment.First < r.before && f.First <= p.last() && f.Last >= p.first() {
				files, firsts = append(files, f), append(firsts, segment.First)
			}
		}
	}
	var reporting sync.Mutex
	return ForEach(ctx, r.snapshot.Dir, len(files), func(ctx context.Context, i int) error {
		f, err := r.open(ctx, files[i])
		if err != nil {
			return err
		}
		report := func(position int, index uint64) {
			if number := firsts[i] + index; number < r.before {
				reporting.Lock()
				defer reporting.Unlock()
				found(position, number)
			}
		}
		return f.read(ctx, p.pages(f), func(stored page) error {
			p.match(stored, report)
			return nil
		})
	})
}

// Fetch returns the documents that have some distinct numbers, in the same order.
func (r *Reader) Fetch(ctx context.Context, numbers []uint64) ([]Document, error) {
	positions := make(map[uint64]int, len(numbers))
	for i, number := range numbers {
		positions[number] = i
	}
	reads, err := r.locate(ctx, slices.Sorted(maps.Keys(positions)))
	if err != nil {
		return nil, err
	}
	documents := make([]Document, len(numbers))
	err = ForEach(ctx, r.snapshot.Dir, len(reads), func(ctx context.Context, i int) error {
		return reads[i].file.read(ctx, reads[i].pages, func(p page) error {
			return p.eachRow(func(number uint64, fields []byte) error {
				if at, wanted := positions[number]; wanted {
					documents[at] = decodeDocument(number, bytes.Clone(fields))
				}
				return nil
			})
		})
	})
	if at := slices.IndexFunc(documents, func(d Document) bool { return d.Text == nil }); at >= 0 {
		err = cmp.Or(err, damaged(r.snapshot.Dir, "document %d has keys and no text", numbers[at]))
	}
	return documents, err
}

// A pageRead is pages that one request fetches.
type pageRead struct {
	file  *openFile
	pages []int
}

// locate finds the pages of sorted numbers. The files of one run interleave, as its workers did, but their pages do not overlap.
func (r *Reader) locate(ctx context.Context, numbers []uint64) ([]pageRead, error) {
	within := func(f File) []uint64 {
		from, _ := slices.BinarySearch(numbers, f.First)
		to, _ := slices.BinarySearch(numbers, f.Last+1)
		return numbers[from:to]
	}
	var files []File
	for _, f := range r.snapshot.Texts {
		if len(within(f)) > 0 {
			files = append(files, f)
		}
	}
	reads := make([][]pageRead, len(files))
	err := ForEach(ctx, r.snapshot.Dir, len(files), func(ctx context.Context, i int) error {
		f, err := r.open(ctx, files[i])
		if err != nil {
			return err
		}
		var pages []int
		for _, number := range within(files[i]) {
			if at := f.seek(number); f.first(at) <= number {
				pages = append(pages, at)
			}
		}
		for _, together := range f.reads(slices.Compact(pages)) {
			reads[i] = append(reads[i], pageRead{f, together})
		}
		return nil
	})
	return slices.Concat(reads...), err
}

package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
)

// A Forgetting says what [Forget] did.
type Forgetting struct {
	// Forgotten counts documents. An id may name several.
	Forgotten int `json:"forgotten"`
	// Unknown lists the ids that named none.
	Unknown []string `json:"unknown_ids"`
}

func (f *Forgetting) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Erased %s from the state\n", job.Counted(int64(f.Forgotten), "document"))
	job.List(&text, job.Counted(int64(len(f.Unknown)), "id")+" not in the state", int64(len(f.Unknown)), f.Unknown)
	return text.String()
}

// Forget erases the text, id and keys of every document that has one of the ids, or is at one of the places "path:number".
// The files that held them are rewritten and deleted. It is an error if the state has none of them.
func Forget(ctx context.Context, dir string, ids []string) (*Forgetting, error) {
	e := eraser{ids: map[string]bool{}, found: map[string]bool{}, numbers: map[uint64]bool{}}
	for _, id := range ids {
		e.ids[id] = true
	}
	delete(e.ids, "")
	if len(e.ids) == 0 {
		return nil, errors.New("no id was given")
	}
	if err := change(ctx, dir, func(draft Draft, s *Snapshot) error {
		e.draft = draft
		return e.erase(ctx, s)
	}); err != nil {
		return nil, err
	}
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(e.ids)), func(id string) bool { return e.found[id] })
	if len(e.numbers) == 0 {
		return nil, fmt.Errorf("the state has none of those ids, such as %q: it holds only kept documents that have not been forgotten", unknown[0])
	}
	return &Forgetting{Forgotten: len(e.numbers), Unknown: unknown}, nil
}

type eraser struct {
	draft Draft
	ids   map[string]bool

	mutex   sync.Mutex
	found   map[string]bool
	numbers map[uint64]bool
}

func (e *eraser) erase(ctx context.Context, s *Snapshot) (err error) {
	if s.Texts, err = e.rewrite(ctx, s.Texts, e.eraseTexts); err != nil {
		return err
	}
	numbers := slices.Sorted(maps.Keys(e.numbers))
	s.Segments = slices.Clone(s.Segments)
	for i, segment := range s.Segments {
		if at, _ := slices.BinarySearch(numbers, segment.First); at == len(numbers) || numbers[at] >= segment.End {
			continue
		}
		if s.Segments[i].Keys, err = e.rewrite(ctx, segment.Keys, func(ctx context.Context, f File) ([]File, error) {
			return e.eraseKeys(ctx, f, segment.First)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (e *eraser) rewrite(ctx context.Context, files []File, replace func(context.Context, File) ([]File, error)) ([]File, error) {
	replaced := make([][]File, len(files))
	err := ForEach(ctx, e.draft.Dir, len(files), func(ctx context.Context, i int) (err error) {
		replaced[i], err = replace(ctx, files[i])
		return err
	})
	return slices.Concat(replaced...), err
}

// named reports whether a document is to be erased, and notes it if so.
func (e *eraser) named(d Document) (named bool) {
	var place [128]byte
	for _, name := range [...][]byte{d.ID, d.AppendPlace(place[:0])} {
		if e.ids[string(name)] {
			e.mutex.Lock()
			named, e.found[string(name)], e.numbers[d.Number] = true, true, true
			e.mutex.Unlock()
		}
	}
	return named
}

// eraseTexts reads a file to learn whether it must be rewritten, and again if so.
func (e *eraser) eraseTexts(ctx context.Context, f File) ([]File, error) {
	spoilt := map[uint64]bool{} // by the first number of a page
	err := scan(ctx, e.draft.Dir, f, func(p page) error {
		return p.eachRow(func(number uint64, fields []byte) error {
			if e.named(decodeDocument(number, fields)) {
				spoilt[p.first] = true
			}
			return nil
		})
	})
	if err != nil || len(spoilt) == 0 {
		return []File{f}, err
	}
	w := rowWriter{draft: e.draft, kind: textsKind}
	if err := scan(ctx, e.draft.Dir, f, func(p page) error {
		if !spoilt[p.first] {
			return w.addPage(ctx, p)
		}
		err := p.eachRow(func(number uint64, fields []byte) error {
			if e.named(decodeDocument(number, fields)) {
				return nil
			}
			return w.add(ctx, number, fields)
		})
		return cmp.Or(err, w.endPage(ctx))
	}); err != nil {
		return nil, err
	}
	return w.finish(ctx)
}

func (e *eraser) eraseKeys(ctx context.Context, f File, first uint64) ([]File, error) {
	entries := make([]join.Pair, 0, f.Rows)
	err := scan(ctx, e.draft.Dir, f, func(p page) error {
		entries = appendEntries(entries, p.data, 0)
		return nil
	})
	entries = slices.DeleteFunc(entries, func(entry join.Pair) bool { return e.numbers[first+entry.Right] })
	if err != nil || int64(len(entries)) == f.Rows {
		return []File{f}, err
	}
	return e.draft.writeEntries(ctx, entries)
}

// ReadIDs returns the lines of a file, or none if its path is empty.
func ReadIDs(ctx context.Context, path string) (ids []string, err error) {
	if path == "" {
		return nil, nil
	}
	spool := job.Folder(storage.TempName(os.TempDir()))
	defer spool.Remove(ctx)
	source, err := records.Resolve(ctx, records.Options{Paths: []string{path}, Format: "lines", Spool: string(spool)})
	var batch records.Batch
	for split := 0; err == nil && split < len(source.Splits); split++ {
		_, err = source.Chunks(ctx, split, func(chunk *records.Chunk) error {
			defer chunk.Release()
			err := chunk.Parse(&batch)
			for i := range batch.Values.Len() {
				ids = append(ids, string(batch.Values.At(i)))
			}
			return err
		})
	}
	return ids, err
}

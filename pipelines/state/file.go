package state

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"regexp"
	"runtime"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/simjoin/internal/paged"
	"example.com/simjoin/internal/scratch"
	"example.com/simjoin/pipelines/storage"
)

// ErrDamaged marks a state whose files are not those that were written.
var ErrDamaged = paged.ErrDamaged

// A File is never changed. It is pages of sorted rows, and then an index that has, for each page:
//
//	8 bytes  the first of its keys or numbers
//	8 bytes  the last
//	4 bytes  how many rows it has
//	4 bytes  the offset of its end
//	4 bytes  its CRC-32C
//
// The manifest has the CRC-32C of the index, so every byte that is read is checked.
type File struct {
	Name     string `json:"name"`
	Bytes    int64  `json:"bytes"`
	Pages    int    `json:"pages"`
	Rows     int64  `json:"rows"`
	First    uint64 `json:"first"`
	Last     uint64 `json:"last"`
	Checksum uint32 `json:"index_crc32c"`
}

const indexEntryBytes = 28

// The kinds of file, which end their names.
const (
	keysKind   = "keys"
	textsKind  = "texts"
	inputsKind = "inputs"
)

// A file's name has the revision that it was written under, the writer's name, and a random part.
var fileName = regexp.MustCompile(`^(\d+)-([A-Z2-7]+)-[A-Z2-7]+\.(keys|texts|inputs)$`)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func randomName() string { return rand.Text()[:12] }

// A page is some rows as they are stored.
type page struct {
	first, last uint64
	rows        int64
	data        []byte
	path        string // of the file that it was read from
}

// A Draft names the files of a change that has begun. It is a plain value, so that workers can write them.
type Draft struct{ Dir, Prefix string }

// write sorts pages, of which there is at least one, and makes a file of them.
func (d Draft) write(ctx context.Context, kind string, pages []page) (File, error) {
	slices.SortStableFunc(pages, func(a, b page) int { return cmp.Compare(a.first, b.first) })
	f := File{Name: d.Prefix + randomName() + "." + kind, Pages: len(pages), First: pages[0].first, Last: pages[len(pages)-1].last}
	var index []byte
	for _, p := range pages {
		f.Bytes, f.Rows = f.Bytes+int64(len(p.data)), f.Rows+p.rows
		index = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(index, p.first), p.last)
		for _, field := range [...]uint32{uint32(p.rows), uint32(f.Bytes), checksum(p.data)} {
			index = binary.LittleEndian.AppendUint32(index, field)
		}
	}
	if f.Bytes > math.MaxUint32 {
		return f, fmt.Errorf("a file of %s would have %d bytes, and the limit is 4 GiB", kind, f.Bytes)
	}
	f.Bytes, f.Checksum = f.Bytes+int64(len(index)), checksum(index)
	return f, storage.Write(ctx, storage.Join(d.Dir, f.Name), func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, int(min(f.Bytes, readBytes)))
		for _, p := range pages {
			_, _ = buffered.Write(p.data) // Flush reports the error
		}
		_, _ = buffered.Write(index)
		return buffered.Flush()
	})
}

// An openFile is a file whose index has been read and checked.
type openFile struct {
	File
	path  string
	index []byte
}

func openIn(ctx context.Context, dir string, f File) (*openFile, error) {
	o := &openFile{File: f, path: storage.Join(dir, f.Name), index: make([]byte, f.Pages*indexEntryBytes)}
	if err := storage.ReadAt(ctx, storage.File{Path: o.path}, o.index, f.Bytes-int64(len(o.index))); err != nil {
		return nil, err
	}
	if checksum(o.index) != f.Checksum {
		return nil, damaged(o.path, "its index fails its checksum")
	}
	return o, o.checkIndex()
}

func damaged(path, format string, args ...any) error {
	return fmt.Errorf("%s %w: %s", path, ErrDamaged, fmt.Sprintf(format, args...))
}

func (f *openFile) first(i int) uint64 {
	return binary.LittleEndian.Uint64(f.index[i*indexEntryBytes:])
}
func (f *openFile) last(i int) uint64 {
	return binary.LittleEndian.Uint64(f.index[i*indexEntryBytes+8:])
}

func (f *openFile) rows(i int) int64 {
	return int64(binary.LittleEndian.Uint32(f.index[i*indexEntryBytes+16:]))
}

// offset returns where page i begins, or the index does if i is the number of pages.
func (f *openFile) offset(i int) int {
	if i == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(f.index[(i-1)*indexEntryBytes+20:]))
}

// seek returns the first page that ends at or after a key, or the number of pages.
func (f *openFile) seek(key uint64) int {
	return sort.Search(f.Pages, func(i int) bool { return f.last(i) >= key })
}

// between returns the pages that may hold keys from first to last.
func (f *openFile) between(first, last uint64) (pages []int) {
	for i := f.seek(first); i < f.Pages && f.first(i) <= last; i++ {
		pages = append(pages, i)
	}
	return pages
}

func (f *openFile) all() []int { return f.between(0, math.MaxUint64) }

// readBytes bounds a read of several pages.
const readBytes = 1 << 20

// reads cuts a sorted list of pages into those that one read fetches. A request to Cloud Storage costs as much as a wide gap.
func (f *openFile) reads(pages []int) (reads [][]int) {
	gap := readBytes / 4
	if storage.IsLocal(f.path) {
		gap = 8 << 10
	}
	for len(pages) > 0 {
		n := 1
		for n < len(pages) && f.offset(pages[n])-f.offset(pages[n-1]+1) <= gap && f.offset(pages[n]+1)-f.offset(pages[0]) <= readBytes {
			n++
		}
		reads, pages = append(reads, pages[:n]), pages[n:]
	}
	return reads
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// read checks and passes on each of a sorted list of pages. Their data is valid only during the call.
func (f *openFile) read(ctx context.Context, pages []int, use func(page) error) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for _, together := range f.reads(pages) {
		from, to := f.offset(together[0]), f.offset(together[len(together)-1]+1)
		*buffer = scratch.Resize(*buffer, to-from)
		if err := storage.ReadAt(ctx, storage.File{Path: f.path}, *buffer, int64(from)); err != nil {
			return err
		}
		for _, i := range together {
			data := (*buffer)[f.offset(i)-from : f.offset(i+1)-from]
			if checksum(data) != binary.LittleEndian.Uint32(f.index[i*indexEntryBytes+24:]) {
				return damaged(f.path, "the page at byte %d fails its checksum", f.offset(i))
			}
			if err := use(page{f.first(i), f.last(i), f.rows(i), data, f.path}); err != nil {
				return err
			}
		}
	}
	return nil
}

// scan passes on every page of a file.
func scan(ctx context.Context, dir string, f File, use func(page) error) error {
	opened, err := openIn(ctx, dir, f)
	if err != nil {
		return err
	}
	return opened.read(ctx, opened.all(), use)
}

// ForEach runs do for each of n items: on every core for a local state, and on enough goroutines to hide the latency of
// any other.
func ForEach(ctx context.Context, dir string, n int, do func(ctx context.Context, i int) error) error {
	workers := 16
	if storage.IsLocal(dir) {
		workers = runtime.GOMAXPROCS(0)
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, n) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := cmp.Or(ctx.Err(), do(ctx, i)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

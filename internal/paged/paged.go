// Package paged stores arrays in one run of bytes, so that a reader can use a small part of a large file in place and
// still notice damage.
//
// Each array begins at a multiple of 8 bytes. The arrays are followed by the CRC-32C of each of their pages, and a page
// is checked when it is first used. What is needed to find the arrays and to check the checksums is a [Layout], which
// the caller keeps elsewhere.
package paged

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"example.com/simjoin/internal/prefetch"
)

const pageBytes = 4096

// ErrDamaged marks bytes that are not those that were written.
var ErrDamaged = errors.New("is damaged")

var (
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
	littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	errByteOrder = errors.New("indexes need a little-endian processor")
)

// A Layout describes a file.
type Layout struct {
	// Digest is the start of the SHA-256 of the pages' checksums, in hex. It can serve as the file's name.
	Digest string `json:"digest"`
	// Paged is the number of bytes before the checksums.
	Paged  int             `json:"paged_bytes"`
	Arrays map[string]Span `json:"arrays"`
}

// A Span is an offset and a length, in bytes.
type Span [2]int

func (l Layout) pages() int { return (l.Paged + pageBytes - 1) / pageBytes }

// Size returns the length of the file.
func (l Layout) Size() int { return l.Paged + 4*l.pages() }

func digest(checksums []byte) string {
	sum := sha256.Sum256(checksums)
	return hex.EncodeToString(sum[:12])
}

// A Source is the bytes of a file.
type Source struct {
	Name string // for messages
	Data []byte // aligned to 8 bytes
	// Load, unless nil, is called before Data[from:to] is first used, perhaps on several goroutines at once.
	Load func(from, to int) error
}

type file struct {
	Source
	paged   int
	checked []atomic.Uint64 // a bit for each page
}

// Open points each of the fields at its array in the source.
func Open(source Source, layout Layout, fields Fields) (err error) {
	defer Guard(source.Name, &err)()
	f := &file{Source: source, paged: layout.Paged, checked: make([]atomic.Uint64, len(source.Data)/pageBytes/64+1)}
	if !littleEndian {
		return errByteOrder
	}
	if len(f.Data) != layout.Size() {
		return damaged(f.Name, "it has %d bytes and should have %d", len(f.Data), layout.Size())
	}
	if err := f.load(f.paged, len(f.Data)); err != nil {
		return err
	}
	if digest(f.Data[f.paged:]) != layout.Digest {
		return damaged(f.Name, "its checksums are not those that were written")
	}
	for name, field := range fields {
		span, found := layout.Arrays[name]
		if !found || min(span[0], span[1]) < 0 || span[0]%8 != 0 || span[1] > f.paged-span[0] {
			return damaged(f.Name, "it lacks the array %q", name)
		}
		field.point(f, span)
	}
	return nil
}

func damaged(name, format string, args ...any) error {
	return fmt.Errorf("%s %w: %s", name, ErrDamaged, fmt.Sprintf(format, args...))
}

func (f *file) load(from, to int) error {
	if f.Load == nil {
		return nil
	}
	return f.Load(from, to)
}

// need makes the bytes from one offset up to another safe to use.
func (f *file) need(from, to uint) {
	for page := from / pageBytes; page*pageBytes < to; page++ {
		if f.checked[page/64].Load()>>(page%64)&1 == 0 {
			f.check(int(page), int(to))
		}
	}
}

// check checks one page, having asked for all those up to the offset end.
func (f *file) check(page, end int) {
	from := page * pageBytes
	if err := f.load(from, min((end+pageBytes-1)/pageBytes*pageBytes, f.paged)); err != nil {
		panic(fault{err})
	}
	if crc32.Checksum(f.Data[from:min(from+pageBytes, f.paged)], castagnoli) != binary.LittleEndian.Uint32(f.Data[f.paged+4*page:]) {
		panic(fault{damaged(f.Name, "the page at byte %d fails its checksum", from)})
	}
	f.checked[page/64].Or(1 << (page % 64))
}

type fault struct{ error }

// Guard turns a failure to read the arrays of the named file, on this goroutine, into an error. Defer the function that it
// returns in each exported function that reads one: that keeps error checks out of the inner loops.
func Guard(name string, err *error) func() {
	was := debug.SetPanicOnFault(true)
	return func() {
		debug.SetPanicOnFault(was)
		switch caught := recover().(type) {
		case nil:
		case fault:
			*err = caught.error
		case interface{ Addr() uintptr }: // as when cp replaces a mapped file
			*err = damaged(name, "it was cut short while it was open")
		case runtime.Error:
			*err = damaged(name, "its arrays contradict each other (%v)", caught)
		default:
			panic(caught)
		}
	}
}

// An Array is a read-only sequence, in memory or in a file, that is safe for concurrent use. T must be made of
// fixed-size integers, without padding. Its methods panic on a damaged file; see [Guard].
type Array[T any] struct {
	items  []T
	file   *file
	offset uint
}

// Of returns an array in memory.
func Of[T any](items []T) Array[T] { return Array[T]{items: items} }

// Len returns the number of items.
func (a *Array[T]) Len() int { return len(a.items) }

// Slice returns the items from one index up to another.
func (a *Array[T]) Slice(from, to int) []T {
	items := a.items[from:to:to]
	if a.file != nil {
		size := uint(unsafe.Sizeof(a.items[0]))
		a.file.need(a.offset+uint(from)*size, a.offset+uint(to)*size)
	}
	return items
}

// Prefetch hints that the items from one index up to another will soon be read. It does not wait for them.
func (a *Array[T]) Prefetch(from, to int) { prefetch.Slice(a.items[from:to]) }

// At returns one item.
func (a *Array[T]) At(i int) T { return a.Slice(i, i+1)[0] }

// All returns every item.
func (a *Array[T]) All() []T { return a.Slice(0, a.Len()) }

func (a *Array[T]) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(a.All()))), a.Len()*int(unsafe.Sizeof(a.items[0])))
}

func (a *Array[T]) point(f *file, span Span) {
	*a = Array[T]{file: f, offset: uint(span[0])}
	if span[1] > 0 {
		a.items = unsafe.Slice((*T)(unsafe.Pointer(&f.Data[span[0]])), span[1]/int(unsafe.Sizeof(a.items[0])))
	}
}

// A Field is a pointer to an [Array].
type Field interface {
	bytes() []byte
	point(*file, Span)
}

// Fields names the arrays of a structure, for both writing and opening it.
type Fields map[string]Field

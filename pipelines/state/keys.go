package state

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/join"
)

// A row of a key file is the top 48 bits of a key, and then the number of a document less the first of its segment, in 32.
// Ten million new documents and a billion stored ones agree by chance in about 9,000 keys, each of which costs one fetch.
const (
	keyBits      = 48
	keyBytes     = keyBits / 8
	keysPerPage  = 1024
	segmentSpan  = 1 << 32
	storedKeyEnd = 1 << keyBits

	// KeyRowBytes is the size of what [PutKey] writes.
	KeyRowBytes = keyBytes + 4
)

func storedKey(key uint64) uint64 { return key >> (64 - keyBits) }

// PutKey writes a row for [Draft.WriteKeys]: that the document at an index of its run has a key.
func PutKey(row []byte, key uint64, index uint32) { putKeyRow(row, storedKey(key), index) }

// KeyRange returns which of so many ranges a key is in. All keys of a range belong in one file.
func KeyRange(key uint64, ranges int) int {
	n, _ := bits.Mul64(storedKey(key)<<(64-keyBits), uint64(ranges))
	return int(n)
}

func putKeyRow(row []byte, key uint64, index uint32) {
	binary.LittleEndian.PutUint64(row, key)
	binary.LittleEndian.PutUint32(row[keyBytes:], index)
}

func keyOf(row []byte) uint64   { return binary.LittleEndian.Uint64(row) & (storedKeyEnd - 1) }
func indexOf(row []byte) uint64 { return uint64(binary.LittleEndian.Uint32(row[keyBytes:])) }

// appendEntries decodes rows as pairs of a key and an index, to which it adds shift.
func appendEntries(entries []join.Pair, rows []byte, shift uint64) []join.Pair {
	for ; len(rows) > 0; rows = rows[KeyRowBytes:] {
		entries = append(entries, join.Pair{Left: keyOf(rows), Right: indexOf(rows) + shift})
	}
	return entries
}

// WriteKeys sorts blocks of rows, which are all those of one range, into a file.
func (d Draft) WriteKeys(ctx context.Context, blocks [][]byte) ([]File, error) {
	size := 0
	for _, rows := range blocks {
		size += len(rows)
	}
	entries := make([]join.Pair, 0, size/KeyRowBytes)
	for _, rows := range blocks {
		entries = appendEntries(entries, rows, 0)
	}
	return d.writeEntries(ctx, entries)
}

// writeEntries returns one file, or none if there are no entries.
func (d Draft) writeEntries(ctx context.Context, entries []join.Pair) ([]File, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	var pages []page
	for some := range slices.Chunk(new(join.Sorter).SortHashes(entries), keysPerPage) {
		p := page{first: some[0].Left, last: some[len(some)-1].Left, rows: int64(len(some)), data: make([]byte, len(some)*KeyRowBytes)}
		for i, entry := range some {
			putKeyRow(p.data[i*KeyRowBytes:], entry.Left, uint32(entry.Right))
		}
		pages = append(pages, p)
	}
	f, err := d.write(ctx, keysKind, pages)
	return []File{f}, err
}

// A probe is a set of stored keys that are looked for. A bitmap over their range rules out nearly all other keys, and since
// pages are sorted it is read in order.
type probe struct {
	keys   []uint64 // sorted
	bitmap []uint64
	shift  uint
}

func newProbe(keys []uint64) *probe {
	const bitsPerKey = 128
	p := &probe{keys: make([]uint64, len(keys))}
	for i, key := range keys {
		p.keys[i] = storedKey(key)
	}
	span := p.last() - p.first()
	p.shift = uint(max(bits.Len64(span)-bits.Len(uint(bitsPerKey*len(keys))), 0))
	p.bitmap = make([]uint64, span>>p.shift/64+1)
	for _, key := range p.keys {
		bit := (key - p.first()) >> p.shift
		p.bitmap[bit/64] |= 1 << (bit % 64)
	}
	return p
}

func (p *probe) first() uint64 { return p.keys[0] }
func (p *probe) last() uint64  { return p.keys[len(p.keys)-1] }

// pages returns the pages of a file that may hold one of the keys.
func (p *probe) pages(f *openFile) []int {
	return slices.DeleteFunc(f.between(p.first(), p.last()), func(i int) bool {
		at, _ := slices.BinarySearch(p.keys, f.first(i))
		return p.keys[at] > f.last(i)
	})
}

// match reports each row of a page that has one of the keys, by the key's position and the row's index.
func (p *probe) match(stored page, found func(position int, index uint64)) {
	from, _ := slices.BinarySearch(p.keys, stored.first)
	to, _ := slices.BinarySearch(p.keys, stored.last+1)
	first, shift, bitmap := p.first(), p.shift&63, p.bitmap
	for rows := stored.data; len(rows) >= KeyRowBytes; rows = rows[KeyRowBytes:] {
		key := keyOf(rows)
		if bit := (key - first) >> shift; bit/64 >= uint64(len(bitmap)) || bitmap[bit/64]>>(bit%64)&1 == 0 {
			continue
		}
		skipped, _ := slices.BinarySearch(p.keys[from:to], key)
		from += skipped
		for at := from; at < to && p.keys[at] == key; at++ {
			found(at, indexOf(rows))
		}
	}
}

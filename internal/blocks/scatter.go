// Package blocks packs rows into the byte blocks that pipelines shuffle.
//
// A Beam element costs microseconds and a row of a join costs nanoseconds, so rows travel in blocks of many thousands.
// A block is one tag byte, which says what its rows are, and then whole rows, back to back.
package blocks

// A Block is rows that are bound for one key of a GroupByKey. Data[0] is the tag.
type Block struct {
	Key  int
	Data []byte
}

// A Scatter sorts rows into a block for each key and tag, and sends blocks on as they fill.
type Scatter struct {
	// Send receives the blocks, which are never written to again.
	Send func(Block)
	// Bytes counts the bytes sent.
	Bytes int64

	open                  [][]byte // by bin
	tags                  int
	firstBytes, lastBytes int // of a bin's blocks
	slab                  slab
}

const (
	smallestBlock, largestBlock = 1 << 10, 256 << 10
	// openBytes bounds the part-filled blocks of a scatter, unless it has very many keys.
	openBytes = 96 << 20
)

// NewScatter returns a scatter for keys and tags below the given bounds. The expected size of all rows, on all workers,
// sets the size of its blocks.
func NewScatter(keys, tags int, expectedBytes float64) *Scatter {
	const blocksPerKey = 12 // so that little is wasted in the last, part-filled ones
	size := blockSize(min(expectedBytes/blocksPerKey, openBytes) / float64(keys))
	return &Scatter{open: make([][]byte, keys*tags), tags: tags, firstBytes: size, lastBytes: size}
}

// NewGrowingScatter returns a scatter for an unknown amount of rows. Each block of a bin is larger than the one before.
func NewGrowingScatter(keys, tags int) *Scatter {
	s := NewScatter(keys, tags, 0)
	s.lastBytes = blockSize(openBytes / float64(keys))
	return s
}

// blockSize picks an odd number of cache lines, so that blocks which fill in step do not contend for the same cache sets.
func blockSize(about float64) int { return int(min(max(about, smallestBlock), largestBlock))&^127 + 64 }

// Bin names the rows of one key and tag.
func (s *Scatter) Bin(key, tag int) int { return key*s.tags + tag }

// Row adds a row of n bytes to a bin, and returns it to be filled before the next call.
func (s *Scatter) Row(bin, n int) []byte {
	if cap(s.open[bin])-len(s.open[bin]) < n {
		s.renew(bin, n)
	}
	return s.TryRow(bin, n)
}

// TryRow is Row if the bin's block has room, and otherwise returns nil. Unlike Row it is inlined, for the hottest loops.
func (s *Scatter) TryRow(bin, n int) []byte {
	block := &s.open[bin]
	end := len(*block)
	if cap(*block)-end < n {
		return nil
	}
	*block = (*block)[:end+n]
	return (*block)[end:]
}

func (s *Scatter) renew(bin, rowBytes int) {
	size := min(max(blockSize(1.5*float64(cap(s.open[bin]))), s.firstBytes), s.lastBytes)
	s.send(bin)
	s.open[bin] = append(s.slab.carve(max(size, 1+rowBytes)), byte(bin%s.tags))
}

func (s *Scatter) send(bin int) {
	if block := s.open[bin]; block != nil {
		s.Bytes += int64(len(block))
		s.Send(Block{bin / s.tags, block})
		s.open[bin] = nil
	}
}

// Flush sends the blocks that are not full.
func (s *Scatter) Flush() {
	for bin := range s.open {
		s.send(bin)
	}
}

// FlushTo is Flush with another receiver, for use once the worker that filled s has finished.
func (s *Scatter) FlushTo(send func(Block)) {
	s.Send = send
	s.Flush()
}

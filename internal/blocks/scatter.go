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

	open       [][]byte // by bin
	tags       int
	blockBytes int
	slab       slab
}

// NewScatter returns a scatter for keys and tags below the given bounds. The expected size of all rows, on all workers,
// sets the size of its blocks.
func NewScatter(keys, tags int, expectedBytes float64) *Scatter {
	const (
		blocksPerKey      = 12 // so that little is wasted in the last, part-filled ones
		openBytes         = 96 << 20
		smallest, largest = 1 << 10, 256 << 10
	)
	size := min(expectedBytes/blocksPerKey, openBytes) / float64(keys)
	// An odd number of cache lines keeps blocks that fill in step from contending for the same cache sets.
	blockBytes := int(min(max(size, smallest), largest))&^127 + 64
	return &Scatter{open: make([][]byte, keys*tags), tags: tags, blockBytes: blockBytes}
}

// Bin names the rows of one key and tag.
func (s *Scatter) Bin(key, tag int) int { return key*s.tags + tag }

// Row adds a row of n bytes to a bin, and returns it to be filled before the next call.
func (s *Scatter) Row(bin, n int) []byte {
	block := &s.open[bin]
	if cap(*block)-len(*block) < n {
		s.renew(bin, n)
	}
	end := len(*block)
	*block = (*block)[:end+n]
	return (*block)[end:]
}

func (s *Scatter) renew(bin, rowBytes int) {
	s.send(bin)
	s.open[bin] = append(s.slab.carve(max(s.blockBytes, 1+rowBytes)), byte(bin%s.tags))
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

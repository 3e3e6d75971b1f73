package blocks

// A slab hands out blocks from large allocations, which the kernel can back with huge pages. With small pages, faults
// and TLB misses take a third of a large join's time.
type slab struct {
	free []byte
	size int
}

// carve returns an empty slice with room for exactly n bytes.
func (s *slab) carve(n int) []byte {
	const first, hugeFrom, last = 64 << 10, 4 << 20, 32 << 20
	if len(s.free) < n {
		s.size = min(max(4*s.size, first), last)
		s.free = make([]byte, max(s.size, n))
		if len(s.free) >= hugeFrom {
			PreferHugePages(s.free)
		}
	}
	block := s.free[:0:n]
	s.free = s.free[n:]
	return block
}

package passages

// SieveBits is the room that a [Sieve] gives each key. About one absent key in 800 then passes.
const SieveBits = 24

// A Sieve is a Bloom filter of well-mixed keys that keeps the bits of each in one word, so that a test is one load.
type Sieve []uint64

func newSieve(keys []uint64) Sieve {
	s := make(Sieve, len(keys)*SieveBits/64+1)
	for _, key := range keys {
		word, bits := s.locate(key)
		*word |= bits
	}
	return s
}

func (s Sieve) locate(key uint64) (word *uint64, bits uint64) {
	x := key * base // the keys of one cell agree in their top bits
	return &s[uint64(uint32(key))*uint64(len(s))>>32], 1<<(x>>58) | 1<<(x>>52&63) | 1<<(x>>46&63) | 1<<(x>>40&63) | 1<<(x>>34&63)
}

func (s Sieve) has(key uint64) bool {
	word, bits := s.locate(key)
	return *word&bits == bits
}

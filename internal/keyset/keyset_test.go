package keyset

import (
	"math/rand/v2"
	"testing"
)

func TestNumbersAreThoseOfAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var s Set
	for range 3 {
		numbers := map[uint64]int{}
		for range 5000 {
			key := random.Uint64() & 0x8100_0003_0000_f0ff // many agree in one half
			want, known := numbers[key]
			if !known {
				want, numbers[key] = len(numbers), len(numbers)
			}
			found := s.Find(key)
			s.Grow(1)
			s.Prefetch(key)
			if added := int(s.Add(key)); added != want || s.Keys[want] != key || known && found != want || !known && found != -1 {
				t.Fatalf("%x is found as %d and added as %d, want %d (known: %v)", key, found, added, want, known)
			}
		}
		s.Reset(0)
	}
}

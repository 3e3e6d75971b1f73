package passages

import (
	"math/rand/v2"
	"testing"
)

func TestSieveKeepsItsKeysAndFewOthers(t *testing.T) {
	const others = 400_000
	random := rand.New(rand.NewPCG(1, 1))
	ofOneCell := func() uint64 { return random.Uint64()>>12 | 5<<52 }
	keys := make([]uint64, 30_000)
	for i := range keys {
		keys[i] = ofOneCell()
	}
	sieve, passed := newSieve(keys), 0
	for _, key := range keys {
		if !sieve.has(key) {
			t.Fatalf("the key %x is lost", key)
		}
	}
	for range others {
		if sieve.has(ofOneCell()) {
			passed++
		}
	}
	if passed > others/600 {
		t.Errorf("%d of %d absent keys pass", passed, others)
	}
}

package signatures

import (
	"math/rand/v2"
	"testing"
)

func lacking(has, other uint64) (count int) {
	for bit := range 64 {
		count += int((has &^ other) >> bit & 1)
	}
	return count
}

func TestKernelsFindTheFirstSignatureWithinTheLoss(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() Signature {
		return Signature{random.Uint64(), [4]uint64{random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()}}
	}
	var list List
	for range 3000 {
		all := make([]Signature, random.IntN(40))
		list.Reset(len(all))
		for i := range all {
			all[i] = draw()
			list.Set(i, all[i])
		}
		s, most := draw(), Loss{Symbols: 10 + random.IntN(10), Grams: 50 + random.IntN(20)}
		to := random.IntN(len(all) + 1)
		from := random.IntN(to + 1)
		want := from
		for ; want < to; want++ {
			grams := 0
			for k := range s.Grams {
				grams += lacking(s.Grams[k], all[want].Grams[k])
			}
			if grams <= most.Grams && lacking(s.Symbols, all[want].Symbols) <= most.Symbols {
				break
			}
		}
		if got, portable := list.Next(from, to, &s, most), list.nextPortable(from, to, &s, most); got != want || portable != want {
			t.Fatalf("from %d to %d: got %d, and %d in plain Go; want %d", from, to, got, portable, want)
		}
	}
}

//go:build !purego

package signatures

import "example.com/simjoin/algorithms/hamming/scan"

//go:generate go run -C gen . -out ../kernel_amd64.s -stubs ../kernel_amd64.go -pkg signatures

var vectors512, vectors256 = scan.Kernel() == "avx512", scan.Kernel() == "avx2"

// SecondsPerTest returns the time to compare two signatures.
func SecondsPerTest() float64 {
	switch {
	case vectors512:
		return 0.4e-9
	case vectors256:
		return 1e-9
	}
	return portableSeconds
}

// Next returns the first index, of those from from to to-1, of a signature that s is within the loss of. It returns to if
// there is none.
func (l *List) Next(from, to int, s *Signature, most Loss) int {
	switch {
	case from == to:
	case vectors512:
		return min(from+nextAVX512(&l.words[from], l.stride, to-from, &s.Symbols, &s.Grams, most.Symbols, most.Grams), to)
	case vectors256:
		return min(from+nextAVX2(&l.words[from], l.stride, to-from, &s.Symbols, &s.Grams, most.Symbols, most.Grams), to)
	}
	return l.nextPortable(from, to, s, most)
}

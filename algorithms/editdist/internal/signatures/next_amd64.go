//go:build !purego

package signatures

import "example.com/simjoin/algorithms/hamming/scan"

//go:generate go run -C gen . -out ../kernel_amd64.s -stubs ../kernel_amd64.go -pkg signatures

// Vectorised reports whether Next takes eight signatures at a step.
var Vectorised = scan.Kernel() == "avx512"

// Next returns the first index, of those from from to to-1, of a signature that s is within the loss of. It returns to if
// there is none.
func (l *List) Next(from, to int, s *Signature, most Loss) int {
	if !Vectorised || from == to {
		return l.nextPortable(from, to, s, most)
	}
	return min(from+nextAVX512(&l.words[from], l.stride, to-from, &s.Symbols, &s.Grams, most.Symbols, most.Grams), to)
}

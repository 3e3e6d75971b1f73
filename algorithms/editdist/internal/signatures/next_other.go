//go:build !amd64 || purego

package signatures

// SecondsPerTest returns the time to compare two signatures.
func SecondsPerTest() float64 { return portableSeconds }

// Next returns the first index, of those from from to to-1, of a signature that s is within the loss of. It returns to if
// there is none.
func (l *List) Next(from, to int, s *Signature, most Loss) int {
	return l.nextPortable(from, to, s, most)
}

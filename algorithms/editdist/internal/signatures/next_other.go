//go:build !amd64 || purego

package signatures

// Vectorised reports whether Next takes eight signatures at a step.
const Vectorised = false

// Next returns the first index, of those from from to to-1, of a signature that s is within the loss of. It returns to if
// there is none.
func (l *List) Next(from, to int, s *Signature, most Loss) int {
	return l.nextPortable(from, to, s, most)
}

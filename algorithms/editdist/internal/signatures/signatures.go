// Package signatures is the innermost loop of Splitting: one string's signature against many.
package signatures

import "math/bits"

// A Signature is the set of a string's symbols and the set of its runs of a few symbols, both hashed to bits. An edit
// takes only so many members out of each, so most distant pairs are told apart without measuring them.
type Signature struct {
	Symbols uint64
	Grams   [4]uint64
}

// A Loss is numbers of bits that one signature has and another lacks.
type Loss struct{ Symbols, Grams int }

// Within reports whether s has at most so many bits that other lacks.
func (s *Signature) Within(most Loss, other *Signature) bool {
	grams := bits.OnesCount64(s.Grams[0]&^other.Grams[0]) + bits.OnesCount64(s.Grams[1]&^other.Grams[1]) +
		bits.OnesCount64(s.Grams[2]&^other.Grams[2]) + bits.OnesCount64(s.Grams[3]&^other.Grams[3])
	return grams <= most.Grams && bits.OnesCount64(s.Symbols&^other.Symbols) <= most.Symbols
}

// lanes is the number of signatures in a vector.
const lanes = 8

// A List holds signatures word by word, so that a vector takes the same word of several.
type List struct {
	words  []uint64
	stride int
}

// Reset makes the list n zero signatures.
func (l *List) Reset(n int) {
	// A vector may be read past the end.
	l.stride = n + lanes
	l.words = append(l.words[:0], make([]uint64, 5*l.stride)...)
}

// Set replaces signature i.
func (l *List) Set(i int, s Signature) {
	l.words[i] = s.Symbols
	for k, grams := range s.Grams {
		l.words[i+(k+1)*l.stride] = grams
	}
}

// At returns signature i.
func (l *List) At(i int) Signature {
	w, n := l.words[i:], l.stride
	return Signature{w[0], [4]uint64{w[n], w[2*n], w[3*n], w[4*n]}}
}

// IsZero reports whether signature i is unset, or is that of an empty string.
func (l *List) IsZero(i int) bool { return l.words[i] == 0 }

const portableSeconds = 2.5e-9

// nextPortable is [List.Next] in plain Go.
func (l *List) nextPortable(from, to int, s *Signature, most Loss) int {
	for i, symbols := range l.words[from:to] {
		if bits.OnesCount64(s.Symbols&^symbols) <= most.Symbols {
			if other := l.At(from + i); s.Within(most, &other) {
				return from + i
			}
		}
	}
	return to
}

package editdist

import (
	"encoding/gob"
	"slices"

	"example.com/simjoin/algorithms/join"
)

func init() {
	gob.Register(ball1{})
	gob.Register(ball2{})
}

// An alphabet folds every code point onto a few letters, so that a ball is finite for any text. Folding never moves two
// strings apart, so it is safe for keys. Pairs are still measured on the text itself.
type alphabet struct {
	// Common lists the commonest symbols first. They take the letters in turn.
	Common  []rune
	Letters int
}

func (a alphabet) fold(s []rune) []rune {
	for i, symbol := range s {
		if rank := slices.Index(a.Common, symbol); rank >= 0 {
			symbol = rune(rank)
		}
		s[i] = symbol % rune(a.Letters)
	}
	return s
}

// appendBall appends the hashes of the strings that begin with a hashed prefix and end within radius edits of s. It
// repeats some.
func (a alphabet) appendBall(dst []uint64, measure Measure, prefix uint64, s []rune, radius int) []uint64 {
	for ; ; prefix, s = extend(prefix, s[0]), s[1:] {
		if radius > 0 {
			for letter := range rune(a.Letters) {
				dst = a.appendBall(dst, measure, extend(prefix, letter), s, radius-1)
				if len(s) > 0 && letter != s[0] && measure != Indel {
					dst = a.appendBall(dst, measure, extend(prefix, letter), s[1:], radius-1)
				}
			}
			if len(s) > 0 {
				dst = a.appendBall(dst, measure, prefix, s[1:], radius-1)
			}
			if len(s) > 1 && measure == OSA {
				dst = a.appendBall(dst, measure, extend(extend(prefix, s[1]), s[0]), s[2:], radius-1)
			}
		}
		if len(s) == 0 {
			return append(dst, prefix)
		}
	}
}

// ballSize returns about how many hashes appendBall makes for a string.
func (a alphabet) ballSize(measure Measure, length, radius int) float64 {
	edits := 2 * a.Letters
	if measure == Indel {
		edits = a.Letters + 1
	}
	size, term := 1.0, 1.0
	for k := 1; k <= radius && size < 1e18; k++ {
		term *= float64(edits) * float64(length+k) / float64(k)
		size += term
	}
	return size
}

// ball1 sends a string to every string within the distance. The owner is the one of the pair with the smaller hash.
type ball1 struct {
	Rule     rule
	Alphabet alphabet
}

func (b ball1) NewKeyer() join.Keyer { return &ball1Keyer{b.Rule.newKeyer(), b.Alphabet} }

type ball1Keyer struct {
	ruleKeyer
	alphabet
}

func (k *ball1Keyer) Keys(dst []uint64, value []byte) []uint64 {
	s, ok := k.symbols(value)
	if !ok {
		return dst
	}
	home := hashOf(k.fold(s))
	ball := k.appendBall(nil, k.measure, 0, s, k.metric.reach(len(s)))
	return append(dst, slices.DeleteFunc(ball, func(key uint64) bool { return key > home })...)
}

func (k *ball1Keyer) Home(value []byte) uint64 {
	s, _ := k.symbols(value)
	return hashOf(k.fold(s))
}

func (k *ball1Keyer) Compare(a, b []byte) (score, owner uint64, ok bool) {
	score, s, t, ok := k.match(a, b)
	return score, min(hashOf(k.fold(s)), hashOf(k.fold(t))), ok
}

// ball2 sends a string to every string within half the distance, rounded up. The owner lies halfway between the pair.
type ball2 ball1

func (b ball2) NewKeyer() join.Keyer { return &ball2Keyer{b.Rule.newKeyer(), b.Alphabet} }

type ball2Keyer struct {
	ruleKeyer
	alphabet
}

func (k *ball2Keyer) Keys(dst []uint64, value []byte) []uint64 {
	s, ok := k.symbols(value)
	if !ok {
		return dst
	}
	return k.appendBall(dst, k.measure, 0, k.fold(s), half(k.metric.reach(len(s))))
}

func (k *ball2Keyer) Compare(a, b []byte) (score, owner uint64, ok bool) {
	score, s, t, ok := k.match(a, b)
	if !ok {
		return 0, 0, false
	}
	path := traceback(k.measure, k.fold(s), k.fold(t))
	middle := path[slices.IndexFunc(path, func(at step) bool { return at.distance <= half(path[0].distance) })]
	return score, hashOf(slices.Concat(s[:middle.i], t[middle.j:])), true
}

func half(distance int) int { return (distance + 1) / 2 }

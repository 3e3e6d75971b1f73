package editdist

import "math/bits"

// A script is a way to align two strings of at most 64 symbols: the positions that each leaves out of their common
// subsequence. A replaced symbol is left out of both, and so is one symbol of a swapped pair.
type script struct{ a, b uint64 }

// An aligner finds the one script that owns a pair. It sets aside the common prefix and then the common suffix. What
// remains it matches for as long as it can, and at a mismatch it tries a replacement, a swap, a deletion and an
// insertion, in that order. The first script of least cost is the owner.
//
// That takes time exponential in the distance, and for a few edits is quicker than any table.
type aligner struct {
	texts
	replaces, swaps bool
	endA, endB      int
}

func newAligner(measure Measure) aligner {
	return aligner{replaces: measure != Indel, swaps: measure == OSA}
}

// owns returns the distance of two strings, if it is within the limit and the given script is their owner.
func (al *aligner) owns(a, b span, given script, limit int) (distance int, ok bool) {
	shorter := int(min(a.length, b.length))
	prefix := al.common(int(a.start), int(b.start), shorter)
	if prefix == int(max(a.length, b.length)) {
		return 0, given == script{}
	}
	if bits.TrailingZeros64(given.a|given.b) != prefix {
		return 0, false
	}
	i, j := int(a.start)+prefix, int(b.start)+prefix
	endA, endB := int(a.start+a.length), int(b.start+b.length)
	suffix := al.commonBefore(endA, endB, shorter-prefix)
	endA, endB = endA-suffix, endB-suffix
	given = script{given.a >> (prefix & 63), given.b >> (prefix & 63)}
	if restA, restB := uint64(endA-i), uint64(endB-j); restA|restB == 1 && al.replaces {
		return 1, given == script{restA, restB} && limit > 0
	}
	// The search begins with the longer string, or else the greater.
	if a.length < b.length || a.length == b.length && al.point(i) < al.point(j) {
		i, j, endA, endB, given = j, i, endB, endA, script{given.b, given.a}
	}
	al.endA, al.endB = endA, endB
	for distance = max(endA-i-(endB-j), 1); distance <= limit; distance++ {
		if owner, ok := al.search(i, j, distance); ok {
			return distance, owner == given
		}
	}
	return 0, false
}

// search aligns what remains from positions i and j, which differ in their first symbols and in their last ones, with
// at most so many edits. The script counts from those positions.
func (al *aligner) search(i, j, edits int) (script, bool) {
	restA, restB := al.endA-i, al.endB-j
	switch {
	case restA == 0 || restB == 0:
		return script{1<<restA - 1, 1<<restB - 1}, restA+restB <= edits
	case edits == 0:
		return script{}, false
	case restA+restB == 2 && al.replaces:
		return script{1, 1}, true
	case edits == 1:
		return script{1, 2}, restA == 2 && restB == 2 && al.swapped(i, j)
	}
	if excess := restA - restB; max(excess, -excess) < edits && al.replaces {
		if s, ok := al.resume(i, j, 1, 1, edits); ok {
			return script{s.a | 1, s.b | 1}, true
		}
		if min(restA, restB) >= 2 && al.swapped(i, j) {
			if s, ok := al.resume(i, j, 2, 2, edits); ok {
				return script{s.a | 1, s.b | 2}, true
			}
		}
	}
	if excess := restA - 1 - restB; max(excess, -excess) < edits {
		if s, ok := al.resume(i, j, 1, 0, edits); ok {
			return script{s.a | 1, s.b}, true
		}
	}
	if excess := restA + 1 - restB; max(excess, -excess) < edits {
		if s, ok := al.resume(i, j, 0, 1, edits); ok {
			return script{s.a, s.b | 1}, true
		}
	}
	return script{}, false
}

// resume spends an edit on skipping symbols of each string, and searches on from the next mismatch.
func (al *aligner) resume(i, j, skipA, skipB, edits int) (script, bool) {
	equal := al.common(i+skipA, j+skipB, min(al.endA-i-skipA, al.endB-j-skipB))
	skipA, skipB = skipA+equal, skipB+equal
	s, ok := al.search(i+skipA, j+skipB, edits-1)
	return script{s.a << (skipA & 63), s.b << (skipB & 63)}, ok
}

func (al *aligner) swapped(i, j int) bool {
	return al.swaps && al.at(i) == al.at(j+1) && al.at(i+1) == al.at(j)
}

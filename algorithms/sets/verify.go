package sets

import (
	"bytes"
	"iter"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// A verifier decides pairs.
type verifier struct {
	Metric
	bound
	s Coefficients
}

func newVerifier(m Metric) verifier { return verifier{m, m.bound(), m.Measure.coefficients()} }

// Compare returns the score of two values, if they reach the threshold.
func (m Metric) Compare(a, b []byte) (score uint64, ok bool) {
	var x, y set
	x.parse(a)
	y.parse(b)
	v := newVerifier(m)
	return v.verify(&x, &y, 0, 0)
}

// verify returns the score of two sets that reach the threshold. They must share no code before a's i-th and b's j-th.
func (v *verifier) verify(a, b *set, i, j int) (score uint64, ok bool) {
	need := v.need(min(a.size, b.size), max(a.size, b.size))
	if a.weights != nil || b.weights != nil {
		if weightedOverlap(a, b, i, j, need) < need {
			return 0, false
		}
		return v.verifySlowly(a, b)
	}
	shared, ok := overlap(a.codes[i:], b.codes[j:], int(math.Ceil(need)))
	switch {
	case !ok:
		return 0, false
	case len(a.names) > 0 && len(b.names) > 0:
		return v.verifySlowly(a, b)
	}
	return v.score(shared, a, b)
}

// firstShared finds the least code of both lists.
func firstShared(a, b []uint64) (i, j int, found bool) {
	for i < len(a) && j < len(b) {
		x, y := a[i], b[j]
		if x == y {
			return i, j, true
		}
		less := count(x < y)
		i, j = i+less, j+1-less
	}
	return i, j, false
}

// overlap counts the codes of both lists, but gives up once they cannot be as many as need.
func overlap(a, b []uint64, need int) (shared int, ok bool) {
	// A step passes a code of a, of b, or of both, so steps-j codes of a are unshared, and steps-i codes of b.
	spareA, spareB := len(a)-need, len(b)-need
	i, j, steps := 0, 0, 0
	for ; uint(i) < uint(len(a)) && uint(j) < uint(len(b)); steps++ {
		if steps-j > spareA || steps-i > spareB {
			return 0, false
		}
		x, y := a[i], b[j]
		i, j = i+count(x <= y), j+count(y <= x)
	}
	shared = i + j - steps
	return shared, shared >= need
}

// count compiles to an instruction, where a branch would be mispredicted half the time.
func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// weightedOverlap sums the smaller weight of each code from a's i-th and b's j-th on, or gives up below need.
func weightedOverlap(a, b *set, i, j int, need float64) (shared float64) {
	restA, restB := a.size, b.size
	for i < len(a.codes) && j < len(b.codes) && shared+min(restA, restB) >= need {
		x, y := a.codes[i], b.codes[j]
		wa, wb := a.weight(i)*float64(count(x <= y)), b.weight(j)*float64(count(y <= x))
		shared, restA, restB = shared+min(wa, wb), restA-wa, restB-wb
		i, j = i+count(x <= y), j+count(y <= x)
	}
	return shared
}

// score decides a pair of plain sets that share the given number of tokens.
func (v *verifier) score(shared int, a, b *set) (score uint64, ok bool) {
	sizeA, sizeB := int(a.size), int(b.size)
	part, whole := shared, min(sizeA, sizeB)
	switch v.Measure.Kind {
	case Cosine:
		// Its square is a fraction, and is what the score holds.
		part, whole = shared*shared, sizeA*sizeB
		u, w := uint64(v.Threshold.Num), uint64(v.Threshold.Den)
		haveHi, haveLo := bits.Mul64(uint64(part), w*w)
		needHi, needLo := bits.Mul64(uint64(whole), u*u)
		return scoreOf(part, whole), haveHi > needHi || haveHi == needHi && haveLo >= needLo
	case Overlap:
	case Containment:
		if a.container != b.container {
			whole = sizeA*count(b.container) + sizeB*count(a.container)
		}
	default:
		differ := sizeA + sizeB - 2*shared
		agree := v.s.X*shared + v.s.Y*(int(v.Universe)-shared-differ)
		part, whole = agree+v.s.Z*differ, agree+v.s.ZPrime*differ
	}
	return scoreOf(part, whole), part > 0 && v.Threshold.Reached(part, whole)
}

// verifySlowly decides a pair whose codes overlap by enough, but that has names or weights.
func (v *verifier) verifySlowly(a, b *set) (score uint64, ok bool) {
	if v.Measure.Kind != Weighted {
		shared := 0
		for wa, wb := range union(a, b) {
			shared += count(wa == wb)
		}
		return v.score(shared, a, b)
	}
	// Sums in fixed point do not depend on the order of the tokens, which the plan chooses.
	_, exponent := math.Frexp(a.size + b.size)
	scale := math.Ldexp(1, 62-exponent)
	least, most, whole := 0, 0, exponent <= 53
	for wa, wb := range union(a, b) {
		x, y := int(wa*scale), int(wb*scale)
		least, most = least+min(x, y), most+max(x, y)
		whole = whole && wa == math.Trunc(wa) && wb == math.Trunc(wb)
	}
	if !whole {
		if exactLeast, exactMost, ok := sumBillionths(a, b); ok {
			least, most, whole = exactLeast, exactMost, true
		}
	}
	const doubt = 1e-9
	if whole || math.Abs(float64(least)/float64(most)-v.Threshold.Float()) > doubt {
		return scoreOf(least, most), v.Threshold.Reached(least, most)
	}
	return v.verifyDecimals(a, b)
}

// sumBillionths adds up the smaller and the larger weights exactly, if none has more than nine decimal places. Equal
// similarities then have equal scores, and tie.
func sumBillionths(a, b *set) (least, most int, ok bool) {
	const billion, heaviest = 1e9, 1e6 // together, the 15 digits that a float64 keeps
	if a.size+b.size >= heaviest {
		return 0, 0, false
	}
	for wa, wb := range union(a, b) {
		x, y := math.RoundToEven(wa*billion), math.RoundToEven(wb*billion)
		if x/billion != wa || y/billion != wb {
			return 0, 0, false
		}
		least, most = least+int(min(x, y)), most+int(max(x, y))
	}
	return least, most, true
}

// verifyDecimals decides a weighted pair that is too near the threshold for floating point. A weight counts as the
// shortest decimal that gives its float64, which is the number as written if that had at most 15 digits.
func (v *verifier) verifyDecimals(a, b *set) (score uint64, ok bool) {
	var least, most, term big.Rat
	add := func(sum *big.Rat, weight float64) {
		term.SetString(strconv.FormatFloat(weight, 'e', -1, 64))
		sum.Add(sum, &term)
	}
	for wa, wb := range union(a, b) {
		add(&least, min(wa, wb))
		add(&most, max(wa, wb))
	}
	similarity, _ := least.Quo(&least, &most).Float64()
	return oneBits - math.Float64bits(similarity), least.Cmp(big.NewRat(v.Threshold.Num, v.Threshold.Den)) >= 0
}

// union yields the two weights of each token that is in either set. It tells long items apart by their names.
func union(a, b *set) iter.Seq2[float64, float64] {
	return func(yield func(wa, wb float64) bool) {
		hashed := uint64(count(len(a.names)+len(b.names) > 0))
		for i, j := 0, 0; i < len(a.codes) || j < len(b.codes); {
			inA := j == len(b.codes) || i < len(a.codes) && a.codes[i] <= b.codes[j]
			inB := i == len(a.codes) || j < len(b.codes) && b.codes[j] <= a.codes[i]
			var code uint64
			var wa, wb float64
			if inA {
				code, wa, i = a.codes[i], a.weight(i), i+1
			}
			if inB {
				code, wb, j = b.codes[j], b.weight(j), j+1
			}
			if code&hashed == 0 && !yield(wa, wb) {
				return
			}
		}
		unionOfNames(a, b, yield)
	}
}

func unionOfNames(a, b *set, yield func(wa, wb float64) bool) {
	for left, right := a.names, b.names; len(left)+len(right) > 0; {
		x, wa, afterX := a.cutName(left)
		y, wb, afterY := b.cutName(right)
		switch order := bytes.Compare(x, y); {
		case y == nil || x != nil && order < 0:
			left, wb = afterX, 0
		case x == nil || order > 0:
			right, wa = afterY, 0
		default:
			left, right = afterX, afterY
		}
		if !yield(wa, wb) {
			return
		}
	}
}

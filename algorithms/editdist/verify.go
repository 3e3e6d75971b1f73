package editdist

import (
	"math/bits"

	"example.com/simjoin/algorithms/join"
)

// A signature is the set of a string's symbols and the set of its runs of a few symbols, both hashed to bits. An edit
// takes only so many members out of each, so most distant pairs are told apart without measuring them.
type signature struct {
	symbols uint64
	grams   [4]uint64
}

// rollGram returns the shift that makes state = state<<shift ^ symbol depend on just the last n symbols, for n up to 8.
func rollGram(n int) uint { return uint((64 + n - 1) / n) }

// A verifier decides which of the pairs put to it match.
type verifier struct {
	ruler
	metric Metric
	gram   int
	// gramsPerEdit is the number of grams that one edit can destroy.
	gramsPerEdit int
	// trial, if set, is told what measuring a pair would cost, and nothing is measured.
	trial *trial
}

func newVerifier(m Metric, gram int) verifier {
	return verifier{ruler: ruler{measure: m.Measure}, metric: m, gram: gram, gramsPerEdit: gram + m.swapGap()}
}

func (v *verifier) sign(s span) (sig signature) {
	var state uint64
	shift := rollGram(v.gram)
	for i, end := s.bounds(); i < end; i++ {
		code := uint64(v.at(i))
		state = state<<shift ^ code
		bit := state * multiplier >> 56
		sig.symbols |= 1 << (code % 64)
		sig.grams[bit/64] |= 1 << (bit % 64)
	}
	return sig
}

// nextNear returns the index of the first signature, from the given one on, whose string may be within the limit of a
// longer string. It returns len(shorter) if there is none.
func (v *verifier) nextNear(shorter []signature, from int, long *signature, limit int) int {
	g0, g1, g2, g3, spareGrams := long.grams[0], long.grams[1], long.grams[2], long.grams[3], limit*v.gramsPerEdit
	for i := from; i < len(shorter); i++ {
		s := &shorter[i]
		lost := bits.OnesCount64(g0&^s.grams[0]) + bits.OnesCount64(g1&^s.grams[1]) +
			bits.OnesCount64(g2&^s.grams[2]) + bits.OnesCount64(g3&^s.grams[3])
		// One branch for both tests is the easier to guess.
		if (spareGrams-lost)|(limit-bits.OnesCount64(long.symbols&^s.symbols)) >= 0 {
			return i
		}
	}
	return len(shorter)
}

// keepsEnough is the converse of the test in nextNear, for the pairs that pass it. Of the edits from the shorter string, as
// many as it is shorter must be insertions, which cost it no symbol and one gram fewer.
func (v *verifier) keepsEnough(short, long *signature, excess, limit int) bool {
	lost := 0
	for k, grams := range short.grams {
		lost += bits.OnesCount64(grams &^ long.grams[k])
	}
	return lost <= limit*v.gramsPerEdit-excess && bits.OnesCount64(short.symbols&^long.symbols) <= limit-excess
}

// score measures two rows, of which the second is not the shorter.
func (v *verifier) score(i, j int) (score uint64, ok bool) {
	short, long := int(v.rows[i].length), int(v.rows[j].length)
	limit := v.metric.limit(short, long)
	if v.trial != nil {
		v.trial.measured(long, limit)
		return 0, false
	}
	distance := v.distance(v.rows[i], v.rows[j], limit)
	if distance > limit {
		return 0, false
	}
	return v.metric.Score(distance, short, long), true
}

func (v *verifier) report(short, long int, out *join.Matches) {
	if score, ok := v.score(short, long); ok {
		out.Add(short, long, score)
	}
}

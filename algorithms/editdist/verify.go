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

// mayMatch returns false only if the strings are further apart than the limit.
func (v *verifier) mayMatch(short, long *signature, limit int) bool {
	lost := bits.OnesCount64(long.grams[0]&^short.grams[0]) + bits.OnesCount64(long.grams[1]&^short.grams[1]) +
		bits.OnesCount64(long.grams[2]&^short.grams[2]) + bits.OnesCount64(long.grams[3]&^short.grams[3])
	return max(lost-limit*v.gramsPerEdit, bits.OnesCount64(long.symbols&^short.symbols)-limit) <= 0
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

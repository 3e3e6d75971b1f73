package editdist

import (
	"example.com/simjoin/algorithms/editdist/internal/signatures"
	"example.com/simjoin/algorithms/join"
)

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

func (v *verifier) sign(s span) (sig signatures.Signature) {
	var state uint64
	shift := rollGram(v.gram)
	for i, end := s.bounds(); i < end; i++ {
		code := uint64(v.at(i))
		state = state<<shift ^ code
		bit := state * multiplier >> 56
		sig.Symbols |= 1 << (code % 64)
		sig.Grams[bit/64] |= 1 << (bit % 64)
	}
	return sig
}

// loss returns the most that so many edits can take out of a signature, if some of them must be insertions. Those cost no
// symbol, and one gram fewer.
func (v *verifier) loss(edits, insertions int) signatures.Loss {
	return signatures.Loss{Symbols: edits - insertions, Grams: edits*v.gramsPerEdit - insertions}
}

// keepsEnough tests the signature of a shorter string against a longer one's. A scan tests only the converse.
func (v *verifier) keepsEnough(short signatures.Signature, long *signatures.Signature, excess, limit int) bool {
	return short.Within(v.loss(limit, excess), long)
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

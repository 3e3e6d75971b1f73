package editdist

import "example.com/simjoin/algorithms/editdist/internal/signatures"

// rollGram returns the shift that makes state = state<<shift ^ symbol depend on just the last n symbols, for n up to 8.
func rollGram(n int) uint { return uint((64 + n - 1) / n) }

func (w *splittingWorker) sign(s span) (sig signatures.Signature) {
	var state uint64
	shift := rollGram(w.scheme.Gram)
	for i, end := s.bounds(); i < end; i++ {
		code := uint64(w.at(i))
		state = state<<shift ^ code
		bit := state * multiplier >> 56
		sig.Symbols |= 1 << (code % 64)
		sig.Grams[bit/64] |= 1 << (bit % 64)
	}
	return sig
}

// loss returns the most that so many edits can take out of a signature, if some of them must be insertions. Those cost no
// symbol, and one gram fewer.
func (w *splittingWorker) loss(edits, insertions int) signatures.Loss {
	return signatures.Loss{Symbols: edits - insertions, Grams: edits*(w.scheme.Gram+w.metric.swapGap()) - insertions}
}

// keepsEnough tests the signature of a shorter string against a longer one's. A scan tests only the converse.
func (w *splittingWorker) keepsEnough(short signatures.Signature, long *signatures.Signature, excess, limit int) bool {
	return short.Within(w.loss(limit, excess), long)
}

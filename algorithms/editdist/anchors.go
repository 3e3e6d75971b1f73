package editdist

import (
	"encoding/gob"
	"slices"

	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(anchors{}) }

// anchors is Subsequence with its reducers merged. Every string has a home, an anchor that is got from it by deletions:
// here, of its last few symbols, so that no set of anchors is stored. A string is sent to the homes of its subsequences.
// The owner is the home of the pair's common subsequence.
type anchors struct {
	Rule rule
	// Drop is the number of symbols that a string loses on the way home.
	Drop int
}

func (a anchors) NewKeyer() join.Keyer { return &anchorKeyer{a.Rule.newKeyer(), a.Drop} }

type anchorKeyer struct {
	ruleKeyer
	drop int
}

func (k *anchorKeyer) home(s []rune) uint64 { return hashOf(s[:max(len(s)-k.drop, 0)]) }

func (k *anchorKeyer) Keys(dst []uint64, value []byte) []uint64 {
	s, ok := k.symbols(value)
	if !ok {
		return dst
	}
	kept := make([]rune, 0, len(s))
	for deleted := range subsets(len(s), k.metric.deletions(len(s))) {
		kept = kept[:0]
		for i, symbol := range s {
			if deleted>>i&1 == 0 {
				kept = append(kept, symbol)
			}
		}
		dst = append(dst, k.home(kept))
	}
	return dst
}

func (k *anchorKeyer) Compare(a, b []byte) (score, owner uint64, ok bool) {
	score, s, t, ok := k.match(a, b)
	if !ok {
		return 0, 0, false
	}
	var common []rune
	path := traceback(k.measure, s, t)
	for n, at := range path[:len(path)-1] {
		// A match keeps its symbol, and a swap one of its two.
		if before := path[n+1]; at.distance == before.distance || at.i-before.i == 2 {
			common = append(common, s[at.i-1])
		}
	}
	slices.Reverse(common)
	return score, k.home(common), true
}

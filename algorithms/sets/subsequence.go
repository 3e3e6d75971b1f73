package sets

import (
	"encoding/gob"
	"errors"
	"fmt"
	"math"

	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(subsequence{}) }

// subsequence is the edit-distance algorithm of that name, applied to sorted sets (Afrati et al., section VI). The keys
// of a set are its subsets that are large enough to be its overlap with a match, and a pair is owned by its
// intersection. Their number is exponential, so sets above Limit, and those that could match them, share one key.
type subsequence struct {
	Metric Metric
	Limit  float64
}

const oversizeKey = math.MaxUint64

func (r subsequence) NewKeyer() join.Keyer { return &subsetKeyer{r.Limit, newVerifier(r.Metric)} }

type subsetKeyer struct {
	limit float64
	verifier
}

func (k *subsetKeyer) Keys(dst []uint64, value []byte) []uint64 {
	var s set
	s.parse(value)
	if k.largest(s.size) > k.limit {
		dst = append(dst, oversizeKey)
	}
	if s.size > k.limit {
		return dst
	}
	// The key of a subset is the sum of its mixed codes.
	var whole uint64
	for _, code := range s.codes {
		whole += join.Mix(code)
	}
	return appendSubsets(dst, &s, whole, 0, s.size-k.needAsLarger(s.size, 0))
}

// appendSubsets appends a key, and those made from it by deleting tokens, from the given one on, up to a number.
func appendSubsets(dst []uint64, s *set, key uint64, from int, spare float64) []uint64 {
	dst = append(dst, key)
	for i := from; i < len(s.codes) && spare >= 1; i++ {
		dst = appendSubsets(dst, s, key-join.Mix(s.codes[i]), i+1, spare-1)
	}
	return dst
}

func (k *subsetKeyer) Compare(a, b []byte) (score, owner uint64, ok bool) {
	var x, y set
	x.parse(a)
	y.parse(b)
	if score, ok = k.verify(&x, &y, 0, 0); !ok || max(x.size, y.size) > k.limit {
		return score, oversizeKey, ok
	}
	for left, right := x.codes, y.codes; ; {
		i, j, found := firstShared(left, right)
		if !found {
			return score, owner, true
		}
		owner += join.Mix(left[i])
		left, right = left[i+1:], right[j+1:]
	}
}

// subsets returns the number of keys of a set of the given size.
func (b bound) subsets(size float64) (total float64) {
	for deleted, ways := 0.0, 1.0; deleted <= min(size, size-b.needAsLarger(size, 0)); deleted++ {
		total, ways = total+ways, ways*(size-deleted)/(deleted+1)
	}
	return total
}

func (m Metric) planSubsequence(s *sample) (join.Candidate, error) {
	if m.Measure.Kind == Weighted {
		return join.Candidate{}, errors.New("weighted sets have no subsequences")
	}
	const mostKeys, longest = 4096, 1024
	b, rule := m.bound(), subsequence{Metric: m}
	for rule.Limit < longest && b.subsets(rule.Limit+1) <= mostKeys {
		rule.Limit++
	}
	var c join.Candidate
	var bytes, oversize float64
	if b.largest(s.sets[0].size) > rule.Limit {
		return c, fmt.Errorf("every set, or one that could match it, has over %d subsets", mostKeys)
	}
	for i := range s.sets {
		x := &s.sets[i]
		keys := float64(count(b.largest(x.size) > rule.Limit))
		oversize += keys * s.scale
		if x.size <= rule.Limit {
			keys += b.subsets(x.size)
		}
		c.Communication += keys * s.scale
		bytes += keys * s.scale * (join.KeyBytes + x.bytes())
	}
	// Sets that share so large a subset are few, and mostly match.
	c.Reducers, c.ReducerCost = c.Communication, oversize*oversize/2
	const secondsPerKey = 150e-9
	s.price(&c, bytes, c.Communication*secondsPerKey+c.ReducerCost*s.secondsPerMerge())
	c.Detail = fmt.Sprintf("subsets of sets of up to %.0f tokens", rule.Limit)
	c.Scheme = join.Keyed{Rule: rule, Shape: join.Layout{Cells: join.CellsFor(c.ShuffleBytes), ScoreBytes: scoreBytes}}
	return c, nil
}

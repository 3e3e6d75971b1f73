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
	if s.sets[0].size > rule.Limit {
		return join.Candidate{}, fmt.Errorf("at this threshold it suits only sets of up to %.0f tokens", rule.Limit)
	}
	var c join.Candidate
	var bytes float64
	for i := range s.sets {
		x := &s.sets[i]
		keys := float64(count(b.largest(x.size) > rule.Limit))
		if x.size <= rule.Limit {
			keys += b.subsets(x.size)
		}
		c.Communication += keys * s.scale
		bytes += keys * s.scale * (join.KeyBytes + x.bytes())
	}
	var hottest hotKey
	c.ReducerCost, hottest = rule.forecastPairs(s)
	c.Reducers = max(c.Communication-c.ReducerCost, 1)
	const secondsPerKey = 150e-9
	s.price(&c, bytes, c.Communication*secondsPerKey+c.ReducerCost*secondsPerMerge(s.tokens))
	c.Detail = fmt.Sprintf("subsets of sets of up to %.0f tokens", rule.Limit)
	cells := join.CellsFor(c.ShuffleBytes)
	maxRows := s.maxRows(&c, hottest, c.Communication/float64(cells))
	c.Scheme = join.Keyed{Rule: rule, Shape: join.Layout{Cells: cells, ScoreBytes: scoreBytes, MaxRows: maxRows}}
	return c, nil
}

// forecastPairs counts the shared keys of as much of the sample as makes a few thousand.
func (r subsequence) forecastPairs(s *sample) (pairs float64, hottest hotKey) {
	const enoughKeys = 10_000
	keyer, holders := r.NewKeyer(), map[uint64]float64{}
	var n, most float64
	for i, made := 0, 0; i < s.Sample.Len() && made < enoughKeys; i, n = i+1, n+1 {
		for _, key := range keyer.Keys(nil, s.Sample.At(i)) {
			pairs += holders[key]
			holders[key]++
			most, made = max(most, holders[key]), made+1
		}
	}
	scale := s.Pairs() / max(n*(n-1)/2, 1)
	return pairs * scale, hotKey{most * s.Records() / max(n, 1), most * (most - 1) / 2 * scale}
}

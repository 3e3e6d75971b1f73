// Package setstest has inputs for set joins, each with a brute-force oracle that works on the items themselves, in
// exact fractions.
package setstest

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/join/jointest"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/sets"
	"example.com/simjoin/algorithms/text"
)

// A Bag maps items to their weights, in eighths. Only the weighted measure looks at the weights.
type Bag map[string]int

// Metric returns the metric of a measure's name and a threshold. It panics if either is wrong.
func Metric(measure, threshold string, universe int64) sets.Metric {
	parsed, err := sets.ParseMeasure(measure)
	if err != nil {
		panic(err)
	}
	return sets.Metric{Measure: parsed, Threshold: ratio.MustParse(threshold), Universe: universe}
}

// Cases returns small inputs that cover every measure, alone and across two collections.
func Cases() []jointest.Case {
	rng := rand.New(rand.NewPCG(6, 1))
	const universe = 40
	var cases []jointest.Case
	for k, m := range []sets.Metric{
		Metric("jaccard", "0.5", 0), Metric("jaccard", "0.8", 0), Metric("dice", "2/3", 0), Metric("anderberg", "0.4", 0),
		Metric("hamming", "0.9", universe), Metric("rogers_tanimoto", "0.7", universe), Metric("s:3,1,1,4", "0.8", universe),
		Metric("cosine", "0.7", 0), Metric("overlap", "0.9", 0), Metric("weighted", "0.55", 0),
		Metric("jaccard", "1", 0), Metric("containment", "0.75", 0),
	} {
		bags := Clusters(rng, 90, 9, universe)
		if k%2 == 0 {
			cases = append(cases, Self("short sets", m, bags))
		} else {
			cases = append(cases, Across("short sets", m, bags[:40], bags[40:]))
		}
	}
	everywhere := Clusters(rng, 100, 3, 500)
	for _, bag := range everywhere {
		bag["the"] = 8
	}
	return append(cases,
		Self("a token in every set", Metric("jaccard", "0.3", 0), everywhere),
		Self("long sets", Metric("jaccard", "0.55", 0), Clusters(rng, 60, 300, 2000)),
		Self("long sets", Metric("weighted", "0.7", 0), Clusters(rng, 40, 100, 400)),
		Self("on the threshold", Metric("jaccard", "0.8", 0), []Bag{Range(1, 28), Range(1, 35), Range(1, 36)}),
	)
}

// Range returns the set of the numbers from first to last.
func Range(first, last int) Bag {
	bag := Bag{}
	for n := first; n <= last; n++ {
		bag[strconv.Itoa(n)] = 8
	}
	return bag
}

// Clusters draws n bags of up to about twice the given size, most of them edited copies of earlier ones. Some items are
// far more frequent than others, and some are long.
func Clusters(rng *rand.Rand, n, size, universe int) []Bag {
	item := func() string {
		id := int(float64(universe) * rng.Float64() * rng.Float64())
		if id%5 == 1 {
			return fmt.Sprintf("a-long-item-%d", id)
		}
		return strconv.Itoa(id)
	}
	lists, weights := make([][]string, n), make([][]int, n)
	bags := make([]Bag, n)
	for i := range bags {
		fresh, unit := 1+rng.IntN(2*size), []int{1, 8, 8}[rng.IntN(3)]
		if i > 0 && rng.IntN(4) > 0 {
			parent, loss := rng.IntN(i), rng.Float64()*rng.Float64()/2
			for k, name := range lists[parent] {
				if k == 0 || rng.Float64() > loss {
					lists[i], weights[i] = append(lists[i], name), append(weights[i], weights[parent][k])
				}
			}
			fresh = int(2 * loss * rng.Float64() * float64(size))
		}
		for range fresh {
			lists[i], weights[i] = append(lists[i], item()), append(weights[i], unit*(1+rng.IntN(2)*rng.IntN(9)))
		}
		bags[i] = Bag{}
		for k, name := range lists[i] {
			bags[i][name] += weights[i][k]
		}
	}
	return bags
}

// Self returns the case of a self-join.
func Self(name string, m sets.Metric, bags []Bag) jointest.Case {
	return jointest.Case{
		Name:   fmt.Sprintf("%s, %s %s", name, m.Measure, m.Threshold),
		Metric: m, Left: Encode(sets.NewEncoder(m, text.Tokens{Unit: text.Items}), bags),
		Oracle: func(i, j int) (uint64, bool) { return score(m, bags[i], bags[j], false) },
	}
}

// Across returns the case of a join of two collections.
func Across(name string, m sets.Metric, left, right []Bag) jointest.Case {
	c := Self(name+" across", m, left)
	encoder := sets.NewEncoder(m, text.Tokens{Unit: text.Items})
	encoder.Container = true
	c.Right, c.Across = Encode(encoder, right), true
	c.Oracle = func(i, j int) (uint64, bool) { return score(m, left[i], right[j-len(left)], true) }
	return c
}

// Encode returns the values of bags that are not empty.
func Encode(encoder *sets.Encoder, bags []Bag) (values join.Values) {
	for _, bag := range bags {
		var err error
		for item, eighths := range bag {
			if err = encoder.Add([]byte(item), float64(eighths)/8); err != nil {
				panic(err)
			}
		}
		if values.Data, err = encoder.Finish(values.Data); err != nil {
			panic(err)
		}
		values.Close()
	}
	return values
}

func score(m sets.Metric, a, b Bag, across bool) (uint64, bool) {
	part, whole := fraction(m, a, b, across)
	similarity, threshold := big.NewRat(int64(part), int64(whole)), big.NewRat(m.Threshold.Num, m.Threshold.Den)
	if m.Measure.Kind == sets.Cosine {
		threshold.Mul(threshold, threshold)
	}
	nearest, _ := similarity.Float64()
	return math.Float64bits(1) - math.Float64bits(nearest), similarity.Cmp(threshold) >= 0
}

// fraction returns the similarity, or for the cosine its square.
func fraction(m sets.Metric, a, b Bag, across bool) (part, whole int) {
	both, least, total := 0, 0, 0
	for item, weight := range a {
		both += min(b[item], 1)
		least += min(weight, b[item])
		total += weight
	}
	for _, weight := range b {
		total += weight
	}
	one := len(a) + len(b) - 2*both
	neither := int(m.Universe) - both - one
	switch s := m.Measure.S; {
	case m.Measure.Kind == sets.Containment && across:
		return both, len(a)
	case m.Measure.Kind == sets.General:
		return s.X*both + s.Y*neither + s.Z*one, s.X*both + s.Y*neither + s.ZPrime*one
	}
	f := map[sets.Kind][2]int{
		sets.Jaccard:        {both, both + one},
		sets.Dice:           {2 * both, len(a) + len(b)},
		sets.Anderberg:      {both, both + 2*one},
		sets.Hamming:        {both + neither, int(m.Universe)},
		sets.RogersTanimoto: {both + neither, int(m.Universe) + one},
		sets.Cosine:         {both * both, len(a) * len(b)},
		sets.Overlap:        {both, min(len(a), len(b))},
		sets.Containment:    {both, min(len(a), len(b))},
		sets.Weighted:       {least, total - least},
	}[m.Measure.Kind]
	return f[0], f[1]
}

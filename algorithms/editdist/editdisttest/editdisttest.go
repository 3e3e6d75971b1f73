// Package editdisttest has the inputs on which every edit-distance algorithm is held to a brute-force oracle.
package editdisttest

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"example.com/simjoin/algorithms/editdist"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/join/jointest"
	"example.com/simjoin/algorithms/ratio"
)

// Regressions are pairs that published forms of the algorithms lose or repeat.
var Regressions = []string{"ab", "ba", "abca", "acba", "abaaab", "baabab", "", "aa", "bb", "ca", "abc", "cb", "kitten", "sitting"}

// Cases returns small inputs for every measure, the same on every call.
func Cases() []jointest.Case {
	random := rand.New(rand.NewPCG(1, 2))
	var cases []jointest.Case
	for _, measure := range editdist.Measures {
		within := func(distance int) editdist.Metric { return editdist.Metric{Measure: measure, Distance: distance} }
		alike := func(similarity string) editdist.Metric {
			return editdist.Metric{Measure: measure, Similarity: ratio.MustParse(similarity)}
		}
		add := func(name string, m editdist.Metric, left, right []string) {
			cases = append(cases, NewCase(name, m, left, right))
		}
		add("regressions", within(1), Regressions, nil)
		add("regressions", within(2), Regressions, nil)
		add("every string", within(3), Every("ab", 4), nil)
		add("every string twice", alike("0.5"), slices.Repeat(Every("aб", 3), 2), nil)
		add("beyond ASCII", within(1), Clusters(random, 80, "aeiołżß日本😀", 0, 9, 1), nil)
		words := Clusters(random, 70, "abcdé", 1, 7, 2)
		add("two collections", within(2), words[:25], words[25:])
		add("mixed lengths", alike("0.8"), Clusters(random, 60, "abcdefgh ", 3, 90, 6), nil)
		add("long strings", within(8), Clusters(random, 40, "acgt", 55, 140, 8), nil)
	}
	equal := editdist.Metric{}
	return append(cases,
		NewCase("nothing", equal, nil, nil),
		NewCase("against nothing", editdist.Metric{Distance: 1}, Every("ab", 2), []string{}),
		NewCase("equal values", equal, slices.Repeat([]string{"same", "", "río"}, 25), nil),
		NewCase("everything matches", editdist.Metric{Distance: 300}, Clusters(random, 20, "xyz", 0, 200, 9), nil),
	)
}

// NewCase makes a case of strings. It is a self-join if right is nil.
func NewCase(name string, m editdist.Metric, left, right []string) jointest.Case {
	all := slices.Concat(left, right)
	threshold := fmt.Sprint("distance ", m.Distance)
	if !m.Similarity.IsZero() {
		threshold = "similarity " + m.Similarity.String()
	}
	return jointest.Case{
		Name:   fmt.Sprintf("%s, %s", name, strings.TrimSpace(string(m.Measure)+" "+threshold)),
		Metric: m,
		Left:   join.ValuesOf(0, left...),
		Right:  join.ValuesOf(0, right...),
		Across: right != nil,
		Oracle: func(i, j int) (uint64, bool) {
			s, t := []rune(all[i]), []rune(all[j])
			distance := Distance(m.Measure, s, t)
			if m.Similarity.IsZero() || distance == 0 {
				return uint64(distance), distance <= m.Distance
			}
			whole := max(len(s), len(t))
			if m.Measure == editdist.Indel {
				whole = len(s) + len(t)
			}
			similarity := big.NewRat(int64(whole-distance), int64(whole))
			return m.Score(distance, len(s), len(t)), similarity.Cmp(big.NewRat(m.Similarity.Num, m.Similarity.Den)) >= 0
		},
	}
}

// Distance fills the whole table, as a textbook does.
func Distance(measure editdist.Measure, s, t []rune) int {
	older, last, row := make([]int, len(t)+1), make([]int, len(t)+1), make([]int, len(t)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(s); i++ {
		older, last, row = last, row, older
		row[0] = i
		for j := 1; j <= len(t); j++ {
			row[j] = min(last[j], row[j-1]) + 1
			if s[i-1] == t[j-1] {
				row[j] = min(row[j], last[j-1])
			} else if measure != editdist.Indel {
				row[j] = min(row[j], last[j-1]+1)
			}
			if measure == editdist.OSA && i > 1 && j > 1 && s[i-1] == t[j-2] && s[i-2] == t[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(t)]
}

// Every returns all the strings over an alphabet up to a small length, the empty one included.
func Every(alphabet string, maxLength int) []string {
	all := []string{""}
	for k := 0; k < len(all) && len([]rune(all[k])) < maxLength; k++ {
		for _, symbol := range alphabet {
			all = append(all, all[k]+string(symbol))
		}
	}
	return all
}

// Clusters draws n strings with lengths in a range. About half are then replaced by edited copies of earlier ones, so
// that many pairs lie just within the distance and just beyond it.
func Clusters(random *rand.Rand, n int, alphabet string, shortest, longest, distance int) []string {
	symbols := []rune(alphabet)
	values := make([]string, n)
	for i := range values {
		s := make([]rune, shortest+random.IntN(longest-shortest+1))
		for k := range s {
			s[k] = symbols[random.IntN(len(symbols))]
		}
		if i > 0 && random.IntN(2) == 0 {
			s = []rune(values[random.IntN(i)])
			for range []int{distance, distance + 1, random.IntN(distance + 1)}[random.IntN(3)] {
				s = edit(random, s, symbols[random.IntN(len(symbols))])
			}
		}
		values[i] = string(s)
	}
	return values
}

func edit(random *rand.Rand, s []rune, symbol rune) []rune {
	switch at, kind := random.IntN(len(s)+1), random.IntN(4); {
	case kind == 0 && at < len(s):
		return slices.Delete(s, at, at+1)
	case kind == 1 && at < len(s):
		s[at] = symbol
	case kind == 2 && at+1 < len(s):
		s[at], s[at+1] = s[at+1], s[at]
	default:
		return slices.Insert(s, at, symbol)
	}
	return s
}

package dedup

import (
	"cmp"
	"slices"

	"example.com/simjoin/algorithms/text"
)

// A Stretch is a difference as one of two texts has it: the words that changed, which may be none, amid some that did not.
type Stretch struct {
	Before  string `json:"before"`
	Changed string `json:"changed"`
	After   string `json:"after"`
}

// A Difference is a place where the words of two texts part.
type Difference [2]Stretch

// Differences aligns the words or items of two texts, and returns in order where they differ.
//
// It uses patience alignment: words that occur once in each text are anchors, and the gaps between them are aligned in
// turn. The result may not be the shortest, but it reads well, and unlike the shortest it takes near-linear time.
func (s *Sketcher) Differences(a, b []byte) []Difference {
	shingler := s.shingler
	if s.plan.Method == Exact {
		shingler = text.NewShingler(text.Tokens{Unit: text.Items})
	}
	words := [2][]text.Span{shingler.AppendSpans(nil, a), shingler.AppendSpans(nil, b)}
	const depth = 8
	gaps := appendGaps(nil, words, gap{to: [2]int{len(words[0]), len(words[1])}}, depth)
	differences := make([]Difference, len(gaps))
	for i, g := range gaps {
		for side, whole := range [2][]byte{a, b} {
			first, last := 0, len(words[side])
			if i > 0 {
				first = gaps[i-1].to[side]
			}
			if i+1 < len(gaps) {
				last = gaps[i+1].from[side]
			}
			differences[i][side] = stretch(whole, words[side][first:last], g.from[side]-first, g.to[side]-first)
		}
	}
	return differences
}

// stretch quotes words from to to-1, with a few of the others on each side.
func stretch(whole []byte, words []text.Span, from, to int) Stretch {
	const context = 6
	if len(words) == 0 {
		return Stretch{}
	}
	first, last := words[max(from-context, 0)].Start, words[min(to+context, len(words))-1].End
	start := last
	if from < len(words) {
		start = words[from].Start
	}
	end := start
	if to > from {
		end = words[to-1].End
	}
	return Stretch{string(whole[first:start]), string(whole[start:end]), string(whole[end:last])}
}

// A gap is a range of the words of each text.
type gap struct{ from, to [2]int }

// appendGaps appends the parts of g that cannot be aligned.
func appendGaps(gaps []gap, words [2][]text.Span, g gap, depth int) []gap {
	both := func() bool { return g.from[0] < g.to[0] && g.from[1] < g.to[1] }
	for both() && words[0][g.from[0]].Hash == words[1][g.from[1]].Hash {
		g.from = [2]int{g.from[0] + 1, g.from[1] + 1}
	}
	for both() && words[0][g.to[0]-1].Hash == words[1][g.to[1]-1].Hash {
		g.to = [2]int{g.to[0] - 1, g.to[1] - 1}
	}
	if g.from == g.to {
		return gaps
	}
	if both() && depth > 0 {
		if anchors := longestRising(uniqueWords(words, g)); len(anchors) > 0 {
			for _, anchor := range anchors {
				gaps = appendGaps(gaps, words, gap{g.from, anchor}, depth-1)
				g.from = [2]int{anchor[0] + 1, anchor[1] + 1}
			}
			return appendGaps(gaps, words, g, depth-1)
		}
	}
	// Changes with only a word or two between them read better as one.
	const near = 2
	if n := len(gaps); n > 0 && g.from[0]-gaps[n-1].to[0] <= near {
		gaps[n-1].to = g.to
		return gaps
	}
	return append(gaps, g)
}

// uniqueWords returns the positions of the words that occur once on each side of g, in the order of the first side.
func uniqueWords(words [2][]text.Span, g gap) (positions [][2]int) {
	type occurrences struct{ count, last [2]int }
	seen := map[uint64]occurrences{}
	for side := range words {
		for i := g.from[side]; i < g.to[side]; i++ {
			o := seen[words[side][i].Hash]
			o.count[side], o.last[side] = o.count[side]+1, i
			seen[words[side][i].Hash] = o
		}
	}
	for _, word := range words[0][g.from[0]:g.to[0]] {
		if o := seen[word.Hash]; o.count == [2]int{1, 1} {
			positions = append(positions, o.last)
		}
	}
	return positions
}

// longestRising returns the most positions that are in order on the second side too.
func longestRising(positions [][2]int) [][2]int {
	var tails []int // of the best sequence of each length
	previous := make([]int, len(positions))
	for i, p := range positions {
		length, _ := slices.BinarySearchFunc(tails, p[1], func(tail, at int) int { return cmp.Compare(positions[tail][1], at) })
		if length > 0 {
			previous[i] = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, i)
		}
		tails[length] = i
	}
	rising := make([][2]int, len(tails))
	for n := len(tails) - 1; n >= 0; n-- {
		rising[n] = positions[tails[n]]
		if n > 0 {
			tails[n-1] = previous[tails[n]]
		}
	}
	return rising
}

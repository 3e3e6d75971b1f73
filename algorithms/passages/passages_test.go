package passages_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/simjoin/algorithms/bloom"
	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/algorithms/passages/passagestest"
	"example.com/simjoin/internal/blocks"
)

// shuffle returns the blocks that fill scatters, by key.
func shuffle(keys int, fill func(*blocks.Scatter)) [][][]byte {
	groups, scatter := make([][][]byte, keys), blocks.NewGrowingScatter(keys, 1)
	scatter.Send = func(b blocks.Block) { groups[b.Key] = append(groups[b.Key], b.Data) }
	fill(scatter)
	scatter.Flush()
	return groups
}

// A search runs the steps one after another.
type search struct {
	passages.Rule
	passages.Layout
	filter bloom.Design
}

func plain(rule passages.Rule) search {
	return search{rule.WithDefaults(), passages.Layout{Cells: 1, Shards: 1, Place: 8}, bloom.Design{Architecture: bloom.ModiII, Rate: 1e-6}}
}

// eachCell winnows the sources, and passes on the holders of each cell.
func (s search) eachCell(rule passages.Rule, pages []passages.Page, sources []string, use func(int, *passages.Holders)) {
	reader, winnower := passages.NewReader(), passages.NewWinnower(rule, passages.NewDirectory(rule, s.Layout, pages).Common)
	holders := &passages.Holders{Rule: s.Rule, Layout: s.Layout}
	for cell, group := range shuffle(s.Cells, func(to *blocks.Scatter) {
		for i, text := range slices.Backward(sources) {
			s.ScatterAnchors(to, uint64(i), winnower.Anchors(reader.Skim(0, nil, []byte(text)).Words))
		}
	}) {
		holders.Load(group)
		use(cell, holders)
	}
}

func (s search) run(input, references []string) (rows []passagestest.Row) {
	sources, reader, shards := references, passages.NewReader(), make([][][]byte, s.Shards)
	if references == nil {
		sources = input
	}
	for i, text := range slices.Backward(sources) {
		shards[s.Shard(uint64(i))] = append(shards[s.Shard(uint64(i))], reader.Read(uint64(i), nil, []byte(text)).Append(nil))
	}
	var pages []passages.Page
	s.eachCell(passages.Rule{MinWords: s.MinWords}, nil, sources, func(_ int, h *passages.Holders) { pages = append(pages, passages.Page{Common: h.Common()}) })
	routes := shuffle(s.Shards, func(to *blocks.Scatter) {
		s.eachCell(s.Rule, pages, sources, func(cell int, h *passages.Holders) {
			page := passages.Page{Cell: cell}
			if references == nil {
				page.Crowds = h.Route(to)
			} else {
				filter, crowds := h.Filter(cell, s.filter)
				page, pages = filter, append(pages, passages.Page{Crowds: crowds})
			}
			pages = append(pages, page)
		})
	})
	directory := passages.NewDirectory(s.Rule, s.Layout, pages)
	excerpts := shuffle(s.Shards, func(to *blocks.Scatter) {
		cutter, winnower := passages.NewCutter(s.Layout, to), passages.NewWinnower(s.Rule, directory.Common)
		for shard := range shards {
			cutter.Follow(shards[shard], routes[shard])
		}
		for i := 0; i < len(input) && references != nil; i++ {
			if d := reader.Skim(uint64(i), nil, []byte(input[i])); cutter.Filter(directory, winnower.Anchors(d.Words)) > 0 {
				cutter.Cut(d)
			}
		}
	})
	aligner := passages.NewAligner(directory, references != nil)
	for shard := range shards {
		aligner.Load(shards[shard])
		for _, row := range blocks.AppendRows(nil, 0, excerpts[shard]...) {
			aligner.Align(row, func(found *passages.Pair) {
				var pair passages.Pair
				pair.Decode(found.Append(nil))
				for _, p := range pair.Passages {
					rows = append(rows, passagestest.Row{
						Left: int(pair.Left.Place), LeftStart: int(p.Left.Start), LeftEnd: int(p.Left.End),
						Right: int(pair.Right.Place), RightStart: int(p.Right.Start), RightEnd: int(p.Right.End), Words: int(p.Matched),
					})
				}
			})
		}
	}
	return passagestest.Sort(rows)
}

// Each search is also repeated in other parts, behind a filter that lets half of everything through.
func TestNoRunIsMissedAndNoneIsInvented(t *testing.T) {
	total := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		rule := passages.Rule{MinWords: []int{1, 3, 5, 8, 12, 12, 20}[random.IntN(7)], MaxSources: []int{1, 2, 4, 100}[random.IntN(4)], Sensitive: seed%3 == 0}
		input := passagestest.Documents(random, 10)
		var references []passagestest.Document
		if seed%2 == 0 {
			input, references = input[6:], input[:6]
		}
		s := plain(rule)
		rows := s.run(passagestest.Texts(input), passagestest.Texts(references))
		if err := passagestest.Check(rule, input, references, rows); err != nil {
			t.Fatalf("seed %d, %#v: %v", seed, rule, err)
		}
		s.Layout = passages.Layout{Cells: 1 + random.IntN(5), Shards: 2 + random.IntN(6), Neighbours: random.UintN(2), Place: 1}
		s.filter = bloom.Design{Architecture: bloom.Architectures[random.IntN(3)], Rate: bloom.MaxRate}
		if other := s.run(passagestest.Texts(input), passagestest.Texts(references)); !slices.Equal(rows, other) {
			t.Fatalf("seed %d: %#v gives\n%v\nand one shard gives\n%v", seed, s, other, rows)
		}
		total += len(rows)
	}
	if total < 2500 {
		t.Errorf("only %d passages were checked", total)
	}
}

// words returns the words prefix+from to prefix+(to-1), each with a space after it.
func words(prefix string, from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "%s%02d ", prefix, i)
	}
	return text.String()
}

func TestChaining(t *testing.T) {
	p, q := words("p", 0, 12), words("q", 0, 12)
	var reworded string
	for i := 0; i < 60; i += 6 {
		reworded += words("p", i, i+5) + "new "
	}
	for name, c := range map[string]struct {
		sensitive   bool
		left, right string
		want        [][5]int // in words: left, its end, right, its end, and how many match
	}{
		"too short":            {false, words("p", 0, 11), p, nil},
		"swapped":              {false, p + q, q + p, [][5]int{{0, 12, 12, 24, 12}, {12, 24, 0, 12, 12}}},
		"swapped, sensitive":   {true, p + q, q + p, [][5]int{{0, 12, 12, 24, 12}, {12, 24, 0, 12, 12}}},
		"near":                 {false, p + words("x", 0, 12) + q, p + q, [][5]int{{0, 36, 0, 24, 24}}},
		"far":                  {false, p + words("x", 0, 13) + q, p + q, [][5]int{{0, 12, 0, 12, 12}, {25, 37, 12, 24, 12}}},
		"twice":                {false, p + p, p, [][5]int{{0, 12, 0, 12, 12}, {12, 24, 0, 12, 12}}},
		"stutter on the left":  {false, strings.Repeat("000 ", 500), strings.Repeat("000 ", 12), [][5]int{{0, 500, 0, 12, 12}}},
		"stutter on the right": {false, strings.Repeat("one two ", 7), strings.Repeat("one two ", 250), [][5]int{{0, 14, 0, 500, 14}}},
		"refrain":              {false, p + q + p, p + q + p, [][5]int{{0, 36, 0, 36, 36}}},
		"reworded":             {false, reworded, words("p", 0, 60), nil},
		"reworded, sensitive":  {true, reworded, words("p", 0, 60), [][5]int{{0, 59, 0, 59, 50}}},
		"one short run":        {true, words("p", 0, 6) + q, p, nil},
	} {
		var got [][5]int
		for _, r := range plain(passages.Rule{Sensitive: c.sensitive}).run([]string{c.left}, []string{c.right}) {
			got = append(got, [5]int{r.LeftStart / 4, (r.LeftEnd + 1) / 4, r.RightStart / 4, (r.RightEnd + 1) / 4, r.Words})
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// Done naively, each of these takes billions of steps or rows.
func TestRepetitiveInputStaysSmall(t *testing.T) {
	zeros := strings.Repeat("0 ", 100_000)
	if rows := plain(passages.Rule{}).run([]string{zeros, zeros + zeros, zeros[:100]}, nil); len(rows) > 10_000 || rows[0].LeftEnd != len(zeros)-1 {
		t.Errorf("rows of zeros give %d passages, and the first is %v", len(rows), rows[0])
	}
	var log strings.Builder
	for i := range 50_000 {
		fmt.Fprint(&log, "lamp two is out ", words("u", 20*i, 20*i+20))
	}
	if rows := plain(passages.Rule{MinWords: 4}).run([]string{"lamp two is out"}, []string{log.String()}); len(rows) != 50_000 {
		t.Errorf("a phrase that a source holds 50,000 times gives %d passages", len(rows))
	}
	templated := make([]string, 20_000)
	for i := range templated {
		templated[i] = words("t", 0, 25) + fmt.Sprint("own", i)
	}
	rows := plain(passages.Rule{}).run(templated, nil)
	if len(rows) != len(templated)-1 || slices.ContainsFunc(rows, func(r passagestest.Row) bool { return r.Left != 0 || r.Words != 25 }) {
		t.Errorf("%d templated documents give %d passages, and not one each against the first", len(templated), len(rows))
	}
}

func TestWinnowingKeepsAboutTheExpectedShare(t *testing.T) {
	const count = 50_000
	for _, minWords := range []int{6, 12, 50} {
		rule := passages.Rule{MinWords: minWords}
		anchors := passages.NewWinnower(rule, &passages.Common{}).Anchors(passages.NewReader().Read(0, nil, []byte(words("w", 0, count))).Words)
		if ratio := float64(len(anchors)) / count / rule.AnchorsPerWord(); ratio < 0.95 || ratio > 1.05 {
			t.Errorf("%d anchors at %d words is %.2f times the expected number", len(anchors), minWords, ratio)
		}
	}
}

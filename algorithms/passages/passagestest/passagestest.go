// Package passagestest makes documents whose words are known, and judges a search of them by brute force.
package passagestest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/simjoin/algorithms/passages"
)

// A Document is a text and the words that it was made from.
type Document struct {
	Text  string
	words []int
	// starts and ends count code points.
	starts, ends []int
}

// Documents returns texts that copy from each other and from themselves, with edits, stock phrases and stutters. The
// same word is spelt in different ways. Few words are in use, so chance matches are common too.
func Documents(random *rand.Rand, count int) []Document {
	vocabulary := []int{2, 3, 8, 500}[random.IntN(4)]
	fresh := func(n int) (words []int) {
		for range n {
			words = append(words, random.IntN(vocabulary))
		}
		return words
	}
	stock := fresh(20)
	documents := make([]Document, count)
	for i := range documents {
		d := &documents[i]
		for range random.IntN(8) {
			from := documents[random.IntN(i+1)].words
			from = from[random.IntN(len(from)+1):]
			switch random.IntN(8) {
			case 0:
				d.words = append(d.words, stock[random.IntN(4):]...)
			case 1:
				d.words = append(d.words, slices.Repeat(stock[:1+random.IntN(3)], random.IntN(25))...)
			case 2, 3, 4:
				d.words = append(d.words, from[:min(len(from), random.IntN(40))]...)
			default:
				d.words = append(d.words, fresh(random.IntN(25))...)
			}
		}
		d.spell(random)
	}
	return documents
}

func (d *Document) spell(random *rand.Rand) {
	spellings := [][]string{{"w%d", "W%d", "ｗ%d"}, {"né%d", "NÉ%d", "ne\u0301%d"}}
	spaces := []string{" ", " ", " ", ", ", "\n", " — ", "\r\n\t", " 🙂 ", strings.Repeat(".", 130)}
	var text strings.Builder
	length := 0
	write := func(s string) int {
		text.WriteString(s)
		length += utf8.RuneCountInString(s)
		return length
	}
	for _, word := range d.words {
		d.starts = append(d.starts, write(spaces[random.IntN(len(spaces))]))
		d.ends = append(d.ends, write(fmt.Sprintf(spellings[word%2][random.IntN(3)], word)))
	}
	d.Text = text.String()
}

// A Row is a passage between the documents with the indexes Left and Right.
type Row struct {
	Left, LeftStart, LeftEnd, Right, RightStart, RightEnd, Words int
}

// Sort puts rows in the order of a result table.
func Sort(rows []Row) []Row {
	key := func(r Row) []int { return []int{r.Left, r.Right, r.LeftStart, r.RightStart, r.LeftEnd, r.RightEnd} }
	slices.SortFunc(rows, func(a, b Row) int { return slices.Compare(key(a), key(b)) })
	return rows
}

// A box is the words of a passage or a run, in the query and in the source.
type box struct{ query, queryEnd, source, sourceEnd, words int }

func (b box) contains(inner box) bool { return b.hasQuery(inner) && b.hasSource(inner) }
func (b box) hasQuery(inner box) bool { return b.query <= inner.query && inner.queryEnd <= b.queryEnd }
func (b box) hasSource(inner box) bool {
	return b.source <= inner.source && inner.sourceEnd <= b.sourceEnd
}

type judge struct {
	passages.Rule
	// holders has, for each window, how often each source holds it.
	holders map[string]map[int]int
}

// Check returns an error if the rows miss a run, or claim what is not there. References is nil for a search within the input.
func Check(rule passages.Rule, input, references []Document, rows []Row) error {
	j, sources := judge{rule.WithDefaults(), map[string]map[int]int{}}, references
	if references == nil {
		sources = input
	}
	for s, d := range sources {
		for i := range len(d.words) - j.MinWords + 1 {
			window := fmt.Sprint(d.words[i : i+j.MinWords])
			if j.holders[window] == nil {
				j.holders[window] = map[int]int{}
			}
			j.holders[window][s]++
		}
	}
	found := map[[2]int][]box{}
	for _, r := range rows {
		if references == nil {
			r = Row{r.Right, r.RightStart, r.RightEnd, r.Left, r.LeftStart, r.LeftEnd, r.Words}
		}
		q, s := input[r.Left], sources[r.Right]
		b := box{slices.Index(q.starts, r.LeftStart), slices.Index(q.ends, r.LeftEnd) + 1, slices.Index(s.starts, r.RightStart), slices.Index(s.ends, r.RightEnd) + 1, r.Words}
		pair := [2]int{r.Left, r.Right}
		if min(b.query, b.queryEnd-1, b.source, b.sourceEnd-1) < 0 || references == nil && r.Right >= r.Left || slices.Contains(found[pair], b) {
			return fmt.Errorf("%+v is not between words, or out of order, or given twice", r)
		}
		found[pair] = append(found[pair], b)
	}
	for q := range input {
		for s := 0; s < len(sources) && (references != nil || s < q); s++ {
			if err := j.checkPair(input[q].words, sources[s].words, s, found[[2]int{q, s}]); err != nil {
				return fmt.Errorf("document %d and source %d: %w", q, s, err)
			}
		}
	}
	return nil
}

// runs returns every maximal run.
func runs(query, source []int) (all []box) {
	for i := range query {
		for k := range source {
			if query[i] != source[k] || i > 0 && k > 0 && query[i-1] == source[k-1] {
				continue
			}
			n := 0
			for i+n < len(query) && k+n < len(source) && query[i+n] == source[k+n] {
				n++
			}
			all = append(all, box{i, i + n, k, k + n, n})
		}
	}
	return all
}

func (j *judge) counts(window string, source int) bool {
	for holder := range j.holders[window] {
		if holder < source && len(j.holders[window]) > j.MaxSources {
			return false
		}
	}
	return true
}

func (j *judge) checkPair(query, source []int, s int, found []box) error {
	some := func(boxes []box, test func(a, b box) bool, b box) bool {
		return slices.ContainsFunc(boxes, func(a box) bool { return test(a, b) })
	}
	var evidence []box
	for _, run := range runs(query, source) {
		counts := j.Sensitive && run.words >= 3
		for i := range run.words - j.MinWords + 1 {
			w := box{run.query + i, run.query + i + j.MinWords, run.source + i, run.source + i + j.MinWords, j.MinWords}
			window := fmt.Sprint(query[w.query:w.queryEnd])
			if !j.counts(window, s) {
				continue
			}
			counts = true
			if !some(found, box.hasQuery, w) || !some(found, box.hasSource, w) || j.holders[window][s] <= passages.MaxRepeats && !some(found, box.contains, run) {
				return fmt.Errorf("the run %+v is missing from %+v", run, found)
			}
		}
		if counts {
			evidence = append(evidence, run)
		}
	}
	for _, b := range found {
		if !b.isMadeOf(evidence) {
			return fmt.Errorf("the passage %+v is not made of the runs %+v", b, evidence)
		}
	}
	return nil
}

// isMadeOf reports whether runs inside a passage reach its four ends, and cover as many words as it claims.
func (b box) isMadeOf(runs []box) bool {
	hull, covered := box{b.queryEnd, b.query, b.sourceEnd, b.source, b.words}, map[int]bool{}
	for _, r := range runs {
		if b.contains(r) {
			hull = box{min(hull.query, r.query), max(hull.queryEnd, r.queryEnd), min(hull.source, r.source), max(hull.sourceEnd, r.sourceEnd), b.words}
			for i := range r.words {
				covered[r.query+i] = true
			}
		}
	}
	return hull == b && b.words > 0 && len(covered) >= b.words
}

// Texts returns the text of each document, or nil if there are none.
func Texts(documents []Document) (texts []string) {
	for _, d := range documents {
		texts = append(texts, d.Text)
	}
	return texts
}

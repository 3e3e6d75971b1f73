// Package deduptest checks the outcome of deduplication on words:5 at 0.8. It shares no code with what it checks.
package deduptest

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

// Fold normalises a text and folds its case.
func Fold(text string) string { return cases.Fold().String(norm.NFKC.String(text)) }

// Words is the definition of a word, applied to a whole text at once.
func Words(text string) []string {
	var spaced strings.Builder
	for _, r := range Fold(text) {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsDigit(r):
			spaced.WriteByte(' ')
		case r > unicode.MaxASCII && (r == 'ー' || unicode.In(r, unspaced...)):
			spaced.WriteString(" " + string(r) + " ")
		default:
			spaced.WriteRune(r)
		}
	}
	return strings.Fields(spaced.String())
}

var seed = maphash.MakeSeed()

// Set returns the sorted hashes of a text's runs of five words. They are comparable only within a process.
func Set(text string) (set []uint64) {
	words := Words(text)
	for i := 0; i+5 <= len(words); i++ {
		set = append(set, maphash.Comparable(seed, [5]string(words[i:])))
	}
	if whole := strings.Fields(Fold(text)); set == nil && len(whole) > 0 {
		return []uint64{maphash.String(seed, strings.Join(whole, " "))}
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// Overlap returns the sizes of the intersection and the union of two sets.
func Overlap(a, b []uint64) (shared, union int) {
	for _, shingle := range a {
		if _, found := slices.BinarySearch(b, shingle); found {
			shared++
		}
	}
	return shared, len(a) + len(b) - shared
}

// Pairs returns every pair of sets whose similarity is at least 0.8, with the earlier first.
//
// Such sets share one of the rarest fifth of the shingles of each, so only those are indexed.
func Pairs(sets [][]uint64) (pairs [][2]int) {
	all, repeats := slices.Concat(sets...), map[uint64]int{}
	slices.Sort(all)
	for i := 1; i < len(all); i++ {
		if all[i] == all[i-1] {
			repeats[all[i]]++
		}
	}
	type ranked struct {
		repeats int
		shingle uint64
	}
	holders := map[uint64][]int{}
	for later, set := range sets {
		var order []ranked
		for _, shingle := range set {
			order = append(order, ranked{repeats[shingle], shingle})
		}
		slices.SortStableFunc(order, func(a, b ranked) int { return cmp.Compare(a.repeats, b.repeats) })
		var candidates []int
		for _, r := range order[:min(len(set)/5+1, len(set))] {
			if r.repeats > 0 {
				candidates, holders[r.shingle] = append(candidates, holders[r.shingle]...), append(holders[r.shingle], later)
			}
		}
		slices.Sort(candidates)
		for _, earlier := range slices.Compact(candidates) {
			if 5*min(len(set), len(sets[earlier])) < 4*max(len(set), len(sets[earlier])) {
				continue
			}
			if shared, union := Overlap(sets[earlier], set); 5*shared >= 4*union {
				pairs = append(pairs, [2]int{earlier, later})
			}
		}
	}
	return pairs
}

// Judge counts the removed documents that no kept one resembles, and the kept ones that resemble an earlier kept one.
func Judge(pairs [][2]int, kept []bool) (wrong, missed int) {
	justified, repeats := make([]bool, len(kept)), make([]bool, len(kept))
	for _, pair := range pairs {
		earlier, later := pair[0], pair[1]
		justified[earlier], justified[later] = justified[earlier] || kept[later], justified[later] || kept[earlier]
		repeats[later] = repeats[later] || kept[earlier]
	}
	for i := range kept {
		if !kept[i] && !justified[i] {
			wrong++
		} else if kept[i] && repeats[i] {
			missed++
		}
	}
	return wrong, missed
}

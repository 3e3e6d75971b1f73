package text_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/simjoin/algorithms/dedup/deduptest"
	"example.com/simjoin/algorithms/text"
)

func plainShingles(tokens text.Tokens, s string) (shingles []string) {
	units := deduptest.Words(s)
	switch tokens.Unit {
	case text.Items:
		return strings.Fields(s)
	case text.Chars:
		units = strings.Split(strings.Join(units, ""), "")
	}
	for i := 0; i+tokens.K <= len(units); i++ {
		shingles = append(shingles, strings.Join(units[i:i+tokens.K], " "))
	}
	if whole := strings.Fields(deduptest.Fold(s)); shingles == nil && len(whole) > 0 {
		return []string{"whole: " + strings.Join(whole, " ")}
	}
	return shingles
}

var pieces = []string{
	" ", " ", " ", "\n", ", ", "_", "@", "[", "`", "{", "/", ":", "=", "\x00", "a", "A", "z", "Z", "0", "9", "the", "THE", "sixteenletterword",
	"é", "e\u0301", "\u0301", "\u0323", "\u0338", "ß", "SS", "ﬁ", "fi", "Ａ", "½", "İ", "Σ", "ς", "Привет", "—", "\u00a0", "，", "中", "文", "か", "\u3099",
	"ｶ", "ﾞ", "ー", "ไม่", "한", "\u1112", "\u1161", "\u11ab", "ㅏ", "😀", "𝐀", "™", "हिन्दी",
}

func randomText(random *rand.Rand) string {
	var b strings.Builder
	choices := pieces[:1+random.IntN(len(pieces))]
	for range random.IntN(1 << random.IntN(8)) {
		b.WriteString(choices[random.IntN(len(choices))])
	}
	return b.String()
}

func TestHashesAreEqualExactlyWhenShinglesAre(t *testing.T) {
	for _, spec := range []string{"items", "words:1", "words:2", "words:5", "chars:1", "chars:3", "chars:64"} {
		tokens, err := text.ParseTokens(spec)
		if err != nil || tokens.String() != spec {
			t.Fatalf("ParseTokens(%q) = %v, %v", spec, tokens, err)
		}
		random, shingler := rand.New(rand.NewPCG(1, 2)), text.NewShingler(tokens)
		hashOf, shingleOf := map[string]uint64{}, map[uint64]string{}
		for range 5000 {
			s := randomText(random)
			want, got := plainShingles(tokens, s), shingler.Append([]uint64{7}, []byte(s))[1:]
			if len(got) != len(want) {
				t.Fatalf("%s of %+q: %d shingles, want %+q", spec, s, len(got), want)
			}
			for i, shingle := range want {
				if h, seen := hashOf[shingle]; seen && h != got[i] {
					t.Fatalf("%s of %+q: %+q has two hashes", spec, s, shingle)
				}
				if other, seen := shingleOf[got[i]]; seen && other != shingle {
					t.Fatalf("%s: %+q and %+q collide", spec, shingle, other)
				}
				hashOf[shingle], shingleOf[got[i]] = got[i], shingle
			}
			slices.Sort(got)
			if set := shingler.AppendSet([]uint64{7}, []byte(s)); set[0] != 7 || !slices.Equal(set[1:], slices.Compact(got)) {
				t.Fatalf("%s of %+q: the set is not the sorted, distinct hashes", spec, s)
			}
		}
	}
}

func TestSpansPointAtTheirWords(t *testing.T) {
	random, shingler := rand.New(rand.NewPCG(3, 4)), text.NewShingler(text.Tokens{Unit: text.Words, K: 1})
	for range 5000 {
		s := randomText(random)
		words, hashes, spans := deduptest.Words(s), shingler.AppendWords(nil, []byte(s)), shingler.AppendSpans(nil, []byte(s))
		if len(spans) != len(words) {
			t.Fatalf("%+q: %d spans, want %+q", s, len(spans), words)
		}
		for i, span := range spans {
			if span.Hash != hashes[i] || !slices.Contains(deduptest.Words(s[span.Start:span.End]), words[i]) {
				t.Fatalf("%+q: word %+q has the span %+q", s, words[i], s[span.Start:span.End])
			}
		}
	}
}

func TestSetSizesOfPhillipsExamples(t *testing.T) {
	const joined = "I am Sam. Sam I am. I do not like green eggs and ham. I do not like them, Sam I am."
	for _, c := range []struct {
		tokens text.Tokens
		text   string
		want   int
	}{
		{text.Tokens{Unit: text.Words, K: 1}, joined, 11},
		{text.Tokens{Unit: text.Words, K: 2}, joined, 15},
		{text.Tokens{Unit: text.Chars, K: 3}, "I am Sam. Sam I am.", 6},
		{text.Tokens{Unit: text.Chars, K: 4}, "I am Sam. Sam I am.", 7},
	} {
		if got := len(text.NewShingler(c.tokens).AppendSet(nil, []byte(c.text))); got != c.want {
			t.Errorf("%v: %d shingles, want %d", c.tokens, got, c.want)
		}
	}
}

func TestSorterCopesWithUnevenHashes(t *testing.T) {
	hashes := make([]uint64, 5000)
	for i := range hashes {
		hashes[i] = uint64(len(hashes)-1-i) / 2
	}
	if set := new(text.Sorter).Set(hashes); len(set) != 2500 || !slices.IsSorted(set) {
		t.Errorf("got %d hashes, sorted: %v", len(set), slices.IsSorted(set))
	}
}

func TestParseTokensRefuses(t *testing.T) {
	for _, spec := range []string{"", "words", "words:0", "words:65", "chars:x", "items:2", "lines:3"} {
		if _, err := text.ParseTokens(spec); err == nil {
			t.Errorf("ParseTokens(%q) succeeded", spec)
		}
	}
}

func ExampleShingler() {
	shingler := text.NewShingler(text.Tokens{Unit: text.Words, K: 2})
	a := shingler.AppendSet(nil, []byte("Green eggs, and HAM!"))
	b := shingler.AppendSet(nil, []byte("green eggs and ham"))
	fmt.Println(len(a), slices.Equal(a, b))
	// Output: 3 true
}

func BenchmarkShingler(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var prose []byte
	for len(prose) < 1<<20 {
		for range 1 + random.IntN(10) {
			prose = append(prose, byte('a'+random.IntN(26)))
		}
		prose = append(prose, ' ')
	}
	shingler := text.NewShingler(text.Tokens{Unit: text.Words, K: 5})
	for name, shingle := range map[string]func([]uint64, []byte) []uint64{"Append": shingler.Append, "AppendSet": shingler.AppendSet} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(prose)))
			var hashes []uint64
			for b.Loop() {
				for document := range slices.Chunk(prose, 8<<10) {
					hashes = shingle(hashes[:0], document)
				}
			}
		})
	}
}

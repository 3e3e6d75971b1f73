//go:build !purego

package text

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestKernelsAgreeWithTheirPortableTwins(t *testing.T) {
	if !vectorised {
		t.Skip("this processor lacks the instructions")
	}
	defer func() { vectorised = true }()
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{" ", "a", "Z", "09", "word ", "@[`{/:\x10", "sixteenletterword", strings.Repeat(" ", 50), "é", "中", "e\u0301", "\xff"}
	for range 3000 {
		var text []byte
		choices := pieces[:1+random.IntN(len(pieces))]
		for range random.IntN(1 << random.IntN(13)) {
			text = append(text, choices[random.IntN(len(choices))]...)
		}
		tokens := Tokens{Items + Unit(random.IntN(3)), 1 + random.IntN(18)}
		vectorised = false
		want := NewShingler(tokens).Append(nil, text)
		if vectorised = true; !slices.Equal(NewShingler(tokens).Append(nil, text), want) {
			t.Fatalf("%v of %+q differ", tokens, text)
		}
	}
}

//go:build !purego

package jsonscan

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTheKernelAgreesWithThePortableLoop(t *testing.T) {
	if !vectorised {
		t.Skip("this processor lacks the instructions")
	}
	defer func() { vectorised = true }()
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`\\`, "n", `\n`, "é", `\"`, strings.Repeat("plain ", 5), `\t\/`, `\u00e9`, `\ud83d\ude00`, `\x`, "\\\xee"}
	for range 20000 {
		quoted, choices := []byte(`"`), pieces[:1+random.IntN(len(pieces))]
		for range random.IntN(1 << random.IntN(9)) {
			quoted = append(quoted, choices[random.IntN(len(choices))]...)
		}
		quoted = append(quoted, '"')
		vectorised = false
		want, wantErr := Unquote(quoted, new([]byte))
		vectorised = true
		if got, err := Unquote(quoted, new([]byte)); !bytes.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("%s gives %q, %v; want %q, %v", quoted, got, err, want, wantErr)
		}
	}
}

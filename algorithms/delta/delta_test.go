package delta

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(seed byte, n int) []byte {
	content := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content) // it never fails
	return content
}

func TestChunksCoverTheFileAndSurviveAnInsertion(t *testing.T) {
	for _, content := range [][]byte{nil, {1}, make([]byte, 5000), noise(1, 5000)} {
		if got := bytes.Join(slices.Collect(chunks(content)), nil); !bytes.Equal(got, content) {
			t.Errorf("the chunks of %d bytes add up to %d others", len(content), len(got))
		}
	}
	content, before := noise(1, 50_000), map[string]bool{}
	for chunk := range chunks(content) {
		before[string(chunk)] = true
	}
	changed := 0
	for chunk := range chunks(slices.Insert(content, 100, 'x')) {
		if !before[string(chunk)] {
			changed += len(chunk)
		}
	}
	if changed == 0 || changed > 500 {
		t.Errorf("one more byte changed %d bytes of chunks", changed)
	}
}

func TestReferencesComplementEachOther(t *testing.T) {
	large, small := noise(1, 30_000), noise(2, 10_000)
	var library Library
	for _, content := range [][]byte{noise(3, 40_000), nil, small, large, large} {
		library.Add(NewSketch(content))
	}
	both := NewSketch(slices.Concat(small, large))
	for n, want := range [][]int{nil, {3}, {3, 2}, {3, 2}} {
		if got := library.References(both, n); !slices.Equal(got, want) {
			t.Errorf("the best %d are %v, want %v", n, got, want)
		}
	}
	for _, unrelated := range [][]byte{nil, noise(4, 1000)} {
		if got := library.References(NewSketch(unrelated), 3); len(got) > 0 {
			t.Errorf("%d unrelated bytes have references %v", len(unrelated), got)
		}
	}
}

package hamming

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"example.com/simjoin/algorithms/join"
)

func value(number uint64) []byte {
	values := join.Values{Width: 8, Data: make([]byte, 8)}
	values.Words()[0] = number
	return values.Data
}

func distinctKeys(keyer join.Keyer, number uint64) []uint64 {
	return slices.Compact(slices.Sorted(slices.Values(keyer.Keys(nil, value(number)))))
}

func TestBallSizes(t *testing.T) {
	for _, c := range [][3]int{{20, 2, 211}, {20, 4, 6196}, {20, 8, 263950}, {23, 3, 2048}, {3, 9, 8}} {
		if got := ball(c[0], c[1]); got != float64(c[2]) {
			t.Errorf("ball(%d, %d) = %v, want %d", c[0], c[1], got, c[2])
		}
		if got := len(flips(nil, 0, singleBits(c[0]), c[1])); got != c[2] {
			t.Errorf("%d flips of %d bits give %d strings, want %d", c[1], c[0], got, c[2])
		}
	}
}

func TestBall2OwnerOfThePapersExample(t *testing.T) {
	const s, u, midpoint = 0b101101001100, 0b101001101001, 0b101001101100
	keyer := ball2{Metric{12, 6}}.NewKeyer()
	want := keyer.(ball2Keyer).key(value(midpoint))
	for _, pair := range [][2]uint64{{s, u}, {u, s}} {
		if score, owner, ok := keyer.Compare(value(pair[0]), value(pair[1])); !ok || score != 4 || owner != want {
			t.Errorf("Compare(%b, %b) = %d, %x, %v; want 4, %x, true", pair[0], pair[1], score, owner, ok, want)
		}
	}
}

func TestHammingCodes(t *testing.T) {
	for checkBits, want := range map[int]int{2: 2, 3: 16, 4: 2048} {
		c := hammingCode(checkBits)
		keyer, codewords := anchors{Metric{c.Length, 1}, []code{c}}.NewKeyer(), 0
		for word := range uint64(1) << c.Length {
			wantKeys := (c.Length + 1) / 2
			if c.decoder(0).syndrome(word) == 0 {
				codewords, wantKeys = codewords+1, 1
			}
			if got := len(distinctKeys(keyer, word)); got != wantKeys {
				t.Fatalf("%v: %b has %d keys, want %d", c, word, got, wantKeys)
			}
		}
		if codewords != want {
			t.Errorf("%v has %d words, want %d", c, codewords, want)
		}
	}
}

func TestGolayWeights(t *testing.T) {
	var got [24]int
	decoder := golay.decoder(0)
	// A codeword is its twelve high bits followed by their syndrome.
	for message := range uint64(1 << 12) {
		word := message<<11 | decoder.syndrome(message<<11)
		if decoder.nearest(word^0b1000000100000000000001) != word {
			t.Fatalf("three errors in %b are not corrected", word)
		}
		got[bits.OnesCount64(word)]++
	}
	if want := [24]int{0: 1, 7: 253, 8: 506, 11: 1288, 12: 1288, 15: 506, 16: 253, 23: 1}; got != want {
		t.Errorf("got weights %v, want %v", got, want)
	}
}

func TestFanOutOfCovers(t *testing.T) {
	m := Metric{Bits: 64}
	for _, c := range []struct {
		codes []code
		want  [4]float64
	}{
		{nil, [4]float64{65, 2081, 43745, 679121}},
		{[]code{hammingCode(6)}, [4]float64{32.5, 684, 10611, 129744}},
		{[]code{hammingCode(5)}, [4]float64{32.1, 583, 7645, 79163}},
		{[]code{hammingCode(4)}, [4]float64{31.3, 514, 5876, 51932}},
		{[]code{golay, hammingCode(4), hammingCode(2)}, [4]float64{17.0, 165, 1182, 6805}},
		{[]code{repetition(9)}, [4]float64{5.5, 16.3, 35.6, 63.4}},
	} {
		for i, want := range c.want {
			if got := fanOut(m.fill(nil, c.codes...), i+1); math.Abs(got-want) > min(0.01*want, 0.5) {
				t.Errorf("%v at distance %d: got %v, want %v", c.codes, i+1, got, want)
			}
		}
	}
}

// The keys of a string must be the homes of the strings within the distance, no more and no fewer.
func TestAnchorKeysAreTheHomesOfTheBall(t *testing.T) {
	for _, blocks := range [][]code{{repetition(5), hammingCode(2), freeBit}, {freeBit, freeBit, hammingCode(3)}} {
		for d := range 4 {
			keyer, total := anchors{Metric{9, d}, blocks}.NewKeyer().(join.HomeKeyer), 0
			for word := range uint64(1 << 9) {
				var want []uint64
				for _, near := range flips(nil, word, singleBits(9), d) {
					want = append(want, keyer.Home(value(near)))
				}
				slices.Sort(want)
				got := distinctKeys(keyer, word)
				if total += len(got); !slices.Equal(got, slices.Compact(want)) {
					t.Fatalf("%v at distance %d: %b has the wrong keys", blocks, d, word)
				}
			}
			if got, want := fanOut(blocks, d), float64(total)/(1<<9); math.Abs(got-want) > 1e-9 {
				t.Errorf("%v at distance %d: forecast %v keys, counted %v", blocks, d, got, want)
			}
		}
	}
}

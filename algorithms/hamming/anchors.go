package hamming

import (
	"encoding/gob"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"example.com/simjoin/algorithms/join"
)

func init() { gob.Register(anchors{}) }

// anchors is the Anchor points algorithm (Afrati et al., IV-D). Every string has a home anchor, and is sent to the homes
// of all the strings within the distance. The home of the smaller of a pair owns it.
//
// The paper draws anchors at random, which takes 2^b steps and may leave strings uncovered. Here the string is cut into
// blocks, each decoded by a perfect code, so that the cover is certain and no anchor is stored. The Hamming code
// algorithm (IV-C) is the case of one Hamming block.
type anchors struct {
	Metric Metric
	Blocks []code
}

// planHammingCode decodes as many bits as fit one Hamming code, of at most 63.
func (m Metric) planHammingCode(in *join.Input) (join.Candidate, error) {
	if m.Distance != 1 {
		return join.Candidate{}, fmt.Errorf("it is for distance 1 only; %s extends it to others", Anchors)
	}
	var blocks []code
	if m.Bits >= 3 {
		blocks = append(blocks, hammingCode(min(bits.Len(uint(m.Bits+1))-1, 6)))
	}
	return m.planCover(m.fill(blocks), in)
}

// planAnchors tries covers from the finest to the coarsest. Coarser ones mean fewer keys and more comparisons.
func (m Metric) planAnchors(in *join.Input) (best join.Candidate, err error) {
	const maxPatterns = 2e6 // in a decoder's table
	small := []code{hammingCode(4), hammingCode(3), hammingCode(2)}
	for _, first := range []code{hammingCode(6), hammingCode(5), small[0], small[1], golay, repetition(5), repetition(9), repetition(15)} {
		if ball(first.Length, first.Radius+m.Distance) > maxPatterns {
			continue
		}
		c, unfit := m.planCover(m.fill(nil, append([]code{first}, small...)...), in)
		switch {
		case unfit != nil:
			err = unfit
		case best.Scheme == nil || c.CPUSeconds < best.CPUSeconds:
			best = c
		}
	}
	if best.Scheme == nil {
		return best, err
	}
	return best, nil
}

// fill covers the bits that blocks leave with as many as fit of each code in turn, and then with free bits.
func (m Metric) fill(blocks []code, codes ...code) []code {
	left := m.Bits
	for _, c := range blocks {
		left -= c.Length
	}
	for _, c := range append(codes, freeBit) {
		blocks = append(blocks, slices.Repeat([]code{c}, left/c.Length)...)
		left %= c.Length
	}
	return blocks
}

func (m Metric) planCover(blocks []code, in *join.Input) (join.Candidate, error) {
	keys, anchorBits := fanOut(blocks, m.Distance), 0
	var kinds []string
	for i, run := 0, 1; i < len(blocks); i, run = i+1, run+1 {
		anchorBits += blocks[i].Length - int(math.Log2(blocks[i].syndromes()))
		if i+1 == len(blocks) || blocks[i+1] != blocks[i] {
			kinds, run = append(kinds, fmt.Sprint(run, " ", blocks[i])), 0
		}
	}
	// Two strings are compared at the home of either, if the other is sent there.
	return m.planKeyed(anchors{m, blocks}, "blocks: "+strings.Join(kinds, ", "), join.Forecast{
		MapCost:     keys,
		Reducers:    occupied(space(anchorBits), keys*in.Records()),
		ReducerCost: in.Pairs() * min((2*keys-1)/space(anchorBits), 2),
	}, in)
}

// fanOut returns the mean number of anchors that a string is sent to.
func fanOut(blocks []code, distance int) float64 {
	// ways[j] counts the anchors that take j flips to come home to. Past this many flips the count is absurd anyway.
	const maxFlips = 64
	ways := make([]float64, min(distance, maxFlips)+1)
	ways[0] = 1
	var beyond []float64
	for i, c := range blocks {
		if i == 0 || c != blocks[i-1] {
			beyond = beyond[:0]
			for r := c.Radius; r < c.Length; r++ {
				beyond = append(beyond, (ball(c.Length, r+1)-ball(c.Length, r))/c.syndromes())
			}
		}
		for j := len(ways) - 1; j > 0; j-- {
			for k, codewords := range beyond[:min(j, len(beyond))] {
				ways[j] += ways[j-k-1] * codewords
			}
		}
	}
	return sum(ways)
}

func (r anchors) NewKeyer() join.Keyer {
	k := &anchorKeyer{distance: r.Metric.Distance}
	for _, c := range r.Blocks {
		k.blocks = append(k.blocks, c.decoder(min(k.distance, c.Length)))
	}
	return k
}

type anchorKeyer struct {
	distance int
	blocks   []*decoder
	detours  []detour
}

// A detour is another codeword for one block: how it changes the key, and the flips that it takes to get within its radius.
type detour struct {
	change uint64
	flips  int
	// earlier is the number of detours of the blocks before.
	earlier int
}

// blockKey is a block's part in the key of an anchor.
func blockKey(block int, codeword uint64) uint64 {
	return join.Mix(codeword ^ join.Mix(uint64(block)+1))
}

// bitsAt returns count bits of a value, from a given bit up.
func bitsAt(value []byte, from, count int) uint64 {
	word := uint64(value[from/8]) >> (from % 8)
	for at := from/8 + 1; 8*at < from+count; at++ {
		word |= uint64(value[at]) << (8*at - from)
	}
	return word & (1<<count - 1)
}

func (k *anchorKeyer) Home(value []byte) (key uint64) {
	from := 0
	for i, block := range k.blocks {
		key ^= blockKey(i, block.nearest(bitsAt(value, from, block.Length)))
		from += block.Length
	}
	return key
}

func (k *anchorKeyer) Keys(dst []uint64, value []byte) []uint64 {
	k.detours = k.detours[:0]
	from := 0
	for i, block := range k.blocks {
		word, earlier := bitsAt(value, from, block.Length), len(k.detours)
		home := blockKey(i, block.nearest(word))
		for _, pattern := range block.errors[block.syndrome(word)][1:] {
			k.detours = append(k.detours, detour{home ^ blockKey(i, word^pattern), bits.OnesCount64(pattern) - block.Radius, earlier})
		}
		from += block.Length
	}
	return wander(dst, k.Home(value), k.detours, k.distance)
}

// wander appends the key after every choice of detours, at most one for a block, that the flips allow.
func wander(dst []uint64, key uint64, detours []detour, flips int) []uint64 {
	dst = append(dst, key)
	if flips > 0 {
		for _, d := range detours {
			if d.flips <= flips {
				dst = wander(dst, key^d.change, detours[:d.earlier], flips-d.flips)
			}
		}
	}
	return dst
}

func (k *anchorKeyer) Compare(a, b []byte) (score, owner uint64, ok bool) {
	low, _, d := ordered(a, b)
	if d > k.distance {
		return 0, 0, false
	}
	return uint64(d), k.Home(low), true
}

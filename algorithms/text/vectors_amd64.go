//go:build !purego

package text

import (
	"math/bits"

	"golang.org/x/sys/cpu"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/internal/scratch"
)

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg text

var vectorised = scan.Kernel() == "avx512" && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2 && cpu.X86.HasBMI2

func spellASCII(spelt, text []byte) int {
	if !vectorised {
		return spellASCIIPortable(spelt, text)
	}
	return spellASCIIAVX512(&spelt[0], &text[0], len(text))
}

func findEdges(edges []uint32, spelt []byte, from, to int, before uint64) int {
	if !vectorised {
		return findEdgesPortable(edges, spelt, from, to, before)
	}
	return findEdgesAVX512(&edges[0], &spelt[0], from, to, before)
}

func (s *scanner) hashWords(hashes []uint64) {
	if !vectorised || len(hashes) == 0 {
		s.hashWordsPortable(hashes)
		return
	}
	s.missed = scratch.Resize(s.missed, (len(hashes)+63)/64)
	hashWordsAVX512(&hashes[0], &s.missed[0], &s.spelt[0], &s.edges[0], (len(hashes)+lanes-1)/lanes)
	s.missed[len(s.missed)-1] &= 1<<((len(hashes)-1)%64+1) - 1
	for at, missed := range s.missed {
		for ; missed != 0; missed &= missed - 1 {
			i := 64*at + bits.TrailingZeros64(missed)
			hashes[i] = hashWord(s.spelt, s.edges[2*i], s.edges[2*i+1])
		}
	}
}

func (s *Shingler) roll(units []uint64) {
	const longestSummed = 16
	if k := s.tokens.K; vectorised && k <= longestSummed {
		rollAVX512(&units[0], (len(units)-k)/lanes+1, k)
	} else {
		s.rollPortable(units)
	}
}

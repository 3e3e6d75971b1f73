//go:build !amd64 || purego

package text

func spellASCII(spelt, text []byte) int { return spellASCIIPortable(spelt, text) }

func findEdges(edges []uint32, spelt []byte, from, to int, before uint64) int {
	return findEdgesPortable(edges, spelt, from, to, before)
}

func (s *scanner) hashWords(hashes []uint64) { s.hashWordsPortable(hashes) }
func (s *Shingler) roll(units []uint64)      { s.rollPortable(units) }

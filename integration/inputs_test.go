package integration

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

type inputFile struct {
	name     string
	contents func() []byte
}

var (
	hashFile  = inputFile{"hashes.txt", func() []byte { return nearHashes(2000) }}
	nameFile  = inputFile{"names.csv", nearNames}
	textFile  = inputFile{"texts.jsonl", nearTexts}
	tableFile = inputFile{"table.csv", overlappingColumns}
)

// nearHashes returns lines of 64-bit hashes. Every tenth is within three bits of an earlier one.
func nearHashes(count int) (lines []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	hashes := make([]uint64, count)
	for i := range hashes {
		hashes[i] = random.Uint64()
		if i%10 == 9 {
			hashes[i] = hashes[random.IntN(i)]
			for range random.IntN(4) {
				hashes[i] ^= 1 << random.IntN(64)
			}
		}
		lines = fmt.Appendf(lines, "%016x\n", hashes[i])
	}
	return lines
}

// nearSequences returns random sequences of symbols. Every third is an earlier one with a symbol replaced.
func nearSequences(length int, symbol func(*rand.Rand) string) [][]string {
	random := rand.New(rand.NewPCG(3, 4))
	sequences := make([][]string, 1500)
	for i := range sequences {
		if i%3 == 2 {
			sequences[i] = slices.Clone(sequences[random.IntN(i)])
			sequences[i][random.IntN(length)] = symbol(random)
			continue
		}
		for range length + random.IntN(length) {
			sequences[i] = append(sequences[i], symbol(random))
		}
	}
	return sequences
}

func nearNames() []byte {
	table := []byte("id,name,town\n")
	for i, letters := range nearSequences(8, func(r *rand.Rand) string { return string('a' + r.Int32N(26)) }) {
		table = fmt.Appendf(table, "n%d,%s,t%d\n", i, strings.Join(letters, ""), i%4)
	}
	return table
}

func nearTexts() (lines []byte) {
	for i, words := range nearSequences(30, func(r *rand.Rand) string { return fmt.Sprint("w", r.IntN(5000)) }) {
		lines = fmt.Appendf(lines, `{"id":"d%d","text":%q}`+"\n", i, strings.Join(words, " "))
	}
	return lines
}

func overlappingColumns() []byte {
	table := []byte("a,b,c,d,e\n")
	for row := range 500 {
		table = fmt.Appendf(table, "v%d,v%d,v%d,v%d,v%d\n", row, row+50, 2*row, row/2, row%300)
	}
	return table
}

// Package delta chooses reference files for delta compression, as Manasse's note on syntactic similarity proposes.
//
// A file is cut into chunks at places that depend only on the bytes nearby, so an edit changes few of them. Its [Sketch]
// samples the chunks in proportion to their lengths, so two sketches agree about as often as their files share bytes.
// A [Library] finds the stored files that agree most with a new one. Those make a good dictionary for its compressor.
package delta

import (
	"iter"
	"slices"

	"github.com/spaolacci/murmur3"

	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/algorithms/weighted"
)

// A Sketch stands for a file of any size. That of an empty file is zero.
type Sketch [64]uint64

// NewSketch sketches the content of a file.
func NewSketch(content []byte) Sketch {
	var bag weighted.Bag
	// A compressor needs a repeated chunk only once.
	seen := map[uint64]bool{}
	var hashes []uint64
	var lengths []float64
	for chunk := range chunks(content) {
		if hash := murmur3.Sum64(chunk); !seen[hash] {
			seen[hash] = true
			hashes, lengths = append(hashes, hash), append(lengths, float64(len(chunk)))
		}
	}
	bag.Fill(hashes, lengths)
	var s Sketch
	if err := weighted.Sample(s[:], &bag, 0); err != nil {
		return Sketch{} // the bag is empty
	}
	return s
}

var gear = func() (table [256]uint64) {
	for b := range table {
		table[b] = text.Mix(uint64(b) + 1)
	}
	return table
}()

// chunks cuts where a rolling hash of the last 16 bytes is small, into pieces of about 48 bytes. They are short because
// a compressor gains from matches far shorter than a storage block.
func chunks(content []byte) iter.Seq[[]byte] {
	const window, shortest, longest, cutBits = 16, 16, 1024, 5
	return func(yield func([]byte) bool) {
		var rolling uint64
		start := 0
		for i, b := range content {
			rolling = rolling<<(64/window) + gear[b]
			length := i + 1 - start
			if length >= shortest && rolling>>(64-cutBits) == 0 || length == longest || i == len(content)-1 {
				if !yield(content[start : i+1]) {
					return
				}
				start = i + 1
			}
		}
	}
}

// A Library is an index of the sketches of stored files. The zero value is empty.
type Library struct {
	files   int
	holders map[slot][]int
}

type slot struct {
	index  int
	sample uint64
}

// Add stores a sketch and returns its number. Files are numbered from 0.
func (l *Library) Add(s Sketch) int {
	// More files with one sample would slow every search, and offer nothing that the first do not.
	const mostHolders = 1024
	if l.holders == nil {
		l.holders = map[slot][]int{}
	}
	for index, sample := range s {
		if key := (slot{index, sample}); sample != 0 && len(l.holders[key]) < mostHolders {
			l.holders[key] = append(l.holders[key], l.files)
		}
	}
	l.files++
	return l.files - 1
}

// References returns up to n stored files to compress a new one against, the most useful first. Each is the file that
// agrees in the most samples that those before it do not, so copies of one file are not chosen twice. Ties go to the
// earlier file.
func (l *Library) References(s Sketch, n int) []int {
	var open [][]int
	for index, sample := range s {
		if holders := l.holders[slot{index, sample}]; len(holders) > 0 {
			open = append(open, holders)
		}
	}
	var chosen []int
	for len(chosen) < n && len(open) > 0 {
		votes, best := map[int]int{}, open[0][0]
		for _, holders := range open {
			for _, file := range holders {
				if votes[file]++; votes[file] > votes[best] || votes[file] == votes[best] && file < best {
					best = file
				}
			}
		}
		chosen = append(chosen, best)
		open = slices.DeleteFunc(open, func(holders []int) bool { return slices.Contains(holders, best) })
	}
	return chosen
}

package editdist

import (
	"iter"
	"math/bits"
)

const (
	// maxShortLength lets the positions of a string be the bits of a word.
	maxShortLength = 64
	// maxShortEdits keeps the [aligner] quick.
	maxShortEdits = 5
)

// A deletion is a set of positions to leave out of a string, with what the reducer needs of it worked out.
type deletion struct {
	positions uint64
	// gaps says where the symbols are missing from the subsequence that remains: two bits for each gap, one for its first
	// symbol and one for any more. Wrapping round only makes the test below more lenient.
	gaps uint64
	// Another string with the same subsequence needs an edit of its own for each of its gap bits that shared lacks, and
	// matches only if those are at most spare.
	shared uint64
	spare  int8
	// at lists the positions.
	at [maxShortEdits]uint8
}

// A route is the deletions from strings of one length that bring the same positions into the window.
type route struct {
	window uint64
	// starts has, for each count, where the deletions of so many symbols begin in deletionTable.all.
	starts [maxShortEdits + 2]int32
}

func (r *route) size() int { return int(r.starts[len(r.starts)-1] - r.starts[0]) }

// A deletionTable lists the deletions for each length that is met.
type deletionTable struct {
	scheme subsequence
	all    []deletion
	routes [maxShortLength + 1][]route
}

func (t *deletionTable) routesOf(length int32) []route {
	if t.routes[length] == nil {
		t.build(int(length))
	}
	return t.routes[length]
}

func (t *deletionTable) build(length int) {
	var windows []uint64
	byWindow := map[uint64][]uint64{}
	for positions := range subsets(length, t.scheme.Metric.deletions(length)) {
		window := t.scheme.Window.positions((1<<length - 1) &^ positions)
		if byWindow[window] == nil {
			windows = append(windows, window)
		}
		byWindow[window] = append(byWindow[window], positions)
	}
	for _, window := range windows {
		r := route{window: window}
		for count := range r.starts {
			r.starts[count] = int32(len(t.all))
			for _, positions := range byWindow[window] {
				if bits.OnesCount64(positions) == count {
					t.all = append(t.all, newDeletion(&t.scheme.Metric, length, positions))
				}
			}
		}
		t.routes[length] = append(t.routes[length], r)
	}
}

func newDeletion(m *Metric, length int, positions uint64) deletion {
	d := deletion{positions: positions}
	for k := 0; positions != 0; k, positions = k+1, positions&(positions-1) {
		position := bits.TrailingZeros64(positions)
		first := uint64(1) << (2 * (position - k) % 64)
		d.gaps |= first | (d.gaps&first)<<1
		d.at[k] = uint8(position)
	}
	d.spare = int8(m.reach(length) - bits.OnesCount64(d.gaps))
	// A replacement is missing from the same gap of both strings, and a swap from neighbouring gaps.
	switch m.Measure {
	case Indel:
	case OSA:
		for turn := -3; turn <= 3; turn++ {
			d.shared |= bits.RotateLeft64(d.gaps, turn)
		}
	default:
		d.shared = d.gaps
	}
	return d
}

// subsets yields the sets of at most so many of the first n bits.
func subsets(n, most int) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var extend func(set uint64, from, spare int) bool
		extend = func(set uint64, from, spare int) bool {
			more := yield(set)
			for bit := from; more && spare > 0 && bit < n; bit++ {
				more = extend(set|1<<bit, bit+1, spare-1)
			}
			return more
		}
		extend(0, 0, most)
	}
}

// countSubsets returns the number of sets that subsets yields.
func countSubsets(n, most int) (count float64) {
	for size, sets := 0, 1.0; size <= min(most, n); size++ {
		count += sets
		sets *= float64(n-size) / float64(size+1)
	}
	return count
}

// A window is the few symbols of a subsequence that decide its cell. It slides left to fit a short one.
type window struct{ Offset, Size int }

// positions picks the window out of the positions that a subsequence keeps.
func (w window) positions(kept uint64) uint64 {
	for range min(w.Offset, bits.OnesCount64(kept)-w.Size) {
		kept &= kept - 1
	}
	after := kept
	for range w.Size {
		after &= after - 1
	}
	return kept &^ after
}

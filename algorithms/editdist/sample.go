package editdist

import (
	"cmp"
	"math"
	"slices"

	"github.com/spaolacci/murmur3"

	"example.com/simjoin/algorithms/join"
)

// A sample is a small part of the input without repeats, which are shuffled but not compared.
type sample struct {
	texts
	values join.Values
	// lengths has each length that occurs, in order, with the number of its rows.
	lengths []lengthCount
	// perRow and perPair are how many records, and how many pairs, of the input one of the sample stands for.
	perRow, perPair float64
}

type lengthCount struct{ length, rows int }

// newSample takes up to so many values from all over the input's sample, and fewer if they are long.
func newSample(in *join.Input, rows int) *sample {
	const bytesPerRow = 128
	s, n := &sample{}, in.Sample.Len()
	rows = min(rows, n, max(rows*bytesPerRow*n/max(len(in.Sample.Data), 1), 2))
	seen := make(map[uint64]bool, rows)
	s.values.Ends = make([]uint32, 0, rows)
	for k := range rows {
		value := in.Sample.At(k * n / rows)
		if hash := murmur3.Sum64(value); !seen[hash] {
			seen[hash] = true
			s.values.Append(value)
		}
	}
	s.load(&s.values, 0)
	for _, row := range s.rows {
		length := int(row.length)
		at, found := slices.BinarySearchFunc(s.lengths, length, func(c lengthCount, length int) int { return c.length - length })
		if !found {
			s.lengths = slices.Insert(s.lengths, at, lengthCount{length: length})
		}
		s.lengths[at].rows++
	}
	s.perRow = in.Records() / float64(max(len(s.rows), 1))
	s.perPair = in.Pairs() / float64(max(rows*(rows-1)/2, 1))
	return s
}

// meanBytes returns the mean size of a value.
func (s *sample) meanBytes() float64 {
	return float64(len(s.values.Data)) / float64(max(len(s.rows), 1))
}

// total estimates the sum, over the strings of the input up to some length, of a function of the length.
func (s *sample) total(maxLength int, f func(length int) float64) (sum float64) {
	for _, c := range s.lengths {
		if c.length <= maxLength {
			sum += float64(c.rows) * f(c.length)
		}
	}
	return sum * s.perRow
}

// symbols returns the code points of the sample, commonest first, and the number of bits by which one tells strings apart.
func (s *sample) symbols() (common []rune, bits float64) {
	counts, total := make([]float64, len(s.points)), 0.0
	for _, row := range s.rows {
		for i, end := row.bounds(); i < end; i++ {
			counts[s.at(i)]++
		}
		total += float64(row.length)
	}
	var codes []int
	var sameness float64
	for code, count := range counts {
		if count > 0 {
			codes = append(codes, code)
			sameness += count * count / (total * total)
		}
	}
	slices.SortStableFunc(codes, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	for _, code := range codes {
		common = append(common, s.points[code])
	}
	const unknownBits, leastBits = 4, 0.5
	if total == 0 {
		return nil, unknownBits
	}
	return common, max(-math.Log2(sameness), leastBits)
}

// sharedEnds returns the median lengths of the prefix and the suffix that two strings share.
func (s *sample) sharedEnds() (head, tail int) {
	var heads, tails []int
	for k, a := range s.rows[:len(s.rows)/2] {
		b := s.rows[k+len(s.rows)/2]
		most := int(min(a.length, b.length))
		heads = append(heads, s.common(int(a.start), int(b.start), most))
		tails = append(tails, s.commonBefore(int(a.start+a.length), int(b.start+b.length), most))
	}
	return median(heads), median(tails)
}

func median(numbers []int) int {
	if len(numbers) == 0 {
		return 0
	}
	slices.Sort(numbers)
	return numbers[len(numbers)/2]
}

// crowding returns the chance that two strings up to some length have the same symbols in a window.
func (s *sample) crowding(w window, maxLength int) float64 {
	const slotBits = 14
	var slots [1 << slotBits]uint16
	var same, rows float64
	for _, row := range s.rows {
		if length := int(row.length); length <= maxLength {
			size := min(w.Size, length)
			slot := &slots[s.hash(0, int(row.start)+min(w.Offset, length-size), size)>>(64-slotBits)]
			same += float64(*slot)
			*slot++
			rows++
		}
	}
	return min((same+1)/max(rows*(rows-1)/2, 1), 1)
}

// routes maps the sample, and returns all that is sent as one group.
func (s *sample) routes(worker join.Worker) *join.Group {
	var routes join.Routes
	worker.Map(&s.values, &routes)
	return &join.Group{Values: routes.Payloads, Left: len(routes.Hops), Self: true}
}

// work runs a scheme of one cell on the sample.
func (s *sample) work(worker join.Worker) join.Work {
	var matches join.Matches
	_ = matches.Reduce(worker, 0, s.routes(worker), func([]join.Match) error { return nil }) // only a sink can fail
	return matches.Work
}

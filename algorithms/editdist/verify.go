package editdist

import (
	"math/bits"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
)

// A verifier decides which of the pairs put to it match.
type verifier struct {
	ruler
	metric Metric
	spares []int
}

func newVerifier(m Metric) verifier { return verifier{ruler: ruler{measure: m.Measure}, metric: m} }

// Decide reports the rows that match a row which is no shorter. It overwrites the list.
func (v *verifier) Decide(row int, shorter []int, out *join.Matches) {
	long := v.rows[row]
	v.out = out
	if len(shorter) > 1 && v.shift == 0 && v.metric.limit(int(long.length), int(long.length)) <= maxScreenedEdits {
		shorter = v.screen(long, shorter)
	}
	for _, other := range shorter {
		if score, ok := v.score(other, row); ok {
			out.Add(other, row, score)
		}
	}
}

// score measures two rows, of which the second is not the shorter.
func (v *verifier) score(i, j int) (score uint64, ok bool) {
	short, long := int(v.rows[i].length), int(v.rows[j].length)
	limit := v.metric.limit(short, long)
	distance := v.distance(v.rows[i], v.rows[j], limit)
	if distance > limit {
		return 0, false
	}
	return v.metric.Score(distance, short, long), true
}

const (
	// abreast is the number of strings that are screened at once, which keeps the processor's adders busy.
	abreast = 4
	// Beyond maxScreenedEdits, a stripe can be found almost anywhere in the columns that it may reach.
	maxScreenedEdits = 256
)

// screen drops most rows that do not match, in a fifth of the time that measuring them would take. Each symbol that the
// long string has outside a common subsequence costs an edit, and each of its stripes must find its share of that
// subsequence in the columns within reach.
func (v *verifier) screen(long span, rows []int) []int {
	length := int(long.length)
	limit, excess := v.metric.limit(length, length), 0
	v.spares = scratch.Resize(v.spares, len(rows))
	for k, row := range rows {
		short := int(v.rows[row].length)
		if v.spares[k], excess = limit, max(excess, length-short); v.measure == Indel {
			v.spares[k] = (v.metric.limit(short, length) + length - short) / 2
		}
	}
	for top := 0; top < length && len(rows) > 1; top += stripeRows {
		height := min(stripeRows, length-top)
		v.setStripe(span{long.start + int32(top), int32(height)})
		from := max(top-(limit+excess)/2-1, 0)
		columns, kept := min(top+height+limit/2+1, length)-from, 0
		for first := 0; first < len(rows); first += abreast {
			// Whatever lies past the end of a string can only lengthen the subsequence.
			var texts [abreast][]byte
			for k := range texts {
				start := int(v.rows[rows[min(first+k, len(rows)-1)]].start) + from
				texts[k] = v.data[min(start, len(v.data)-columns):][:columns]
			}
			common := commonSymbols((*[256]uint64)(v.matches), &texts)
			for k := first; k < min(first+abreast, len(rows)); k++ {
				spare := v.spares[k] - height + common[k-first]
				if rows[kept], v.spares[kept] = rows[k], spare; spare >= 0 {
					kept++
				}
			}
		}
		rows = rows[:kept]
	}
	return rows
}

// commonSymbols returns the length of the longest common subsequence of a stripe and each text. All are equally long.
func commonSymbols(matches *[256]uint64, texts *[abreast][]byte) [abreast]int {
	step := func(rises uint64, symbol byte) uint64 {
		matched := rises & matches[symbol]
		return (rises + matched) | (rises - matched)
	}
	n := len(texts[0])
	first, second, third, fourth := texts[0], texts[1][:n], texts[2][:n], texts[3][:n]
	a, b, c, d := ^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)
	for i := range first {
		a, b, c, d = step(a, first[i]), step(b, second[i]), step(c, third[i]), step(d, fourth[i])
	}
	return [abreast]int{bits.OnesCount64(^a), bits.OnesCount64(^b), bits.OnesCount64(^c), bits.OnesCount64(^d)}
}

// secondsToDecide assumes that a pair is given up after a few rows for each edit allowed.
func secondsToDecide(length, limit int) float64 {
	stripes := 1 + min(length-1, 3*limit)/stripeRows
	return secondsPerPair + float64(stripes*min(length, stripeRows+limit))*secondsPerColumn
}

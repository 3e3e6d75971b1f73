package hamming

import (
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"math"
	"math/bits"

	"example.com/simjoin/algorithms/join"
)

// The ball-hashing algorithms (Afrati et al., IV-A) use strings as keys. The key of a string is the XOR of a fixed
// random number for each of its set bits, so that flipping a bit takes one step whatever the width.

func init() {
	gob.Register(ball1{})
	gob.Register(ball2{})
}

// maxKeys is the most keys that a record may have. Past it, mapping a single record takes too much memory.
const maxKeys = 1 << 21

// The times of a keyed algorithm to make and sort a row, and to compare two, measured on an AMD EPYC.
const keyedRowSeconds, keyedPairSeconds = 150e-9, 12e-9

// planKeyed completes a forecast that has the map cost, reducers and reducer cost of a rule.
func (m Metric) planKeyed(rule join.Rule, detail string, f join.Forecast, in *join.Input) (join.Candidate, error) {
	if f.MapCost > maxKeys {
		return join.Candidate{}, fmt.Errorf("it is forecast to make %s keys for each record, too many to finish", approximately(f.MapCost))
	}
	f.Communication = f.MapCost * in.Records()
	f.ShuffleBytes, f.CPUSeconds = join.ShuffleCost(f.Communication, float64(m.Width()+join.KeyBytes))
	f.CPUSeconds += f.Communication*keyedRowSeconds + f.ReducerCost*keyedPairSeconds
	scheme := join.Keyed{Rule: rule, Shape: m.layout(join.CellsFor(f.ShuffleBytes))}
	return join.Candidate{Detail: detail, Forecast: f, Scheme: scheme}, nil
}

func approximately(count float64) string {
	if count > 1e100 {
		return "over 1e+100"
	}
	return fmt.Sprintf("%.2g", count)
}

// space returns the number of strings of a width, or a number past any count of rows.
func space(width int) float64 { return math.Exp2(float64(min(width, 1000))) }

// bitKeys has the random number of each bit.
func bitKeys(width int) []uint64 {
	keys := make([]uint64, width)
	for bit := range keys {
		keys[bit] = join.Mix(uint64(bit) + 1)
	}
	return keys
}

// A ballKeyer has what both ball algorithms need.
type ballKeyer struct {
	Metric
	bitKeys []uint64
}

func (k ballKeyer) key(value []byte) (key uint64) {
	for at := 0; at < len(value); at += 8 {
		for word := binary.LittleEndian.Uint64(value[at:]); word != 0; word &= word - 1 {
			key ^= k.bitKeys[8*at+bits.TrailingZeros64(word)]
		}
	}
	return key
}

// ordered returns two values with the smaller number first, and their distance.
func ordered(a, b []byte) (low, high []byte, distance int) {
	low, high = a, b
	for at := 0; at < len(a); at += 8 {
		x, y := binary.LittleEndian.Uint64(a[at:]), binary.LittleEndian.Uint64(b[at:])
		distance += bits.OnesCount64(x ^ y)
		if x < y {
			low, high = a, b
		} else if x > y {
			low, high = b, a
		}
	}
	return low, high, distance
}

func bitOf(value []byte, bit int) uint64 { return uint64(value[bit/8] >> (bit % 8) & 1) }

// ball1 sends a string to itself and to every smaller string within the distance. The smaller of a pair owns it.
type ball1 struct{ Metric Metric }

func (m Metric) planBall1(in *join.Input) (join.Candidate, error) {
	// On average half of a ball is smaller than its centre.
	size := ball(m.Bits, m.Distance)
	keys := (size + 1) / 2
	return m.planKeyed(ball1{m}, fmt.Sprintf("balls of radius %d", m.Distance), join.Forecast{
		MapCost:     keys,
		Reducers:    occupied(space(m.Bits), keys*in.Records()),
		ReducerCost: in.Pairs() * size / space(m.Bits),
	}, in)
}

func (r ball1) NewKeyer() join.Keyer { return ball1Keyer{ballKeyer{r.Metric, bitKeys(r.Metric.Bits)}} }

type ball1Keyer struct{ ballKeyer }

func (k ball1Keyer) Home(value []byte) uint64 { return k.key(value) }

func (k ball1Keyer) Keys(dst []uint64, value []byte) []uint64 {
	home := k.key(value)
	dst = append(dst, home)
	// A string is smaller if the highest bit that was flipped was set.
	for bit, change := range k.bitKeys {
		if k.Distance > 0 && bitOf(value, bit) == 1 {
			dst = flips(dst, home^change, k.bitKeys[:bit], k.Distance-1)
		}
	}
	return dst
}

func (k ball1Keyer) Compare(a, b []byte) (score, owner uint64, ok bool) {
	low, _, d := ordered(a, b)
	if d > k.Distance {
		return 0, 0, false
	}
	return uint64(d), k.key(low), true
}

// ball2 sends a string to every string within half the distance, rounded up. A pair is owned by a midpoint: the smaller
// string with the lower half of the differing bits flipped. The paper's rule for the first midpoint loses pairs.
type ball2 struct{ Metric Metric }

func (m Metric) halfDistance() int { return (m.Distance + 1) / 2 }

func (m Metric) planBall2(in *join.Input) (join.Candidate, error) {
	keys := ball(m.Bits, m.halfDistance())
	return m.planKeyed(ball2{m}, fmt.Sprintf("balls of radius %d", m.halfDistance()), join.Forecast{
		MapCost:     keys,
		Reducers:    occupied(space(m.Bits), keys*in.Records()),
		ReducerCost: in.Pairs() * keys * keys / space(m.Bits),
	}, in)
}

func (r ball2) NewKeyer() join.Keyer { return ball2Keyer{ballKeyer{r.Metric, bitKeys(r.Metric.Bits)}} }

type ball2Keyer struct{ ballKeyer }

func (k ball2Keyer) Keys(dst []uint64, value []byte) []uint64 {
	return flips(dst, k.key(value), k.bitKeys, k.halfDistance())
}

func (k ball2Keyer) Compare(a, b []byte) (score, owner uint64, ok bool) {
	low, high, d := ordered(a, b)
	if d > k.Distance {
		return 0, 0, false
	}
	owner = k.key(low)
	for bit, left := 0, d/2; left > 0; bit++ {
		if bitOf(low, bit) != bitOf(high, bit) {
			owner ^= k.bitKeys[bit]
			left--
		}
	}
	return uint64(d), owner, true
}

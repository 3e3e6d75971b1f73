// Package hammingtest has the inputs on which every Hamming algorithm is held to a brute-force oracle.
package hammingtest

import (
	"fmt"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"

	"example.com/simjoin/algorithms/hamming"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/join/jointest"
)

// Cases returns small inputs, the same on every call. The balls and anchors do not apply to those whose keys would be
// too many.
func Cases() []jointest.Case {
	random := rand.New(rand.NewPCG(1, 2))
	var cases []jointest.Case
	add := func(name string, width, distance int, left, right []*big.Int) {
		cases = append(cases, NewCase(name, hamming.Metric{Bits: width, Distance: distance}, left, right))
	}
	for _, m := range [][2]int{{1, 0}, {1, 1}, {3, 9}, {6, 2}, {6, 3}, {6, 6}, {7, 1}, {7, 4}} {
		add("every string", m[0], m[1], Every(m[0]), nil)
	}
	add("every string twice", 5, 0, append(Every(5), Every(5)...), nil)
	add("every string against itself", 5, 2, Every(5), Every(5))
	add("nothing", 64, 3, nil, nil)
	add("against nothing", 64, 1, Every(3), []*big.Int{})
	add("equal values", 64, 1, slices.Repeat([]*big.Int{big.NewInt(77)}, 70), nil)
	for _, m := range [][2]int{{23, 2}, {63, 1}, {64, 0}, {64, 3}, {64, 10}, {65, 2}, {256, 31}, {4096, 1}, {4096, 300}} {
		width, distance := m[0], m[1]
		values := Clusters(random, 150, width, distance, Uniform)
		add("clusters", width, distance, values, nil)
		if width == 64 || width == 256 {
			add("clusters in two collections", width, distance, values[:40], values[40:])
		}
	}
	add("skewed bits", 64, 4, Clusters(random, 300, 64, 4, func(bit int) float64 { return float64(bit) / 400 }), nil)
	add("sparse", 1024, 12, Clusters(random, 150, 1024, 12, func(int) float64 { return 0.01 }), nil)
	add("constant bits", 64, 2, Clusters(random, 300, 64, 2, func(bit int) float64 { return float64(min(bit/16, 2)) / 2 }), nil)
	return cases
}

// NewCase makes a case of numbers. It is a self-join if right is nil.
func NewCase(name string, m hamming.Metric, left, right []*big.Int) jointest.Case {
	all := slices.Concat(left, right)
	return jointest.Case{
		Name:   fmt.Sprintf("%s, %d bits, distance %d", name, m.Bits, m.Distance),
		Metric: m,
		Left:   encode(m, left),
		Right:  encode(m, right),
		Across: right != nil,
		Oracle: func(i, j int) (uint64, bool) {
			distance := 0
			for _, word := range new(big.Int).Xor(all[i], all[j]).Bits() {
				distance += bits.OnesCount(uint(word))
			}
			return uint64(distance), distance <= m.Distance
		},
	}
}

func encode(m hamming.Metric, numbers []*big.Int) join.Values {
	values := join.Values{Width: m.Width()}
	for _, number := range numbers {
		value := number.FillBytes(make([]byte, m.Width()))
		slices.Reverse(value)
		values.Append(value)
	}
	return values
}

// Every returns all the strings of a small width.
func Every(width int) []*big.Int {
	all := make([]*big.Int, 1<<width)
	for i := range all {
		all[i] = big.NewInt(int64(i))
	}
	return all
}

// Uniform gives every bit an even chance, for [Clusters].
func Uniform(int) float64 { return 0.5 }

// Clusters draws n strings in which each bit is set with the given chance. About half are then replaced by copies of
// earlier ones with a few bits flipped, so that many pairs lie just within the distance and just beyond it.
func Clusters(random *rand.Rand, n, width, distance int, chance func(bit int) float64) []*big.Int {
	values := make([]*big.Int, n)
	for i := range values {
		v := new(big.Int)
		if i > 0 && random.IntN(2) == 0 {
			v.Set(values[random.IntN(i)])
			flips := []int{distance, distance + 1, random.IntN(distance + 1)}[random.IntN(3)]
			for _, bit := range random.Perm(width)[:min(flips, width)] {
				v.SetBit(v, bit, v.Bit(bit)^1)
			}
		} else {
			for bit := range width {
				if random.Float64() < chance(bit) {
					v.SetBit(v, bit, 1)
				}
			}
		}
		values[i] = v
	}
	return values
}

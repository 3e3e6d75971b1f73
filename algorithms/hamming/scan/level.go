package scan

import "os"

// A level is an instruction set with a kernel of its own.
type level int

const (
	portable level = iota
	avx2
	avx512
)

// levels gives each kernel's time for one pair: a part for the pair and a part for each plane, measured by
// BenchmarkNear on an AMD EPYC.
var levels = [...]struct {
	name              string
	perPair, perPlane float64
}{
	portable: {"portable", 0, 280e-12},
	avx2:     {"avx2", 3e-12, 55e-12},
	avx512:   {"avx512", 2e-12, 15e-12},
}

// active is the best level that the processor has, unless the variable SIMJOIN_SIMD names a lower one.
var active = func() level {
	for l := range bestLevel() {
		if os.Getenv("SIMJOIN_SIMD") == levels[l].name {
			return l
		}
	}
	return bestLevel()
}()

// Kernel names the code in use: avx512, avx2 or portable.
func Kernel() string { return levels[active].name }

// SecondsPerPair returns the time that [Table.Near] takes for a pair of sketches.
func SecondsPerPair(planes int) float64 {
	if active == portable {
		planes += planes % 2 // it takes them two at a time
	}
	return levels[active].perPair + levels[active].perPlane*float64(planes)
}

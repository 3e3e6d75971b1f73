//go:build !purego

package dedup

import "example.com/simjoin/algorithms/hamming/scan"

//go:generate go run -C gen . -out ../near_amd64.s -stubs ../near_amd64.go -pkg dedup

var vectorised = scan.Kernel() == "avx512"

func (p *parity) firstNear(parities []parity, list []int32, most int) int {
	if !vectorised {
		return p.firstNearPortable(parities, list, most)
	}
	return firstNearAVX512((*[8]uint64)(p), (*[8]uint64)(&parities[0]), list, most)
}

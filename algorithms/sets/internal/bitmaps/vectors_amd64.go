//go:build !purego

package bitmaps

import (
	"golang.org/x/sys/cpu"

	"example.com/simjoin/algorithms/hamming/scan"
)

//go:generate go run -C gen . -out ../near_amd64.s -stubs ../near_amd64.go -pkg bitmaps

var vectorised = scan.Kernel() == "avx512" && cpu.X86.HasAVX512DQ

// markVectors marks the leading bitmaps that fill whole vectors, but never the last, and counts them. The caller is thus
// always the one to finish the last mask.
func markVectors(masks, bitmaps []uint64, query uint64, limit int) int {
	const lanes = 8
	vectors := (len(bitmaps) - 1) / lanes
	if !vectorised || vectors == 0 {
		return 0
	}
	nearAVX512(&masks[0], &bitmaps[0], vectors, query, limit)
	return vectors * lanes
}

//go:build !purego

package jsonscan

import (
	"golang.org/x/sys/cpu"

	"example.com/simjoin/algorithms/hamming/scan"
)

//go:generate go run -C gen . -out ../unescape_amd64.s -stubs ../unescape_amd64.go -pkg jsonscan

var vectorised = scan.Kernel() == "avx512" && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2 && cpu.X86.HasBMI2

// unescapeVectors decodes src up to its first \u or bad escape. Dst must be as long as src.
func unescapeVectors(dst, src []byte) (read, written int) {
	return unescapeAVX512(dst, src, &escaped)
}

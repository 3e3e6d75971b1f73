//go:build (amd64 || arm64) && !purego

package prefetch

import "unsafe"

// lines hints at each cache line of so many bytes. It never faults.
//
//go:noescape
func lines(from unsafe.Pointer, bytes uintptr)

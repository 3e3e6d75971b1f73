//go:build (amd64 || arm64) && !purego

package paged

import "unsafe"

// prefetch starts to load each cache line of so many bytes. Unlike a load it holds up no later instruction, and it never faults.
//
//go:noescape
func prefetch(from unsafe.Pointer, bytes uintptr)

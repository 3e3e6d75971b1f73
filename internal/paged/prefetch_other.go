//go:build !(amd64 || arm64) || purego

package paged

import "unsafe"

func prefetch(unsafe.Pointer, uintptr) {}

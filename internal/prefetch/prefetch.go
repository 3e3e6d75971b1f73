// Package prefetch lets the cache misses of a loop overlap.
package prefetch

import "unsafe"

// Slice starts to bring the items into the cache. Unlike a load, it holds up no later instruction.
func Slice[T any](items []T) {
	lines(unsafe.Pointer(unsafe.SliceData(items)), uintptr(len(items))*unsafe.Sizeof(items[0]))
}

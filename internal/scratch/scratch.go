// Package scratch reuses slices from one block of work to the next.
package scratch

import "slices"

// Resize returns a slice of n elements of any values, in the memory of s if that is large enough.
func Resize[T any](s []T, n int) []T { return Extend(s[:0], n) }

// Extend adds n elements of any values to s.
func Extend[T any](s []T, n int) []T { return slices.Grow(s, n)[:len(s)+n] }

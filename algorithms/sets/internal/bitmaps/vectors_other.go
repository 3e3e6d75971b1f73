//go:build !amd64 || purego

package bitmaps

func markVectors(_, _ []uint64, _ uint64, _ int) int { return 0 }

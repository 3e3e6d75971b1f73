//go:build !amd64 || purego

package jsonscan

const vectorised = false

func unescapeVectors(_, _ []byte) (read, written int) { return 0, 0 }

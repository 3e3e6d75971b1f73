//go:build !linux

package blocks

// PreferHugePages does nothing on this system.
func PreferHugePages([]byte) {}

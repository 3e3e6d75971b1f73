package blocks

import "golang.org/x/sys/unix"

// PreferHugePages advises the kernel to back a large, untouched allocation with huge pages.
func PreferHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // a refusal costs only speed
}

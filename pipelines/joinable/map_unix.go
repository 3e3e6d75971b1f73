//go:build unix

package joinable

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"example.com/simjoin/pipelines/storage"
)

const canMap = true

type mapping []byte

func (m mapping) Close() error { return unix.Munmap(m) }

func mapFile(file storage.File) ([]byte, io.Closer, error) {
	opened, err := os.Open(file.Path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = opened.Close() }() // it was only read, and the mapping outlives it
	data, err := unix.Mmap(int(opened.Fd()), 0, int(file.Size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, nil, fmt.Errorf("mapping %s into memory: %w", file.Path, err)
	}
	return data, mapping(data), nil
}

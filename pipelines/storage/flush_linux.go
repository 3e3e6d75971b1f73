package storage

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

func flushDisk(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return cmp.Or(unix.Syncfs(int(folder.Fd())), folder.Close())
}

//go:build !linux

package storage

import "errors"

func flushDisk(string) error { return errors.ErrUnsupported }

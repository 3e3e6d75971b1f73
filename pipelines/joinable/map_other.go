//go:build !unix

package joinable

import (
	"errors"
	"io"

	"example.com/simjoin/pipelines/storage"
)

const canMap = false

func mapFile(storage.File) ([]byte, io.Closer, error) { return nil, nil, errors.ErrUnsupported }

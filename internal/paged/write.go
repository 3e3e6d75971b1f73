package paged

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"maps"
	"slices"
)

// Write writes the arrays in order of name, and then the checksums.
func Write(w io.Writer, fields Fields) (Layout, error) {
	if !littleEndian {
		return Layout{}, errByteOrder
	}
	layout := Layout{Arrays: map[string]Span{}}
	var sums summer
	out := io.MultiWriter(w, &sums)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		data := fields[name].bytes()
		layout.Arrays[name] = Span{sums.written, len(data)}
		for _, part := range [][]byte{data, make([]byte, -len(data)&7)} {
			if _, err := out.Write(part); err != nil {
				return Layout{}, err
			}
		}
	}
	layout.Paged, layout.Digest = sums.written, digest(sums.checksums)
	_, err := w.Write(sums.checksums)
	return layout, err
}

// A summer keeps the checksum of each page that is written to it.
type summer struct {
	checksums []byte
	written   int
}

func (s *summer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if s.written%pageBytes == 0 {
			s.checksums = append(s.checksums, 0, 0, 0, 0)
		}
		last, n := s.checksums[len(s.checksums)-4:], min(len(rest), pageBytes-s.written%pageBytes)
		binary.LittleEndian.PutUint32(last, crc32.Update(binary.LittleEndian.Uint32(last), castagnoli, rest[:n]))
		rest, s.written = rest[n:], s.written+n
	}
	return len(data), nil
}

// Package manifest encodes the one replaceable file of a store, which lists the others.
//
// Its first line has the format's name, its version and, in hex, the CRC-32 of the rest. The rest is JSON.
package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"

	"example.com/simjoin/internal/paged"
)

// A Format is a kind of manifest, at the version that this program writes. It reads every version up to that.
type Format struct {
	Name    string
	Version int
}

func (f Format) header() string { return f.Name + " %d %x\n" }

// Encode returns the text of a manifest.
func (f Format) Encode(value any) ([]byte, error) {
	body, err := json.Marshal(value)
	body = append(body, '\n')
	return append(fmt.Appendf(nil, f.header(), f.Version, crc32.ChecksumIEEE(body)), body...), err
}

// Decode checks the text of the manifest at path, and fills in value. Damage is marked with [paged.ErrDamaged].
func (f Format) Decode(path string, text []byte, value any) error {
	var version int
	var checksum uint32
	_, err := fmt.Fscanf(bytes.NewReader(text), f.header(), &version, &checksum)
	_, body, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case version > f.Version:
		return fmt.Errorf("%s is in format %d, and this program reads up to %d: use a newer one", path, version, f.Version)
	case err != nil || version < 1 || crc32.ChecksumIEEE(body) != checksum:
		return fmt.Errorf("%s %w: it fails its checksum", path, paged.ErrDamaged)
	}
	if err := json.Unmarshal(body, value); err != nil {
		return fmt.Errorf("%s %w: %w", path, paged.ErrDamaged, err)
	}
	return nil
}

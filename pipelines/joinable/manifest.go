package joinable

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"regexp"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/transforms/joinable"
)

// The manifest is the one file of an index that is ever replaced. Its first line has the format's name and version, and
// the CRC-32 of the JSON that follows. docs/index-format.md describes the rest.
const (
	manifestName  = "manifest"
	formatName    = "simjoin-joinable"
	headerFormat  = formatName + " %d %x\n"
	formatVersion = 1
)

// A segment's file is named for its digest.
const segmentExtension = ".segment"

var segmentName = regexp.MustCompile(`^[0-9a-f]{24}\.segment$`)

type manifest struct {
	// Root is the folder that the names of tables are relative to.
	Root          string             `json:"root"`
	Dialect       Dialect            `json:"dialect"`
	SegmentValues int                `json:"segment_values"`
	Partitions    int                `json:"lsh_partitions"`
	Segments      []joinable.Segment `json:"segments"`
}

func (m *manifest) write(ctx context.Context, folder string) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	body = append(body, '\n')
	return storage.Write(ctx, storage.Join(folder, manifestName), func(w io.Writer) error {
		_, err := fmt.Fprintf(w, headerFormat+"%s", formatVersion, crc32.ChecksumIEEE(body), body)
		return err
	})
}

// errNoIndex marks a folder without a manifest.
var errNoIndex = errors.New("there is no index")

func readManifest(ctx context.Context, folder string) (text []byte, err error) {
	if text, err = storage.ReadFile(ctx, storage.Join(folder, manifestName)); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w in %s: make one with joinable index", errNoIndex, folder)
	}
	return text, err
}

func parseManifest(folder string, text []byte) (m manifest, err error) {
	var version int
	var checksum uint32
	_, err = fmt.Sscanf(string(text), headerFormat, &version, &checksum)
	_, body, _ := bytes.Cut(text, []byte("\n"))
	switch path := storage.Join(folder, manifestName); {
	case version > formatVersion:
		return m, fmt.Errorf("%s is in format %d, and this program reads up to %d: use a newer one", path, version, formatVersion)
	case err != nil || version < 1 || crc32.ChecksumIEEE(body) != checksum:
		return m, fmt.Errorf("%s %w: it fails its checksum", path, lake.ErrDamaged)
	}
	return m, json.Unmarshal(body, &m)
}

// advise adds the remedy to an error about the index.
func advise(err error) error {
	switch {
	case errors.Is(err, lake.ErrDamaged):
		return fmt.Errorf("%w; run joinable index --rebuild", err)
	case errors.Is(err, lake.ErrNoEnsemble):
		return fmt.Errorf("%w: run joinable index --lshensemble", err)
	}
	return err
}

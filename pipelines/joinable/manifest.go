package joinable

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"syscall"

	"example.com/simjoin/algorithms/lake"
	manifests "example.com/simjoin/pipelines/manifest"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/transforms/joinable"
)

// The manifest is the one file of an index that is ever replaced. docs/index-format.md describes it.
const manifestName = "manifest"

var format = manifests.Format{Name: "simjoin-joinable", Version: 1}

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

// errNoIndex marks a folder without a manifest.
var errNoIndex = errors.New("there is no index")

// A revision tells one writing of the manifest from another. The text alone does not: a rebuild repeats it, with new files.
type revision struct {
	text string
	file storage.File
}

func readManifest(ctx context.Context, folder string) (r revision, err error) {
	var text []byte
	if r.file, err = storage.Stat(ctx, storage.Join(folder, manifestName)); err == nil {
		text, err = storage.ReadFile(ctx, r.file.Path)
	}
	switch r.text = string(text); {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%w in %s: make one with joinable index", errNoIndex, folder)
	case errors.Is(err, syscall.ENOTDIR):
		err = fmt.Errorf("--index names a folder, and %s is a file", folder)
	}
	return r, err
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

package dedup

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/kept"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/staging"
	transform "example.com/simjoin/transforms/dedup"
)

// A census is what the driver knows of every record once they have been counted. Records are indexed from 0, through
// the input and then the references.
type census struct {
	*job.Numbering
	splitCounts map[int]int64
	starts      []int64
	fates       []kept.Fate
	// inputs is the index of the first reference.
	inputs int64
}

func newCensus(in *job.Input, splitCounts map[int]int64) (*census, error) {
	c := &census{Numbering: in.Number(splitCounts), splitCounts: splitCounts, starts: []int64{0}}
	for i, split := range in.Splits {
		c.starts = append(c.starts, c.starts[i]+splitCounts[i])
		if split.Collection == 0 {
			c.inputs = c.starts[i+1]
		}
	}
	total := c.starts[len(in.Splits)]
	if total >= math.MaxUint32 {
		return nil, fmt.Errorf("the input has %d records, and the limit is %d", total, uint32(math.MaxUint32-1))
	}
	c.fates = make([]kept.Fate, total)
	return c, nil
}

func (c *census) index(place uint64) uint32 {
	split, ordinal := c.Unplace(place)
	return uint32(c.starts[split] + ordinal)
}

// components is the outcome of the first pass.
type components struct {
	// cells is the contents of [routing.Components].
	cells []byte
	// nominated and textBytes count the documents of all components.
	count, nominated, textBytes int64
	largest                     component
	// candidates pair the first record of a component with a document of an earlier run, and earlier counts them.
	candidates []join.Pair
	earlier    int64
}

type component struct{ documents, textBytes int64 }

const componentCell = 4

// findComponents merges the workers' links, and reads their ledgers.
func (c *census) findComponents(ctx context.Context, report job.Report, plan *transform.Plan) (*components, error) {
	var sets join.UnionFind
	var links []join.Pair
	sets.Reset(len(c.fates))
	err := staging.Read(ctx, report, stagedLinks, func(block []byte) error {
		links = plan.LinkFormat().Append(links[:0], block)
		for _, link := range links {
			sets.Union(c.index(link.Left), c.index(link.Right))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	candidates, err := c.linkCandidates(ctx, report, sets)
	if err != nil {
		return nil, err
	}
	// The first record of each component has a slot in sizes, and other records have slot 0.
	slots, sizes := make([]uint32, len(c.fates)), make([]component, 1)
	nominate := func(first uint32) {
		// A component of references alone can remove nothing.
		if int64(first) < c.inputs && slots[first] == 0 {
			slots[first], sizes = uint32(len(sizes)), append(sizes, component{})
		}
	}
	for i := range sets {
		if first := sets.Root(uint32(i)); first != uint32(i) {
			nominate(first)
		}
	}
	for _, candidate := range candidates {
		nominate(uint32(candidate.Left))
	}
	found := &components{cells: make([]byte, componentCell*len(c.fates)), count: int64(len(sizes) - 1), candidates: candidates, earlier: int64(len(candidates))}
	return found, staging.Read(ctx, report, stagedLedgers, func(block []byte) error {
		for place, size := range ledgerEntries(block) {
			i := c.index(place)
			if c.fates[i] = kept.Kept; size == unreadable {
				c.fates[i] = kept.Rejected
			} else if first := sets.Root(i); slots[first] != 0 {
				binary.LittleEndian.PutUint32(found.cells[componentCell*int(i):], first+1)
				found.add(&sizes[slots[first]], size)
			}
		}
		return nil
	})
}

func (all *components) add(to *component, textBytes int64) {
	all.nominated, all.textBytes = all.nominated+1, all.textBytes+textBytes
	to.documents, to.textBytes = to.documents+1, to.textBytes+textBytes
	if to.textBytes > all.largest.textBytes || to.textBytes == all.largest.textBytes && to.documents > all.largest.documents {
		all.largest = *to
	}
}

// noteRemovals reads the ledgers of the second pass.
func (c *census) noteRemovals(ctx context.Context, report job.Report) error {
	return staging.Read(ctx, report, stagedLedgers, func(block []byte) error {
		for place := range ledgerEntries(block) {
			c.fates[c.index(place)] = kept.Removed
		}
		return nil
	})
}

// Counts says what became of some records. Kept, Removed and Rejected add up to Read.
type Counts struct {
	Read     int64 `json:"read"`
	Kept     int64 `json:"kept"`
	Removed  int64 `json:"removed"`
	Rejected int64 `json:"rejected"`
}

func (c *Counts) add(other Counts) {
	*c = Counts{c.Read + other.Read, c.Kept + other.Kept, c.Removed + other.Removed, c.Rejected + other.Rejected}
}

// countFiles returns the counts of each file of a collection.
func (c *census) countFiles(collection int) []Counts {
	source := c.Sources[collection]
	files := make([]Counts, len(source.Files))
	for i, split := range c.Splits {
		if split.Collection != collection {
			continue
		}
		var n [kept.Rejected + 1]int64
		for _, f := range c.fates[c.starts[i]:c.starts[i+1]] {
			n[f]++
		}
		files[source.Splits[split.Index].File].add(Counts{n[kept.Kept] + n[kept.Removed] + n[kept.Rejected], n[kept.Kept], n[kept.Removed], n[kept.Rejected]})
	}
	return files
}

func fileOf(n *job.Numbering, place uint64) *records.File {
	split, _ := n.Unplace(place)
	_, file := n.File(split)
	return file
}

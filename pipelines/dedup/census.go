package dedup

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	transform "example.com/simjoin/transforms/dedup"
)

// A fate is what becomes of a record. Blank lines of JSON Lines have the zero fate, and are copied like kept records.
type fate = byte

const (
	noRecord fate = iota
	kept
	removed
	rejected
)

// A census is what the driver knows of every record once they have been counted. Records are indexed from 0, through
// the input and then the references.
type census struct {
	*job.Numbering
	splitCounts map[int]int64
	starts      []int64
	fates       []fate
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
	c.fates = make([]fate, total)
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
}

type component struct{ documents, textBytes int64 }

const componentCell = 4

// findComponents merges the workers' links, and reads their ledgers.
func (c *census) findComponents(ctx context.Context, report job.Report, plan *transform.Plan) (*components, error) {
	var sets join.UnionFind
	var links []join.Pair
	sets.Reset(len(c.fates))
	err := readStaged(ctx, report, stagedLinks, func(block []byte) error {
		links = plan.LinkFormat().Append(links[:0], block)
		for _, link := range links {
			sets.Union(c.index(link.Left), c.index(link.Right))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The first record of each component has a slot in sizes, and other records have slot 0.
	slots, sizes := make([]uint32, len(c.fates)), make([]component, 1)
	for i := range sets {
		// A component of references alone can remove nothing.
		if first := sets.Root(uint32(i)); first != uint32(i) && int64(first) < c.inputs && slots[first] == 0 {
			slots[first], sizes = uint32(len(sizes)), append(sizes, component{})
		}
	}
	found := &components{cells: make([]byte, componentCell*len(c.fates)), count: int64(len(sizes) - 1)}
	return found, readStaged(ctx, report, stagedLedgers, func(block []byte) error {
		for place, size := range ledgerEntries(block) {
			i := c.index(place)
			if c.fates[i] = kept; size == unreadable {
				c.fates[i] = rejected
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
	return readStaged(ctx, report, stagedLedgers, func(block []byte) error {
		for place := range ledgerEntries(block) {
			c.fates[c.index(place)] = removed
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
		var n [rejected + 1]int64
		for _, f := range c.fates[c.starts[i]:c.starts[i+1]] {
			n[f]++
		}
		files[source.Splits[split.Index].File].add(Counts{n[kept] + n[removed] + n[rejected], n[kept], n[removed], n[rejected]})
	}
	return files
}

// fileStarts returns the index of the first record of each input file, and then the number of input records.
func (c *census) fileStarts() []int64 {
	source := c.Sources[0]
	starts := make([]int64, len(source.Files)+1)
	for i, split := range source.Splits {
		starts[split.File+1] += c.starts[i+1] - c.starts[i]
	}
	for i := range source.Files {
		starts[i+1] += starts[i]
	}
	return starts
}

// appendLabel appends a record's id, or else its number, with its path if its collection has several files.
func appendLabel(dst []byte, n *job.Numbering, place uint64, id []byte) []byte {
	split, _ := n.Unplace(place)
	switch source, _ := n.File(split); {
	case len(id) > 0:
		return append(dst, id...)
	case len(source.Files) > 1:
		return n.AppendName(dst, place)
	default:
		return strconv.AppendInt(dst, n.Record(place), 10)
	}
}

func fileOf(n *job.Numbering, place uint64) *records.File {
	split, _ := n.Unplace(place)
	_, file := n.File(split)
	return file
}

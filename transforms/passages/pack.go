package passages

import (
	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
)

// A block of sources meets either routes or excerpts in a group, and its tag tells it from them.
const (
	tagOther = iota
	tagSources
	tags
)

// Names of counts.
const (
	// CountWords counts the words of the documents that were added to a [Packer] or a [Router].
	CountWords = "words"
	// CountShort counts those of the documents that have fewer words than a run, and CountEmpty those that have none.
	CountShort = "short"
	CountEmpty = "empty"
	// CountAnchors counts the anchors that a [Router] tested, and CountPassed those that it did not drop.
	CountAnchors = "anchors"
	CountPassed  = "passed"
)

// An Adder is a [Packer] or a [Router].
type Adder interface {
	// Add takes one document, and keeps neither its id nor its text.
	Add(place uint64, id, text []byte)
	// Flush sends the blocks that are not full, and describes all the documents that were added.
	Flush() tally.Counts
}

// intake is what a packer and a router share.
type intake struct {
	counts   tally.Counts
	reader   *passages.Reader
	scatter  *blocks.Scatter
	minWords int
}

func (p *Plan) newIntake(scatter *blocks.Scatter, send func(blocks.Block)) intake {
	scatter.Send = send
	return intake{tally.Counts{}, passages.NewReader(), scatter, p.MinWords}
}

func (in *intake) count(words []uint64) {
	if in.counts[CountWords] += int64(len(words)); len(words) == 0 {
		in.counts[CountEmpty]++
	} else if len(words) < in.minWords {
		in.counts[CountShort]++
	}
}

func (in *intake) Flush() tally.Counts {
	in.scatter.Flush()
	return in.counts
}

// A Packer turns the texts of sources into the blocks that [Within], [Index] and [Align] take. It serves one goroutine.
type Packer struct {
	intake
	layout passages.Layout
	row    []byte
}

// NewPacker returns a packer that passes its blocks to send.
func (p *Plan) NewPacker(send func(blocks.Block)) *Packer {
	return &Packer{intake: p.newIntake(blocks.NewScatter(p.Shards, tags, p.sourceBytes()), send), layout: p.Layout}
}

// Add implements [Adder].
func (p *Packer) Add(place uint64, id, text []byte) {
	d := p.reader.Read(place, id, text)
	if p.count(d.Words); len(d.Words) > 0 {
		p.row = d.Append(p.row[:0])
		p.scatter.PutRow(p.scatter.Bin(p.layout.Shard(place), tagSources), p.row)
	}
}

// A Router turns the texts of an input into the blocks of excerpts that [Align] takes. It serves one goroutine.
type Router struct {
	intake
	directory *passages.Directory
	winnower  *passages.Winnower
	cutter    *passages.Cutter
}

// NewRouter returns a router that passes its blocks to send.
func (p *Plan) NewRouter(d *passages.Directory, send func(blocks.Block)) *Router {
	in := p.newIntake(blocks.NewGrowingScatter(p.Shards, 1), send)
	return &Router{in, d, passages.NewWinnower(d.Rule, d.Common), passages.NewCutter(p.Layout, in.scatter)}
}

// Add implements [Adder].
func (r *Router) Add(place uint64, id, text []byte) {
	d := r.reader.Skim(place, id, text)
	r.count(d.Words)
	anchors := r.winnower.Anchors(d.Words)
	r.counts[CountAnchors] += int64(len(anchors))
	if passed := r.cutter.Filter(r.directory, anchors); passed > 0 {
		r.counts[CountPassed] += int64(passed)
		r.cutter.Cut(d)
	}
}

// NewDirectory puts together the pages that [Index] returned.
func (p *Plan) NewDirectory(encoded [][]byte) (_ *passages.Directory, err error) {
	pages := make([]passages.Page, len(encoded))
	for i := 0; i < len(pages) && err == nil; i++ {
		pages[i], err = wire.Decode[passages.Page](encoded[i])
	}
	return passages.NewDirectory(p.Rule, p.Layout, pages), err
}

package passages

import (
	"cmp"
	"encoding/binary"
	"slices"

	"example.com/simjoin/algorithms/bloom"
	"example.com/simjoin/internal/blocks"
)

// A Cutter sends each shard the excerpts of a document that its sources may match. Each goroutine needs its own.
//
// Every window of a run has an anchor that is either routed to the source's shard or crowded. An excerpt is made of
// routed windows and the crowded stretches that they touch, so it holds the whole of any run that it holds a part of.
type Cutter struct {
	layout Layout
	to     *blocks.Scatter

	wanted  [][]Span // by shard
	shards  []int    // those that want something
	crowded []Span
	row     []byte

	probe    bloom.Probe
	document Document
	routes   groups[route]
	order    []uint64
}

// NewCutter returns a cutter that writes a row, after its length, for each document and shard.
func NewCutter(layout Layout, to *blocks.Scatter) *Cutter {
	return &Cutter{layout: layout, to: to, wanted: make([][]Span, layout.Shards)}
}

// want takes spans in order of their starts.
func (c *Cutter) want(shard int, s Span) {
	if len(c.wanted[shard]) == 0 {
		c.shards = append(c.shards, shard)
	}
	c.wanted[shard] = AppendMerged(c.wanted[shard], s)
}

// Filter asks the filters of a directory where the anchors of a document belong, and returns how many belong somewhere.
// Unless that is none, call Cut next. It overwrites the anchors.
func (c *Cutter) Filter(d *Directory, anchors []Anchor) (passed int) {
	if anchors = d.sift(anchors); d.seeksShortRuns() {
		slices.SortFunc(anchors, func(a, b Anchor) int { return cmp.Compare(a.Start, b.Start) })
	}
	c.crowded = c.crowded[:0]
	for _, a := range anchors {
		if c.route(d, a) {
			passed++
		}
	}
	return passed
}

func (c *Cutter) route(d *Directory, a Anchor) (routed bool) {
	if crowd := d.crowd(a); crowd != nil {
		if c.crowded = AppendMerged(c.crowded, a.Span); !crowd.Short {
			c.want(d.Shard(crowd.Earliest), a.Span)
		}
		return !crowd.Short
	}
	c.probe.SetCode(d.filters[d.Cell(a.Key)], a.Key)
	for shard := range d.Shards {
		if c.probe.Has(shard) {
			c.want(shard, a.Span)
			routed = true
		}
	}
	return routed
}

// Cut sends the wanted excerpts of a whole document.
func (c *Cutter) Cut(d *Document) {
	for _, shard := range c.shards {
		excerpts := c.wanted[shard][:0]
		for _, s := range c.wanted[shard] {
			excerpts = AppendMerged(excerpts, c.widen(s))
		}
		c.row = d.appendExcerpts(c.row[:0], excerpts)
		c.to.PutRow(shard, c.row)
		c.wanted[shard] = excerpts[:0]
	}
	c.shards, c.crowded = c.shards[:0], c.crowded[:0]
}

// widen adds the crowded stretches that a span touches.
func (c *Cutter) widen(s Span) Span {
	i, _ := slices.BinarySearchFunc(c.crowded, s.Start, func(crowded Span, start uint32) int { return cmp.Compare(crowded.End, start) })
	for ; i < len(c.crowded) && c.crowded[i].Start <= s.End; i++ {
		s = s.hull(c.crowded[i])
	}
	return s
}

// A route is the position of a row among some blocks.
type route struct{ block, offset uint32 }

// Follow cuts the documents of a shard by the blocks of routes that [Holders.Route] sent to it.
func (c *Cutter) Follow(documents, routes [][]byte) {
	for b, block := range routes {
		for rows := block[1:]; len(rows) > 0; {
			o, _, _, rest := c.layout.cutRoute(rows)
			c.routes.put(placeKey(o.place), route{uint32(b), uint32(len(block) - len(rows))})
			rows = rest
		}
	}
	c.routes.build()
	for _, row := range documents {
		n := c.routes.Find(placeKey(NameOf(row).Place))
		if n < 0 {
			continue
		}
		own := c.routes.group(n)
		c.order = c.order[:0]
		for i, r := range own {
			c.order = append(c.order, uint64(c.layout.occurrenceAt(routes[r.block][r.offset:]).Start)<<32|uint64(i))
		}
		slices.Sort(c.order)
		for _, i := range c.order {
			r := own[uint32(i)]
			o, crowded, shards, _ := c.layout.cutRoute(routes[r.block][r.offset:])
			if crowded {
				c.crowded = AppendMerged(c.crowded, o.Span)
			}
			for ; len(shards) > 0; shards = shards[4:] {
				c.want(int(binary.LittleEndian.Uint32(shards)), o.Span)
			}
		}
		c.document.Decode(row)
		c.Cut(&c.document)
	}
}

// placeKey spreads places over a set of keys, one to one.
func placeKey(place uint64) uint64 { return place*base ^ place*base>>32 }

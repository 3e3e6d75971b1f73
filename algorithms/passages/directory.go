package passages

import (
	"slices"
	"strconv"

	"example.com/simjoin/algorithms/bloom"
)

// A Page is what one cell adds to a [Directory].
type Page struct {
	Cell   int
	Common []uint64
	Crowds []Crowd
	// Filter has a location for each shard, and then one for "any shard", so that one test drops most anchors.
	Filter *bloom.Filter
}

// Filter serves a search against references. It returns the crowds, and a filter of the shards that hold the other anchors.
func (h *Holders) Filter(design bloom.Design) (filter *bloom.Filter, crowds []Crowd) {
	var pairs []keyed[int]
	var shards []int
	for key, group := range h.sorted(1) {
		if crowd, crowded := h.crowd(key, group); crowded {
			crowds = append(crowds, crowd)
			continue
		}
		shards = append(shards[:0], h.Shards)
		for _, o := range group {
			shards = append(shards, h.Shard(o.place))
		}
		slices.Sort(shards)
		for _, shard := range slices.Compact(shards) {
			pairs = append(pairs, keyed[int]{key, shard})
		}
	}
	locations := make([]string, h.Shards+1)
	for i := range locations {
		locations[i] = strconv.Itoa(i)
	}
	filter = design.New(len(pairs), locations)
	var probe bloom.Probe
	for _, pair := range pairs {
		probe.SetCode(filter, pair.key)
		probe.Add(pair.value)
	}
	return filter, crowds
}

// A Directory is what every worker knows about the sources. Goroutines may share it.
type Directory struct {
	Rule
	Layout
	Common *Common

	crowded keySet
	crowds  []Crowd
	filters []*bloom.Filter // by cell
}

// NewDirectory puts pages together.
func NewDirectory(rule Rule, layout Layout, pages []Page) *Directory {
	d := &Directory{Rule: rule, Layout: layout, filters: make([]*bloom.Filter, layout.Cells)}
	var common []uint64
	for _, page := range pages {
		common, d.crowds = append(common, page.Common...), append(d.crowds, page.Crowds...)
		if page.Filter != nil {
			d.filters[page.Cell] = page.Filter
		}
	}
	d.Common = NewCommon(common)
	d.crowded.reset(4 * len(d.crowds))
	for _, crowd := range d.crowds {
		d.crowded.add(crowd.Key)
	}
	return d
}

// crowd returns the crowd of an anchor, or nil.
func (d *Directory) crowd(a Anchor) *Crowd {
	if a.Len() > d.MinWords { // only a k-gram stands for several windows, and a crowded one is no anchor
		return nil
	}
	if n := d.crowded.find(a.Key); n >= 0 {
		return &d.crowds[n]
	}
	return nil
}

package passages

import (
	"slices"
	"strconv"

	"example.com/simjoin/algorithms/bloom"
	"example.com/simjoin/internal/keyset"
)

// A Page is what one cell adds to a [Directory].
type Page struct {
	Cell   int
	Common []uint64
	Crowds []Crowd
	// Sieve has the references' anchors, and drops most others with one test. Filter has a location for each shard.
	Sieve  Sieve
	Filter *bloom.Filter
}

// Filter serves a search against references. It returns the crowds, and a page that tells which shards hold the other anchors.
func (h *Holders) Filter(cell int, design bloom.Design) (page Page, crowds []Crowd) {
	var pairs []keyed[int]
	var shards []int
	for key, group := range h.sorted(1) {
		if crowd, crowded := h.crowd(key, group); crowded {
			crowds = append(crowds, crowd)
			continue
		}
		shards = shards[:0]
		for _, o := range group {
			shards = append(shards, h.Shard(o.place))
		}
		slices.Sort(shards)
		for _, shard := range slices.Compact(shards) {
			pairs = append(pairs, keyed[int]{key, shard})
		}
	}
	locations := make([]string, h.Shards)
	for i := range locations {
		locations[i] = strconv.Itoa(i)
	}
	filter := design.New(len(pairs), locations)
	var probe bloom.Probe
	for _, pair := range pairs {
		probe.SetCode(filter, pair.key)
		probe.Add(pair.value)
	}
	return Page{Cell: cell, Sieve: newSieve(h.anchors.Keys), Filter: filter}, crowds
}

// A Directory is what every worker knows about the sources. Goroutines may share it.
type Directory struct {
	Rule
	Layout
	Common *Common

	crowded keyset.Set
	crowds  []Crowd
	// By cell:
	sieves  []Sieve
	filters []*bloom.Filter
}

// NewDirectory puts pages together.
func NewDirectory(rule Rule, layout Layout, pages []Page) *Directory {
	d := &Directory{Rule: rule, Layout: layout, sieves: slices.Repeat([]Sieve{newSieve(nil)}, layout.Cells), filters: make([]*bloom.Filter, layout.Cells)}
	var common []uint64
	for _, page := range pages {
		common, d.crowds = append(common, page.Common...), append(d.crowds, page.Crowds...)
		if page.Filter != nil {
			d.sieves[page.Cell], d.filters[page.Cell] = page.Sieve, page.Filter
		}
	}
	d.Common = NewCommon(common)
	d.crowded.Reset(4 * len(d.crowds))
	for _, crowd := range d.crowds {
		d.crowded.Add(crowd.Key)
	}
	return d
}

// sift drops most of the anchors that no reference has.
func (d *Directory) sift(anchors []Anchor) []Anchor {
	kept, layout, sieves := 0, d.Layout, d.sieves
	for i := range anchors {
		if key := anchors[i].Key; sieves[layout.Cell(key)].has(key) {
			anchors[kept] = anchors[i]
			kept++
		}
	}
	return anchors[:kept]
}

// crowd returns the crowd of an anchor, or nil.
func (d *Directory) crowd(a Anchor) *Crowd {
	if a.Len() > d.MinWords { // only a k-gram stands for several windows, and a crowded one is no anchor
		return nil
	}
	if n := d.crowded.Find(a.Key); n >= 0 {
		return &d.crowds[n]
	}
	return nil
}

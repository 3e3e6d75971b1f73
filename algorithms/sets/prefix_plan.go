package sets

import (
	"fmt"
	"math"
	"math/bits"

	"example.com/simjoin/algorithms/join"
)

func (m Metric) planPrefix(s *sample) join.Candidate {
	b := m.bound()
	scheme := prefixScheme{Metric: m, Order: learnOrder(s.sets), Bands: s.planBands(b)}
	var c join.Candidate
	var bytes, crowd float64
	used := 0
	for k, load := range s.loads(b, scheme.Bands) {
		c.Communication, bytes = c.Communication+load.copies, bytes+load.copiedBytes
		// A band that is one cell may be cut, but only into a few buckets.
		const fewParts = 6
		crowd = max(crowd, load.copies/float64(max(scheme.Bands[k].Cells, fewParts)))
		used += count(load.copies > 0) * scheme.Bands[k].Cells
	}
	lists := s.forecastLists(b, scheme.Order)
	c.Reducers, c.ReducerCost = lists.keys, lists.pairs
	const secondsPerRank, secondsPerKey, secondsPerEntry = 20e-9, 30e-9, 3e-9
	perPair := s.secondsPerPair(b)
	// A pair that shares several tokens goes past the scan only once.
	s.price(&c, bytes, s.Records()*s.tokens*secondsPerRank+lists.probes*secondsPerKey+
		lists.pairs*min(perPair, secondsPerEntry)+min(lists.pairs, s.Pairs())*perPair)
	c.MapCost = lists.probes / max(s.Records(), 1)
	c.Detail = fmt.Sprintf("cells: %d, copies of a set: %.1f", used, c.Communication/max(s.Records(), 1))

	scheme.MaxRows = s.maxRows(&c, lists.hottest, crowd)
	c.Scheme = scheme
	return c
}

// planBands gives a band either one cell, or as many as its tokens can fill. Neighbours of the second kind are merged.
func (s *sample) planBands(b bound) bands {
	var whole, merged, planned bands
	for _, floor := range s.floors(b) {
		whole = whole.add(floor, 1)
	}
	for k, load := range s.loads(b, whole) {
		// One large cell is cut into a triangle, which also makes copies, and its groups do not stay in cache.
		const cacheAdvantage, fewKeys = 2, 10
		triangleCopies := load.copiedBytes / (s.GroupBytes() / 2)
		byToken := load.copies > 0 && load.keyedBytes/load.copiedBytes <= max(cacheAdvantage*triangleCopies, fewKeys)
		if !byToken {
			merged = merged.add(whole[k].Floor, 1)
		} else if k == 0 || merged[len(merged)-1].Cells == 1 {
			merged = merged.add(whole[k].Floor, 2)
		}
	}
	for k, load := range s.loads(b, merged) {
		cells := merged[k].Cells
		if cells > 1 {
			cells = join.CellsFor(load.keyedBytes)
		}
		planned = planned.add(merged[k].Floor, cells)
	}
	return planned
}

// A load is what a band is expected to receive.
type load struct {
	copies, copiedBytes float64
	keyedBytes          float64 // if each token had a cell of its own
}

func (s *sample) loads(b bound, all bands) []load {
	loads := make([]load, len(all))
	for i := range s.sets {
		x := &s.sets[i]
		for k := all.index(b.smallest(x.size)); k < len(all) && all[k].Floor <= x.size; k++ {
			band := all[k]
			keys, cells := float64(max(x.prefix(b.needAsLarger(x.size, band.Floor)), 1)), float64(band.Cells)
			copies := keys * cells / (keys + cells - 1) // near the number of cells that the keys hit
			l := &loads[k]
			l.copies += s.scale * copies
			l.copiedBytes += s.scale * copies * x.bytes()
			l.keyedBytes += s.scale * keys * x.bytes()
		}
	}
	return loads
}

// listForecast describes the reducers' indexes.
type listForecast struct {
	keys, probes, pairs float64
	hottest             hotKey
}

// forecastLists indexes the sample as a reducer would, but only counts.
func (s *sample) forecastLists(b bound, o order) listForecast {
	type tally struct {
		tag                    uint32
		probes, entries, pairs float32
	}
	width := bits.Len(uint(s.tokens*float64(len(s.sets)))) + 1
	tallies := make([]tally, 1<<width)
	var f listForecast
	var worst tally
	ranker := o.newRanker()
	for i := range s.sets {
		x := ranker.rank(&s.sets[i])
		visit := func(code uint64, enters bool) {
			t, tag := &tallies[hashToken(code)>>(64-width)], uint32(code)
			if t.tag != tag {
				if t.entries > 1 {
					return
				}
				*t = tally{tag: tag}
			}
			f.keys += float64(count(enters && t.entries == 0))
			f.pairs += float64(t.entries)
			t.probes, t.pairs = t.probes+1, t.pairs+t.entries
			t.entries += float32(count(enters))
			if t.pairs > worst.pairs {
				worst = *t
			}
		}
		probing, entering := b.needAsLarger(x.size, 0), b.need(x.size, x.size)
		probes, entries := x.prefix(probing), x.prefix(entering)
		for k, code := range x.codes[:probes] {
			visit(code, k < entries)
		}
		if probing <= 0 {
			visit(phantom, entering <= 0)
		}
		f.probes += float64(probes) * s.scale
	}
	// The length and position filters spare about half of the pairs.
	f.pairs *= s.pairScale() / 2
	f.hottest = hotKey{float64(worst.probes) * s.scale, float64(worst.pairs) * s.pairScale() / 2}
	// Tokens that the sample repeats are taken to be all of their kind.
	f.keys *= math.Pow(s.scale, f.keys*s.scale/max(f.probes, 1))
	return f
}

package passages

import (
	"cmp"
	"errors"
	"math/bits"

	"example.com/simjoin/algorithms/bloom"
	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/transforms/join"
)

// DefaultFilterRate costs 20 bits for each pair of an anchor and a shard.
const DefaultFilterRate = 0.001

// Settings say what to search for, and how.
type Settings struct {
	passages.Rule
	// Filter routes the input's anchors to the shards of the references, and affects only the speed.
	// Default: MODI-II, at [DefaultFilterRate].
	Filter bloom.Design
}

// Settle fills in the defaults, and reports what is out of range.
func (s Settings) Settle() (Settings, error) {
	s.Rule = s.WithDefaults()
	s.Filter = bloom.Design{Architecture: cmp.Or(s.Filter.Architecture, bloom.ModiII), Rate: cmp.Or(s.Filter.Rate, DefaultFilterRate)}
	return s, errors.Join(s.Validate(), s.Filter.Validate())
}

// Sources describes the references or, if there are none, the only collection. Only MaxPlace has to be exact.
type Sources struct {
	References bool
	// Documents counts them, and Bytes their text.
	Documents, Bytes int64
	MaxPlace         uint64
}

// A Plan is the settings of a search and the way that it is cut into parts. It is a plain value.
type Plan struct {
	Settings
	passages.Layout
	Sources Sources
	// SliceBytes is about the most bytes of excerpts that one reducer compares with its shard.
	SliceBytes int64
	// Output keys the pairs by their left places. Default: they all have the key 0.
	Output join.Partitioner
}

const (
	// A word is about so many bytes of English text, and so many in an encoded document.
	textPerWord, bytesPerWord = 6.5, 10
	// A shard and a slice make a group, which suits Flink up to 16 MB. A cell of this size is grouped within the cache.
	shardBytes, sliceBytes, cellBytes = 4 << 20, 12 << 20, 512 << 10
	// Beyond so many cells, blocks get too small, and cells grow instead.
	manyCells = 4096
	// Even few references are cut into this many shards, so that every core has some.
	referenceShards, smallestShard = 32, 64 << 10
)

// NewPlan sizes the parts of a search.
func NewPlan(settings Settings, sources Sources) (*Plan, error) {
	settings, err := settings.Settle()
	if err != nil {
		return nil, err
	}
	p := &Plan{Settings: settings, Sources: sources, SliceBytes: sliceBytes}
	p.Place = blocks.UintFor(sources.MaxPlace)
	parts := func(total, each float64) int { return int(total/each) + 1 }
	p.Cells = max(min(parts(p.anchorBytes(), cellBytes), manyCells), parts(p.anchorBytes(), sliceBytes))
	if p.Shards = parts(p.sourceBytes(), shardBytes); sources.References {
		p.Shards = max(p.Shards, min(parts(p.sourceBytes(), smallestShard), referenceShards))
	}
	// A shard is made of at least so many stretches of neighbours, which keeps the shards about equal.
	const stretches = 8
	p.Neighbours = uint(bits.Len64(uint64(sources.Documents) / uint64(2*stretches*p.Shards)))
	return p, nil
}

func (p *Plan) words() float64 { return float64(p.Sources.Bytes) / textPerWord }

func (p *Plan) sourceBytes() float64 { return bytesPerWord * p.words() }

func (p *Plan) anchorBytes() float64 {
	return p.AnchorsPerWord() * p.words() * float64(p.AnchorBytes())
}

// ShuffleBytes forecasts the shuffles of the sources and their anchors. Excerpts come on top, as much as is shared.
func (p *Plan) ShuffleBytes() float64 { return p.sourceBytes() + 2*p.anchorBytes() }

// FilterBytes forecasts the size of the filter, which every worker holds.
func (p *Plan) FilterBytes() float64 {
	if !p.Sources.References {
		return 0
	}
	return p.AnchorsPerWord() * p.words() * (passages.SieveBits + p.Filter.BitsPerPair()) / 8
}

package dedup

import (
	"context"
	"encoding/binary"
	"math/bits"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/dedup"
	joinalgo "example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/pool"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/transforms/join"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*linkFn]()) }

const (
	blockBytes = 256 << 10
	heldLinks  = 1 << 19 // by a worker, so that it can drop their repeats
)

// A Packer sketches documents on one goroutine, and makes the input of [Link]. It must not outlive its bundle.
type Packer struct {
	*dedup.Sketcher
	plan    *Plan
	send    func(blocks.Block)
	scatter *blocks.Scatter
	records join.Records
	// recent has hashes of whole sketches whose keys have been sent.
	recent [1 << 12]uint64
}

// NewPacker returns a packer that passes its blocks to send, to be emitted as KV<int, []byte>.
func (p *Plan) NewPacker(send func(key int, block []byte)) *Packer {
	packer := &Packer{Sketcher: p.NewSketcher(), plan: p, send: blocks.To(send)}
	if p.Join != nil {
		packer.records.Reset(0, p.Bits/8)
	} else {
		packer.scatter = blocks.NewScatter(p.Cells, 1, p.ShuffleBytes)
		packer.scatter.Send = packer.send
	}
	return packer
}

// Add sketches a document, and reports false if it is blank. Documents of different blocks seldom become linked.
func (p *Packer) Add(place uint64, document, block []byte) bool {
	sketch := p.Sketch(document)
	switch {
	case sketch == nil:
		return false
	case p.scatter != nil:
		p.addKeys(place, p.KeysInBlock(sketch, block))
	default:
		p.records.Places = append(p.records.Places, place)
		if p.records.Values.Data = appendWords(p.records.Values.Data, sketch); len(p.records.Values.Data) >= blockBytes {
			p.Flush()
		}
	}
	return true
}

func (p *Packer) addKeys(place uint64, keys []uint64) {
	var whole uint64
	for _, key := range keys {
		whole += key
	}
	// One key links a copy to its twin, which has sent them all. Taking the keys in turn spreads a huge cluster.
	if seen := &p.recent[whole%uint64(len(p.recent))]; *seen == whole {
		keys = keys[place%uint64(len(keys)):][:1]
	} else {
		*seen = whole
	}
	size := p.plan.keyRowBytes()
	for _, key := range keys {
		cell, _ := bits.Mul64(key, uint64(p.plan.Cells))
		if row := p.plan.Place.Put(p.scatter.Row(int(cell), size), place); len(row) == 4 {
			binary.LittleEndian.PutUint32(row, uint32(key))
		} else {
			binary.LittleEndian.PutUint64(row, key)
		}
	}
}

// Flush sends what has been held back.
func (p *Packer) Flush() {
	if p.scatter != nil {
		p.scatter.Flush()
	} else if len(p.records.Places) > 0 {
		p.send(blocks.Block{Data: p.records.Pack()})
		p.records.Reset(0, p.records.Values.Width)
	}
}

func appendWords(dst []byte, words []uint64) []byte {
	for _, word := range words {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	return dst
}

// Link takes the KV<int, []byte> of packers, and returns a PCollection<[]byte> of pairs in [Plan.LinkFormat]. Every two
// nominated documents are connected by a path of those pairs, and a document that nothing nominates is seldom in one.
func Link(s beam.Scope, sketches beam.PCollection, plan *Plan) (beam.PCollection, error) {
	s = s.Scope("dedup.Link")
	if plan.Join != nil {
		links, _, err := join.Blocks(s, beam.DropKey(s, sketches), plan.Join)
		return links, err
	}
	return beam.ParDo(s, &linkFn{Plan: wire.Encode(plan)}, beam.GroupByKey(s, sketches)), nil
}

// linkFn turns cells of keys into blocks of links.
type linkFn struct {
	Plan []byte

	plan *Plan
	crew *pool.Crew[*dedup.Linker, []byte]
}

func (fn *linkFn) Setup() (err error) {
	fn.plan, err = wire.Decode[*Plan](fn.Plan)
	return err
}

func (fn *linkFn) StartBundle(ctx context.Context, _ func([]byte)) {
	fn.crew = pool.New[*dedup.Linker, []byte](ctx, func() *dedup.Linker { return new(dedup.Linker) })
}

func (fn *linkFn) ProcessElement(_ int, next func(*[]byte) bool, emit func([]byte)) error {
	cell := blocks.Collect(next)
	return fn.crew.Go(func(linker *dedup.Linker, send func([]byte)) error {
		place, size, count := fn.plan.Place, fn.plan.keyRowBytes(), 0
		for _, block := range cell {
			count += len(block) / size
		}
		linker.StartCell(count)
		for _, block := range cell {
			for rows := block[1:]; len(rows) > 0; rows = rows[size:] {
				linker.Add(binary.LittleEndian.Uint32(rows[place:]), place.Get(rows))
			}
		}
		if linker.Held() >= heldLinks {
			SendPairs(fn.plan.LinkFormat(), linker.Take(), send)
		}
		return nil
	}, emit)
}

// SendPairs packs links or candidates into blocks.
func SendPairs(format join.PairFormat, pairs []joinalgo.Pair, send func([]byte)) {
	for links := range slices.Chunk(pairs, blockBytes/format.Size()) {
		block := make([]byte, len(links)*format.Size())
		for i, link := range links {
			format.Put(block[i*format.Size():], link)
		}
		send(block)
	}
}

func (fn *linkFn) FinishBundle(emit func([]byte)) error {
	linkers, err := fn.crew.Finish(emit)
	for _, linker := range linkers {
		SendPairs(fn.plan.LinkFormat(), linker.Take(), emit)
	}
	return err
}

func (fn *linkFn) Teardown() { fn.crew.Stop() }

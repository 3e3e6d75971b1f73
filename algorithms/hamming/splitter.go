package hamming

import (
	"math"

	"example.com/simjoin/algorithms/hamming/scan"
	"example.com/simjoin/internal/scratch"
)

// A splitter joins a batch piece by piece. It sorts the values into buckets by a short key of the piece, and compares
// each bucket with those whose keys are within the radius. A bucket that is too large to scan is split again, on pieces
// that suit its own values.
type splitter struct {
	comparer
	keyMaker keyMaker
	keys     []uint32
	// starts[k] is where bucket k begins in the table. Across two collections each has its own buckets, the few first.
	starts  []uint32
	queries []scan.Span
}

// maxDepth bounds the splitting of buckets that no piece can tell apart.
const maxDepth = 4

// joinPiece reports the pairs of a batch that pieces[index] owns.
func (s *splitter) joinPiece(b *batch, pieces []piece, index int) {
	p := &pieces[index]
	keyBits, _ := s.bestKeyBits(p, b.shape(), math.Inf(1))
	s.keyMaker.reset(p, keyBits)
	s.keys = scratch.Resize(s.keys, b.Len())
	s.sketch(b, &p.Chain, func(first int, chunk scan.Strings) { s.keyMaker.fill(s.keys[first:], chunk) })

	var neighbours []uint64
	if p.Radius > 0 {
		neighbours = flips(nil, 0, singleBits(keyBits), p.Radius)[1:]
	}
	s.claims = append(s.claims, claim{pieces, index})
	for _, large := range s.joinBuckets(1<<keyBits, neighbours, s.largePairs(p.Chain.Planes)) {
		s.joinLarge(large, &p.Chain)
	}
	s.claims = s.claims[:len(s.claims)-1]
}

// joinBuckets joins the sketched batch, whose keys are all below count. XORing a key with each of neighbours gives the
// others within the radius. The pairs within a bucket that has more than largePairs are left for the caller.
func (s *splitter) joinBuckets(count int, neighbours []uint64, largePairs float64) (large []*batch) {
	fewStarts, restStarts := s.sort(count)
	s.queries = scratch.Resize(s.queries, len(neighbours)+2)
	for key := range count {
		bucket, twin := span(restStarts, key), scan.Span{}
		if !s.batch.self {
			twin = span(fewStarts, key)
		}
		if bucket.Len()+twin.Len() > 0 {
			s.out.Keys++
		}
		if bucket.Len() == 0 {
			continue
		}
		queries, itself := s.nearBuckets(fewStarts, key, neighbours), s.batch.self
		switch {
		case (shape{float64(twin.Len()), float64(bucket.Len()), itself}).pairs() > largePairs:
			large, itself = append(large, s.extract(twin, bucket)), false
		case twin.Len() > 0:
			queries = append(queries, twin)
		}
		s.compare(bucket, queries, itself)
	}
	return large
}

func span(starts []uint32, key int) scan.Span { return scan.Span{From: starts[key], To: starts[key+1]} }

// nearBuckets lists the neighbours of a key that have values. In a self-join the greater key of two does the work.
func (s *splitter) nearBuckets(starts []uint32, key int, neighbours []uint64) []scan.Span {
	below := len(starts)
	if s.batch.self {
		below = key
	}
	queries, n := s.queries, 0
	for _, change := range neighbours {
		other := key ^ int(change)
		queries[n] = span(starts, other)
		// Sign bits, because a branch here would be a coin toss.
		n += int(uint64((other-below)&-queries[n].Len()) >> 63)
	}
	return queries[:n]
}

// sort arranges the table by key. In a self-join its two results are the same.
func (s *splitter) sort(count int) (fewStarts, restStarts []uint32) {
	offset := 0
	if !s.batch.self {
		offset = count
	}
	s.starts = scratch.Resize(s.starts, offset+count+2)
	clear(s.starts)
	few, rest := s.batch.sides()
	countKeys(s.starts[2:], s.keys[few.From:few.To])
	countKeys(s.starts[2+offset:], s.keys[rest.From:rest.To])
	var total uint32
	for k, size := range s.starts {
		total += size
		s.starts[k] = total
	}
	place(s.order, s.starts[1:], s.keys[few.From:few.To], few.From)
	place(s.order, s.starts[1+offset:], s.keys[rest.From:rest.To], rest.From)
	s.table.Arrange(s.order)
	return s.starts[:count+1], s.starts[offset:][:count+1]
}

func countKeys(sizes, keys []uint32) {
	for _, key := range keys {
		sizes[key]++
	}
}

func place(order, next, keys []uint32, first uint32) {
	for i, key := range keys {
		at := next[key]
		order[at], next[key] = first+uint32(i), at+1
	}
}

// extract copies out the values of a bucket and of its twin in the other collection.
func (s *splitter) extract(twin, bucket scan.Span) *batch {
	n := twin.Len() + bucket.Len()
	b := &batch{left: twin.Len(), self: s.batch.self, rows: make([]uint32, 0, n)}
	b.Words, b.Width = make([]uint64, 0, n*s.batch.Width), s.batch.Width
	for _, side := range []scan.Span{twin, bucket} {
		for _, i := range s.order[side.From:side.To] {
			b.Words, b.rows = append(b.Words, s.batch.At(i)...), append(b.rows, s.batch.row(i))
		}
	}
	return b
}

// joinLarge joins a large bucket of a piece with the given chain, by splitting it if that is forecast to be faster.
func (s *splitter) joinLarge(b *batch, chain *filter) {
	var pieces []piece
	if len(s.claims) < maxDepth {
		pieces, _ = s.surveyOf(b.Strings, bucketSample).bestSplit(b.shape(), chain.Planes)
	}
	if pieces == nil {
		s.compareAll(b, chain)
	}
	for i := range pieces {
		s.joinPiece(b, pieces, i)
	}
}

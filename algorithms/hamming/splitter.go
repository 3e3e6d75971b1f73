package hamming

import (
	"math"
	"slices"

	"example.com/simjoin/algorithms/hamming/scan"
)

// A splitter joins the rows of a group piece by piece. It sorts them into buckets by a short key of the piece, and
// compares each bucket with those whose keys are within the radius. A bucket that is too large to scan is split again, on
// pieces that suit its own rows.
type splitter struct {
	comparer
	keyMaker
	keys, sorted []uint32
	// starts[k] is where bucket k begins in sorted. Across two collections each has its own buckets, the few first.
	starts  []uint32
	queries []scan.Span
	// largePairs is the size of a bucket for which it pays to look for a split.
	largePairs float64
}

// maxDepth bounds the splitting of buckets that no piece can tell apart.
const maxDepth = 4

func newSplitter(m Metric, planes int) *splitter {
	return &splitter{comparer: comparer{Metric: m, planes: planes}, largePairs: m.largePairs(planes)}
}

// joinPiece reports the pairs of a batch that pieces[index] owns.
func (s *splitter) joinPiece(b batch, pieces []piece, index int) {
	p := &pieces[index]
	keyBits, _ := bestKeyBits(p, s.shape(b), s.planes, math.Inf(1))
	s.keys = scan.Resize(s.keys, len(b.rows))
	s.keyMaker.keys(s.keys, p, keyBits, s.values, b.rows)

	s.claims = append(s.claims, claim{pieces, index})
	for _, large := range s.joinBuckets(b, 1<<keyBits, neighbours(keyBits, p.Radius), s.largePairs) {
		s.joinLarge(large)
	}
	s.claims = s.claims[:len(s.claims)-1]
}

// neighbours returns what to XOR a key with to get the other keys within the radius.
func neighbours(keyBits, radius int) []uint64 {
	if radius == 0 {
		return nil
	}
	return flips(nil, 0, singleBits(keyBits), radius)[1:]
}

// joinBuckets joins a batch whose keys, all below count, are in s.keys. It leaves undone the pairs within any bucket that
// has more than largePairs of them, and returns such buckets.
func (s *splitter) joinBuckets(b batch, count int, neighbours []uint64, largePairs float64) (large []batch) {
	fewStarts, restStarts := s.sort(b, count)
	s.queries = scan.Resize(s.queries, len(neighbours)+2)
	for key := range count {
		bucket, own := span(restStarts, key), span(fewStarts, key)
		if bucket.Len() > 0 || own.Len() > 0 {
			s.out.Keys++
		}
		if bucket.Len() == 0 {
			continue
		}
		queries, itself := s.nearBuckets(fewStarts, key, neighbours), s.self
		if s.self {
			own = scan.Span{}
		}
		switch {
		case (shape{float64(own.Len()), float64(bucket.Len()), s.self}).pairs() > largePairs:
			large = append(large, batch{slices.Concat(s.sorted[own.From:own.To], s.sorted[bucket.From:bucket.To]), own.Len()})
			itself = false
		case own.Len() > 0:
			queries = append(queries, own)
		}
		s.compare(bucket, queries, itself)
	}
	return large
}

func span(starts []uint32, key int) scan.Span { return scan.Span{From: starts[key], To: starts[key+1]} }

// nearBuckets lists the neighbours of a key that have rows. In a self-join the greater key of two does the work.
func (s *splitter) nearBuckets(starts []uint32, key int, neighbours []uint64) []scan.Span {
	below := len(starts)
	if s.self {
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

// sort arranges the batch by key. In a self-join its two results are the same.
func (s *splitter) sort(b batch, count int) (fewStarts, restStarts []uint32) {
	keys, offset := s.keys[:len(b.rows)], 0
	if !s.self {
		offset = count
		for i := b.few; i < len(keys); i++ {
			keys[i] += uint32(offset)
		}
	}
	s.starts, s.sorted = scan.Resize(s.starts, offset+count+2), scan.Resize(s.sorted, len(keys))
	clear(s.starts)
	sizes, next, sorted := s.starts[2:], s.starts[1:], s.sorted
	for _, key := range keys {
		sizes[key]++
	}
	var total uint32
	for k, size := range sizes {
		total += size
		sizes[k] = total
	}
	for i, key := range keys {
		sorted[next[key]] = b.rows[i]
		next[key]++
	}
	s.arrange(sorted)
	return s.starts[:count+1], s.starts[offset:][:count+1]
}

// joinLarge joins a large bucket, by splitting it if that is forecast to be faster.
func (s *splitter) joinLarge(b batch) {
	var pieces []piece
	if len(s.claims) < maxDepth {
		sample := list{width: s.values.width}
		for i := range bucketSample {
			sample.words = append(sample.words, s.values.at(b.rows[i*len(b.rows)/bucketSample])...)
		}
		pieces, _ = s.surveyOf(sample, s.planes).bestSplit(s.shape(b))
	}
	if pieces == nil {
		s.compareAll(b)
	}
	for i := range pieces {
		s.joinPiece(b, pieces, i)
	}
}

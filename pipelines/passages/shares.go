package passages

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"example.com/simjoin/algorithms/passages"
)

// A share is how much of one input document lies in passages.
type share struct {
	place    uint64
	id       string
	length   int64
	spans    []passages.Span
	Copied   int64
	Passages int64
	// Partners counts the documents that it shares passages with, and best has those with which it shares the most.
	Partners int64
	best     []partner
}

type partner struct {
	places [2]uint64 // left and right
	copied int64
}

// shownPartners is how many of a document's partners are shown beside it.
const shownPartners = 10

// measureShares returns the input documents that have passages, from the most copied down.
func (j *search) measureShares(ctx context.Context) ([]*share, error) {
	shares := map[uint64]*share{}
	var spans []passages.Span
	note := func(pair *passages.Pair, side int) {
		name := [...]passages.Name{pair.Left, pair.Right}[side]
		s := shares[name.Place]
		if s == nil {
			s = &share{place: name.Place, id: string(name.ID), length: int64(name.Length)}
			shares[name.Place] = s
		}
		spans = appendSide(spans[:0], pair.Passages, side)
		s.add([2]uint64{pair.Left.Place, pair.Right.Place}, spans)
	}
	err := j.eachPair(ctx, func(pair *passages.Pair) {
		if note(pair, 0); !j.across() {
			note(pair, 1)
		}
	})
	for _, s := range shares {
		_, s.Copied = union(s.spans)
		s.spans = nil
	}
	return slices.SortedFunc(maps.Values(shares), func(a, b *share) int {
		return cmp.Or(cmp.Compare(b.Copied*a.length, a.Copied*b.length), cmp.Compare(a.place, b.place))
	}), err
}

// appendSide appends the left spans of passages if side is 0, and the right ones if it is 1.
func appendSide(dst []passages.Span, all []passages.Passage, side int) []passages.Span {
	for _, p := range all {
		dst = append(dst, [...]passages.Span{p.Left, p.Right}[side])
	}
	return dst
}

func (s *share) add(places [2]uint64, spans []passages.Span) {
	s.Passages, s.Partners = s.Passages+int64(len(spans)), s.Partners+1
	spans, copied := union(spans)
	if len(s.spans)+len(spans) > cap(s.spans) {
		s.spans, _ = union(s.spans)
		s.spans = slices.Grow(s.spans, len(s.spans))
	}
	s.spans = append(s.spans, spans...)

	p := partner{places, copied}
	rank, _ := slices.BinarySearchFunc(s.best, p, func(a, b partner) int {
		return cmp.Or(cmp.Compare(b.copied, a.copied), slices.Compare(a.places[:], b.places[:]))
	})
	if rank < shownPartners {
		s.best = slices.Insert(s.best[:min(len(s.best), shownPartners-1)], rank, p)
	}
}

// union merges spans in place, and counts what they cover.
func union(spans []passages.Span) (merged []passages.Span, covered int64) {
	slices.SortFunc(spans, func(a, b passages.Span) int { return cmp.Compare(a.Start, b.Start) })
	merged = spans[:0]
	for _, s := range spans {
		merged = passages.AppendMerged(merged, s)
	}
	for _, s := range merged {
		covered += int64(s.Len())
	}
	return merged, covered
}

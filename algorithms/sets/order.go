package sets

import (
	"cmp"
	"math/bits"
	"slices"

	"example.com/simjoin/internal/scratch"
)

// An order ranks tokens with the rare ones first, so that few sets share the first tokens of a set. Any fixed order
// gives the right pairs.
//
// Tokens fall into buckets by the top bits of their codes, and the order permutes the buckets. Replacing those bits
// gives each token a new code, one to one, and the order is that of the new codes.
type order struct {
	Bits int
	// Frequent lists the buckets that come last, the most frequent at the end. The others keep their order.
	Frequent []uint32
}

// learnOrder counts in how many of the sets each token is.
func learnOrder(sample []set) order {
	tokens := 0
	for i := range sample {
		tokens += len(sample[i].codes)
	}
	// The table of ranks should stay in a core's own cache.
	const mostBits = 18
	o := order{Bits: min(bits.Len(uint(tokens))+2, mostBits)}

	// Counted in finer buckets, so that a crowd of rare tokens does not pass for a frequent one.
	fine := bits.Len(uint(tokens)) + 2
	counts := make([]uint16, 1<<fine)
	for i := range sample {
		for _, code := range sample[i].codes {
			c := &counts[code>>(64-fine)]
			*c = max(*c, *c+1)
		}
	}
	type bucket struct{ id, count uint32 }
	var frequent []bucket
	noise := uint16(fine - o.Bits)
	for id, group := uint32(0), 1<<(fine-o.Bits); len(counts) > 0; id, counts = id+1, counts[group:] {
		if most := slices.Max(counts[:group]); most > noise {
			frequent = append(frequent, bucket{id, uint32(most)})
		}
	}
	slices.SortStableFunc(frequent, func(a, b bucket) int { return cmp.Compare(a.count, b.count) })
	for _, b := range frequent {
		o.Frequent = append(o.Frequent, b.id)
	}
	return o
}

// A ranker applies an order, on one goroutine.
type ranker struct {
	shift    uint
	ranks    []uint32
	frequent uint64 // the least new code of a frequent token, less one
	late     []uint64
	ranked   set
	weights  []float64
}

func (o order) newRanker() *ranker {
	r := &ranker{shift: uint(64 - o.Bits), ranks: make([]uint32, 1<<o.Bits)}
	rare := len(r.ranks) - len(o.Frequent)
	for k, bucket := range o.Frequent {
		r.ranks[bucket] = uint32(rare+k) + 1
	}
	next := uint32(0)
	for bucket, rank := range r.ranks {
		if rank == 0 {
			next++
			rank = next
		}
		r.ranks[bucket] = rank - 1
	}
	r.frequent = uint64(rare)<<r.shift - 1
	return r
}

func (r *ranker) recode(code uint64) uint64 {
	return uint64(r.ranks[code>>r.shift])<<r.shift | code&(1<<r.shift-1)
}

// rank returns s with new codes, valid until the next call. The rare tokens are in order already.
func (r *ranker) rank(s *set) *set {
	codes := scratch.Resize(r.ranked.codes, len(s.codes))
	late := scratch.Resize(r.late, len(s.codes))
	early := 0
	for i, code := range s.codes {
		code = r.recode(code)
		codes[early], late[i-early] = code, code
		early += count(code <= r.frequent)
	}
	r.late = late[:len(codes)-early]
	sortInto(codes[early:], r.late)

	r.ranked = *s
	r.ranked.codes = codes
	if s.weights != nil {
		r.moveWeights(s, early)
	}
	return &r.ranked
}

// sortInto sorts distinct codes. Up to a few dozen, counting the smaller ones for each is quicker than guessing branches.
func sortInto(dst, codes []uint64) {
	const few = 32
	if len(codes) > few {
		slices.Sort(dst[:copy(dst, codes)])
		return
	}
	for _, code := range codes {
		var smaller uint64
		for _, other := range codes {
			_, less := bits.Sub64(other, code, 0)
			smaller += less
		}
		dst[smaller] = code
	}
}

func (r *ranker) moveWeights(s *set, early int) {
	r.weights = scratch.Resize(r.weights, len(s.codes))
	next := 0
	for i, code := range s.codes {
		if code = r.recode(code); code <= r.frequent {
			r.weights[next] = s.weights[i]
			next++
		} else {
			k, _ := slices.BinarySearch(r.ranked.codes[early:], code)
			r.weights[early+k] = s.weights[i]
		}
	}
	r.ranked.weights = r.weights
}

package josie

import "math"

// A score orders matches: by overlap, and then the lower set first.
type score uint64

// noSet loses every tie.
const noSet = math.MaxUint32

func scoreOf(overlap, set uint32) score { return score(overlap)<<32 | score(^set) }

func (s score) overlap() uint32 { return uint32(s >> 32) }
func (s score) set() uint32     { return ^uint32(s) }

// best keeps the highest scores that it is offered.
type best struct {
	scores []score // a heap with the lowest first, once it is full
	limit  int     // 0 for none
	bar    score   // what a score must exceed to be kept
}

func (b *best) reset(limit int, bar score) { b.scores, b.limit, b.bar = b.scores[:0], limit, bar }

// least returns the smallest overlap that could be kept.
func (b *best) least() uint32 { return (b.bar + 1).overlap() }

// raise refuses overlaps below least from now on.
func (b *best) raise(least uint32) { b.bar = max(b.bar, scoreOf(max(least, 1), noSet)-1) }

func (b *best) offer(s score) {
	if s > b.bar {
		b.keep(s)
	}
}

func (b *best) keep(s score) {
	if b.limit > 0 && len(b.scores) == b.limit {
		b.scores[0] = s
		b.sink(0)
	} else if b.scores = append(b.scores, s); len(b.scores) == b.limit {
		for i := b.limit / 2; i >= 0; i-- {
			b.sink(i)
		}
	} else {
		return
	}
	b.bar = max(b.bar, b.scores[0])
}

func (b *best) sink(i int) {
	heap := b.scores
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1] < heap[child] {
			child++
		}
		if heap[i] <= heap[child] {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

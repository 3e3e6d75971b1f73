package join

import (
	"math"
	"slices"

	"example.com/simjoin/internal/scratch"
)

// Goal is what a join is to find. The zero value asks for every pair.
type Goal struct {
	// Groups asks for connected components. Reducers then yield only a spanning forest, with no scores.
	Groups bool
	// Best, if not 0, asks for that many nearest partners of each left record, or in a self-join of each record.
	// Reducers then yield the best of their own group, for [KeepBest] to merge.
	Best int
	// Count asks only for the number of pairs. Reducers then reserve them, and yield none.
	Count bool
}

// An Outlet takes the pairs of a [Reducer].
type Outlet interface {
	// Reserve announces a number of pairs before they are made. An error stops the reducer.
	Reserve(pairs int64) error
	// Write takes pairs, whose memory is then reused.
	Write(pairs []Pair)
}

// A Reducer runs a scheme on one group after another, and turns its matches into pairs of places.
type Reducer struct {
	Matches
	// Found counts the matching pairs, whether or not the goal has them written.
	Found int64

	worker Worker
	goal   Goal
	nearer Order
	across bool
	outlet Outlet

	classes classes
	pairs   []Pair

	rowSets    UnionFind
	linked     []bool
	components Components

	partners [][]Pair // by row; Left is unused
	// bars has what a partner must beat, for each row. It spares most offers a visit to the row's list.
	bars       []bar
	detailBits int
}

// A bar is a score without its detail bits, and a place.
type bar struct{ score, place uint64 }

// NewReducer returns a reducer for one goroutine. Across two collections Left is the record of the first; in a self-join
// it is the smaller place, or for Best the record whose partner Right is.
func NewReducer(scheme Scheme, goal Goal, across bool, outlet Outlet) *Reducer {
	detailBits := scheme.Layout().DetailBits
	return &Reducer{worker: scheme.NewWorker(), goal: goal, nearer: Nearer(detailBits), detailBits: detailBits, across: across, outlet: outlet}
}

// Reduce joins one group of a cell, whose rows have the given places.
func (r *Reducer) Reduce(cell int, g *Group, places []uint64) error {
	r.classes.reset(g, places)
	take, rows := r.expand, r.classes.Len()
	switch {
	case r.goal == Goal{} && !r.classes.collapsed():
		take = r.translate
	case r.goal.Count:
		take = func([]Match) {}
	case r.goal.Groups:
		take = r.link
		r.rowSets.Reset(rows)
		r.linked = scratch.Resize(r.linked, rows)
		clear(r.linked)
	case r.goal.Best > 0:
		r.partners, r.bars = scratch.Resize(r.partners, rows), scratch.Resize(r.bars, rows)
		for row := range r.bars {
			r.bars[row] = bar{math.MaxUint64, math.MaxUint64}
		}
	}
	err := r.Matches.Reduce(r.worker, cell, &r.classes.Group, func(batch []Match) error {
		count := r.count(batch)
		r.Found += count
		if r.goal.Best > 0 {
			return r.rank(batch)
		} else if r.goal.Groups {
			count = 0
		}
		if err := r.outlet.Reserve(count); err != nil {
			return err
		}
		take(batch)
		return nil
	})
	if err == nil && r.goal.Best > 0 {
		r.writePartners()
	}
	r.flush()
	return err
}

// count puts the rows of each match in order, and returns the number of pairs that the matches stand for.
func (r *Reducer) count(batch []Match) (pairs int64) {
	for k, m := range batch {
		i, j := min(m.I, m.J), max(m.I, m.J)
		batch[k].I, batch[k].J = i, j
		if !r.classes.collapsed() {
			pairs++
			continue
		}
		n := int64(len(r.classes.membersOf(j)))
		if r.classes.twins(i, j) {
			pairs += n * (n + 1) / 2
		} else {
			pairs += n * int64(len(r.classes.membersOf(i)))
		}
	}
	return pairs
}

func (r *Reducer) add(p Pair) {
	if r.pairs = append(r.pairs, p); len(r.pairs) == matchBatch {
		r.flush()
	}
}

func (r *Reducer) flush() {
	r.outlet.Write(r.pairs)
	r.pairs = r.pairs[:0]
}

// translate is expand for rows that each stand for one record.
func (r *Reducer) translate(batch []Match) {
	places := r.classes.places
	r.pairs = scratch.Resize(r.pairs, len(batch))
	for k, m := range batch {
		r.pairs[k] = r.pair(places[m.I], places[m.J], m.Score)
	}
	r.flush()
}

func (r *Reducer) pair(left, right, score uint64) Pair {
	if r.across {
		return Pair{left, right, score}
	}
	return Pair{min(left, right), max(left, right), score}
}

// expand writes every pair.
func (r *Reducer) expand(batch []Match) {
	for _, m := range batch {
		rights := r.classes.membersOf(m.J)
		for _, left := range r.classes.membersOf(m.I) {
			for _, right := range rights {
				r.add(r.pair(left, right, m.Score))
			}
		}
		if r.classes.twins(m.I, m.J) {
			for k, left := range rights {
				for _, right := range rights[k+1:] {
					r.add(Pair{left, right, m.Score})
				}
			}
		}
	}
}

// link writes only the pairs that connect records which this reducer has not yet seen connected.
func (r *Reducer) link(batch []Match) {
	edge := func(a, b uint64) {
		if r.components.Union(a, b) {
			r.add(Pair{Left: a, Right: b})
		}
	}
	for _, m := range batch {
		if !r.rowSets.Union(m.I, m.J) {
			continue
		}
		edge(r.classes.membersOf(m.I)[0], r.classes.membersOf(m.J)[0])
		for _, row := range [2]uint32{m.I, m.J} {
			if members := r.classes.membersOf(row); !r.linked[row] {
				r.linked[row] = true
				for _, member := range members[1:] {
					edge(members[0], member)
				}
			}
		}
	}
}

// rank keeps the nearest partners of each row.
func (r *Reducer) rank(batch []Match) error {
	const reserveEvery = 1 << 16
	var kept int64
	for _, m := range batch {
		kept += r.offer(m.I, m.J, m.Score)
		if !r.across {
			kept += r.offer(m.J, m.I, m.Score)
		}
		if r.classes.twins(m.I, m.J) {
			kept += r.offer(m.J, m.J, m.Score)
		}
		if kept >= reserveEvery {
			if err := r.outlet.Reserve(kept); err != nil {
				return err
			}
			kept = 0
		}
	}
	return r.outlet.Reserve(kept)
}

// offer shows one row the members of another, and returns how many more pairs the row will write.
//
// Among equal values a row keeps one partner more than is wanted, since one may be the record itself. Once it has enough
// they are sorted, and nearer ones gather behind them until the list has doubled, so an offer is cheap however many are wanted.
func (r *Reducer) offer(row, other uint32, score uint64) int64 {
	members, least := r.classes.membersOf(other), &r.bars[row]
	beats := func(place uint64) bool {
		rough := score >> (r.detailBits & 63)
		return rough < least.score || rough == least.score && place <= least.place
	}
	if !beats(members[0]) {
		return 0
	}
	best, wanted := r.partners[row], r.goal.Best
	before, last := min(len(best), wanted), wanted-1
	if r.classes.collapsed() && !r.across {
		last++
	}
	for _, place := range members {
		if !beats(place) {
			break
		}
		if best = append(best, Pair{Right: place, Score: score}); len(best)-1 == last || len(best)/2 > last {
			slices.SortFunc(best, r.nearer)
			best, *least = best[:last+1], bar{best[last].Score >> r.detailBits, best[last].Right}
		}
	}
	r.partners[row] = best
	return int64(min(len(best), wanted)-before) * int64(len(r.classes.membersOf(row)))
}

func (r *Reducer) writePartners() {
	for row, best := range r.partners {
		if len(best) > r.goal.Best {
			slices.SortFunc(best, r.nearer)
		}
		for _, place := range r.classes.membersOf(uint32(row)) {
			wanted := r.goal.Best
			for _, partner := range best {
				if wanted > 0 && (r.across || partner.Right != place) {
					r.add(Pair{place, partner.Right, partner.Score})
					wanted--
				}
			}
		}
		r.partners[row] = best[:0]
	}
}

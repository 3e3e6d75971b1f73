package editdist

import (
	"fmt"
	"math"
	"slices"

	"example.com/simjoin/algorithms/join"
)

const (
	// cellKeys is how many keys a cell can have while those of one length stay in a core's own caches.
	cellKeys = 128 << 10
	// cellBytesPerKey makes [join.CellsFor] give cells of about that many.
	cellBytesPerKey = 4
	// maxEntries bounds a reducer's memory at about 100 MB.
	maxEntries = 4 << 20
)

// subsequenceKeys returns the number of keys of a string.
func (p *planner) subsequenceKeys(length int) float64 {
	return countSubsets(length, p.deletions(length))
}

// subsequence plans for all the strings that it can take or, if mixed, for those that it joins faster than Splitting.
func (p *planner) subsequence(mixed bool) (join.Candidate, error) {
	if p.Distance > maxShortEdits {
		return join.Candidate{}, fmt.Errorf("it takes distances up to %d", maxShortEdits)
	}
	maxLength, err := p.affordable(func(length int) float64 {
		if p.reach(length) > maxShortEdits {
			return math.Inf(1)
		}
		return p.subsequenceKeys(length)
	})
	if err != nil {
		return join.Candidate{}, err
	}
	if mixed {
		maxLength = p.breakEven(maxLength)
	}
	scheme := subsequence{Metric: p.Metric, MaxLength: maxLength, Cells: 1, MaxEntries: maxEntries}
	keys := p.total(maxLength, p.subsequenceKeys)

	distinct, pairs := p.tryKeys(scheme, keys)

	var c join.Candidate
	scheme.Window, c.Forecast = p.bestWindow(maxLength, keys)
	if scheme.Window.Size > 0 {
		scheme.Cells = join.CellsFor(max(c.ShuffleBytes, keys*cellBytesPerKey))
	}
	c.Scheme, c.Detail = scheme, fmt.Sprintf("cells by a window of %d from position %d", scheme.Window.Size, scheme.Window.Offset+1)
	c.MapCost, c.Reducers, c.ReducerCost = keys/max(p.in.Records(), 1), distinct, pairs
	c.CPUSeconds += c.ReducerCost*secondsPerGapTest + max(keys-distinct, 0)*secondsPerSharedKey
	return p.withLong(c, maxLength), nil
}

// tryKeys estimates how many of the input's keys are distinct, at most, and how many pairs of them are equal.
func (p *planner) tryKeys(scheme subsequence, keys float64) (distinct, pairs float64) {
	small, w := p.trialSample(keys), scheme.newWorker()
	w.open(small.routes(w))
	for entries := range w.keysByLength(0, 1) {
		distinct += float64(len(entries))
		met := map[uint64][]int{}
		for _, e := range w.buckets.dropLoners(entries, w.belowHash) {
			rows := met[e>>w.belowHash]
			distinct -= float64(min(len(rows), 1))
			if !slices.Contains(rows, w.rowOf(e)) {
				pairs += float64(len(rows))
				met[e>>w.belowHash] = append(rows, w.rowOf(e))
			}
		}
	}
	return distinct * small.perRow, pairs * small.perPair
}

// breakEven returns the length up to which Subsequence saves most over Splitting.
func (p *planner) breakEven(maxLength int) (best int) {
	const usualCopies = 8
	_, saved := p.trySplitting(0)
	for _, c := range p.lengths {
		if c.length <= maxLength {
			keys := p.subsequenceKeys(c.length)
			saved[c.length] -= (keys*secondsPerKey + min(keys, usualCopies)*secondsPerRow) * float64(c.rows) * p.perRow
		}
	}
	var sum, most float64
	for length := range maxLength + 1 {
		if sum += saved[length]; sum > most {
			best, most = length, sum
		}
	}
	// The strings near the divide go to both, so a small gain is none.
	const worthwhile = 0.2
	if most-sum < worthwhile*p.total(maxLength, p.subsequenceKeys)*secondsPerKey {
		return maxLength
	}
	return best
}

// bestWindow weighs the copies that a larger window costs against the crowding of cells that it spares.
func (p *planner) bestWindow(maxLength int, keys float64) (best window, forecast join.Forecast) {
	const maxRoutes = 1 << (8 * routeBytes)
	head, _ := p.sharedEnds()
	forecast = p.windowCost(best, maxLength, keys)
	for size := 1; ; size++ {
		// Where the window slides, each length of key has routes of its own.
		edits := p.deletions(maxLength)
		if float64(edits+1)*choose(size+edits, edits) > maxRoutes {
			return best, forecast
		}
		for _, offset := range []int{0, head + 1, head + 3} {
			if f := p.windowCost(window{offset, size}, maxLength, keys); f.CPUSeconds < forecast.CPUSeconds {
				best, forecast = window{offset, size}, f
			}
		}
		if size > best.Size+1 {
			return best, forecast
		}
	}
}

func (p *planner) windowCost(w window, maxLength int, keys float64) (f join.Forecast) {
	// Each deletion moves some of the window's symbols, or none.
	f.Communication = p.total(maxLength, func(length int) float64 {
		edits := p.deletions(length)
		return min(choose(w.Size+edits, edits), p.subsequenceKeys(length))
	})
	f.ShuffleBytes, f.CPUSeconds = join.ShuffleCost(f.Communication, routeBytes+p.meanBytes())
	crowding := p.crowding(w, maxLength)
	// Keys slow down as their cell outgrows the caches, a cell that is cut makes them again, and one core is not all.
	const slowerPerDoubling, cores = 0.2, 8
	slowdown := (1 + slowerPerDoubling*max(math.Log2(keys*crowding/cellKeys), 0)) *
		max(f.ShuffleBytes*crowding*4/float64(p.in.GroupBytes()), keys*crowding/(4*maxEntries), 1) * max(crowding*cores, 1)
	f.CPUSeconds += f.Communication*(secondsPerRow+p.meanBytes()*secondsPerSymbol) + keys*secondsPerKey*slowdown
	return f
}

// choose returns a binomial coefficient.
func choose(n, k int) float64 { return math.Round(countSubsets(n, k) - countSubsets(n, k-1)) }

package sweep

import (
	"example.com/simjoin/algorithms/hamming/scan"
)

const (
	maxPlanes = 4096
	// trialRows have enough pairs to show a rate of passing that matters.
	trialRows, fewestTrialRows = 192, 6
	secondsPerHit              = 8e-9
)

// A sieve is a kind of sketch and its width.
type sieve struct{ kind, planes int }

// A choice is a sieve with the time that it takes for a pair, in all.
type choice struct {
	sieve
	seconds float64
	// fitting is the share of the pairs whose sizes allow a match.
	fitting float64
}

// tune tries sieves on up to so many of the rows, which are each to be in the given number of pairs.
func (s *Sweeper) tune(rows []Row, tries int, pairsPerRow float64) choice {
	size := rows[len(rows)/2].Size
	sketch, decide := s.Measure.Seconds(size)
	// Unrelated sketches differ in half their bits at most, so with fewer planes than this nearly all would pass.
	fewestPlanes := func(kind int) int { return s.limit(kind, Range{size, size}, Range{size, size})/14 + 1 }
	best := choice{sieve{0, 1}, decide + secondsPerHit, 1}
	if tries = min(tries, trialRows, len(rows)); tries < fewestTrialRows {
		if planes := 3 * fewestPlanes(0); scan.SecondsPerPair(planes) < decide/4 {
			best.planes = min(planes, maxPlanes)
		}
		return best
	}
	s.samples = s.samples[:0]
	for k := range tries {
		s.samples = append(s.samples, rows[k*len(rows)/tries])
	}
	for kind := range s.Measure.Kinds() {
		const mostSteps = 6
		for step, planes := 0, fewestPlanes(kind); step < mostSteps && planes <= maxPlanes; step, planes = step+1, planes+(planes+1)/2 {
			// A plane is also cleared, copied and arranged, once for each row.
			const secondsPerPlane = 2e-9
			fixed := scan.SecondsPerPair(planes) + float64(planes)*secondsPerPlane/pairsPerRow
			if fixed >= best.seconds {
				break
			}
			passing, fitting := s.try(sieve{kind, planes})
			best.fitting = fitting
			if seconds := fixed + passing*(decide+secondsPerHit); seconds < best.seconds {
				best.sieve, best.seconds = sieve{kind, planes}, seconds
			}
		}
		if best.seconds*pairsPerRow < sketch/4 { // too little is left to gain
			break
		}
	}
	return best
}

// try returns the share of the samples' pairs that pass a sieve, of those whose sizes fit, and the share of those.
func (s *Sweeper) try(by sieve) (passing, fitting float64) {
	s.fill(s.samples, by)
	s.arrange(s.samples, func(int) bool { return true })
	passed := 0
	tests := s.scan(by.kind, len(s.samples), 0, func(_ uint32, hits []scan.Hit) {
		for _, hit := range hits {
			passed += hit.Len()
		}
	}, func(uint32) {})
	return float64(passed) / float64(max(tests, 1)), float64(tests) / band{rows: s.samples}.pairs()
}

// A Cost is the mean work of a sweep.
type Cost struct {
	// Fitting is the share of all pairs that are tested.
	Fitting float64
	// PerPair, for any two rows, and PerRow are in seconds.
	PerPair, PerRow float64
}

// Forecast returns the cost of sweeping many rows like these, which are in order of size.
func (s *Sweeper) Forecast(rows []Row) (c Cost) {
	const manyPairsPerRow = 1e4
	all := max(band{rows: rows}.pairs(), 1)
	s.bands(rows, func(b band) {
		chosen := s.tune(b.rows, len(b.rows), manyPairsPerRow)
		sketch, _ := s.Measure.Seconds(b.rows[len(b.rows)/2].Size)
		share := chosen.fitting * b.pairs() / all
		c.Fitting += share
		c.PerPair += share * chosen.seconds
		c.PerRow += sketch * float64(len(b.rows)) / float64(len(rows))
	})
	c.PerPair = max(c.PerPair, scan.SecondsPerPair(1))
	return c
}

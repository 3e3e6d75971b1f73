package editdist

import (
	"fmt"
	"math"

	"example.com/simjoin/algorithms/editdist/internal/signatures"
	"example.com/simjoin/algorithms/join"
)

// The seconds that the steps take, fitted to an AMD EPYC.
const (
	secondsPerRow       = 25e-9  // to make a payload and take it apart
	secondsPerSymbol    = 1e-9   // to hash it for a signature or a cell
	secondsPerKey       = 4e-9   // of Subsequence, while a cell fits the cache
	secondsPerSharedKey = 30e-9  // more, if another entry has it too
	secondsPerGapTest   = 1.5e-9 // of two entries of Subsequence
	secondsPerProbe     = 50e-9
	secondsPerOwner     = 100e-9
	secondsPerPair      = 8e-9
	secondsPerColumn    = 0.9e-9
	secondsPerRuleKey   = 150e-9
	secondsPerRuleTest  = 100e-9
)

const (
	// sampleRows keeps a plan within about a millisecond.
	sampleRows = 1024
	// maxKeys is the number of keys beyond which a string is left to Splitting.
	maxKeys = 20_000
)

// A planner fits the algorithms to one input.
type planner struct {
	Metric
	*sample
	in       *join.Input
	alphabet []rune
	// symbolBits is how well one symbol tells strings apart.
	symbolBits float64
}

// Plan implements [join.Metric].
func (m Metric) Plan(algorithm string, in *join.Input) (join.Candidate, error) {
	if err := m.Check(); err != nil {
		return join.Candidate{}, err
	}
	m.Distance = min(m.Distance, 2*MaxLength)
	p := &planner{Metric: m, sample: newSample(in, int(min(sampleRows/8+in.Records()/500, sampleRows))), in: in}
	p.alphabet, p.symbolBits = p.symbols()
	switch algorithm {
	case Naive:
		return p.naive(), nil
	case Splitting:
		return p.splitting(0), nil
	case Subsequence, Mixed:
		return p.subsequence(algorithm == Mixed)
	case Ball1, Ball2:
		return p.ball(algorithm == Ball2)
	case Anchors:
		return p.anchors()
	default:
		return join.Candidate{}, fmt.Errorf("unknown algorithm %q", algorithm)
	}
}

// gram returns the number of symbols that hold so many bits.
func (p *planner) gram(bits float64) int { return int(min(max(math.Ceil(bits/p.symbolBits), 1), 8)) }

// signatureGram makes grams about as various as a signature has bits.
func (p *planner) signatureGram() int { return p.gram(7) }

// trialSample returns as many rows as are worth trying, given the number of keys of the whole input.
func (p *planner) trialSample(keys float64) *sample {
	const share, fewestKeys, mostKeys = 1e-3, 2000, 200_000
	affordable := min(max(share*keys, fewestKeys), mostKeys)
	return newSample(p.in, int(min(affordable*p.in.Records()/max(keys, 1), sampleRows)))
}

// A trial adds up what the pairs of a sample cost, by the longer length. Its last element is for all long strings.
type trial [maxShortLength + 2]float64

func (t *trial) add(length int, seconds float64) { t[min(length, len(t)-1)] += seconds }

// tested allows for the buckets of Splitting being short, and its pairs often met by several pieces.
func (t *trial) tested(length, limit int, pairs int64, passed int) {
	t.add(length, float64(pairs)*2*signatures.SecondsPerTest()+float64(passed)*(secondsPerOwner+secondsToDecide(length, limit)))
}

func (t *trial) total() (seconds float64) {
	for _, s := range t {
		seconds += s
	}
	return seconds
}

func (p *planner) naive() join.Candidate {
	scheme := naive{Metric: p.Metric}
	worker := scheme.newWorker()
	cost := worker.sweeper.Forecast(worker.open(&p.values))
	c, maxRows := join.PlanNaive(p.in, p.meanBytes(), secondsPerRow+cost.PerRow, cost.PerPair)
	scheme.MaxRows = maxRows
	c.Scheme, c.ReducerCost = scheme, cost.Fitting*p.in.Pairs()
	return c
}

// splitting plans for the pairs with a string of at least the given length.
func (p *planner) splitting(minLength int) join.Candidate {
	c, _ := p.trySplitting(minLength)
	return c
}

// trySplitting also returns the forecast seconds by length.
func (p *planner) trySplitting(minLength int) (c join.Candidate, seconds trial) {
	scheme := splitting{Metric: p.Metric, MinLength: minLength, Gram: p.signatureGram(), CellGram: 1, Cells: 1}
	scheme.Head, scheme.Tail = p.sharedEnds()
	worker := scheme.newWorker()

	// The fewer the cells, the shorter a minimizer can be, and the more shifts share it.
	const spareBits = 3
	bytes := p.total(MaxLength, func(length int) float64 { return float64(length * min(len(worker.probesOf(length)), 1)) })
	scheme.CellGram = p.gram(math.Log2(float64(join.CellsFor(bytes))) + spareBits)
	var keys, mostPieces float64
	for _, count := range p.lengths {
		length, records := count.length, float64(count.rows)*p.perRow
		var copies, probes float64
		for _, probe := range worker.probesOf(length) {
			shifts := float64(max(probe.last-probe.first+1, 1))
			grams := float64(max(int(probe.class.pieces[probe.piece].length)-scheme.CellGram+1, 1))
			copies += 1 + (shifts-1)*2/(grams+1)
			probes += shifts
			mostPieces = max(mostPieces, float64(len(probe.class.pieces)))
		}
		shuffled, shuffling := join.ShuffleCost(copies, float64(probeBytes+length))
		seconds.add(length, (shuffling+copies*secondsPerRow+probes*secondsPerProbe+copies*float64(length)*secondsPerSymbol)*records)
		c.Communication += copies * records
		c.ShuffleBytes += shuffled * records
		keys += probes * records
	}
	if keys > 0 {
		small := p.trialSample(keys)
		worker.trial = &trial{}
		work := small.work(worker)
		c.Reducers, c.ReducerCost = float64(work.Keys)*small.perRow, float64(work.Comparisons)*small.perPair
		for length, pairSeconds := range worker.trial {
			seconds[length] += pairSeconds * small.perPair
		}
	}
	scheme.Cells = join.CellsFor(c.ShuffleBytes)
	c.Scheme, c.Detail = scheme, fmt.Sprintf("pieces: up to %.0f", mostPieces)
	c.MapCost, c.CPUSeconds = keys/max(p.in.Records(), 1), seconds.total()
	return c, seconds
}

// withLong completes the plan of an algorithm for the strings up to some length.
func (p *planner) withLong(c join.Candidate, maxLength int) join.Candidate {
	long := p.splitting(maxLength + 1)
	c.Scheme = byLength{c.Scheme, long.Scheme.(splitting)}
	c.Detail += fmt.Sprintf("; splitting beyond %d symbols", maxLength)
	c.MapCost += long.MapCost
	c.Reducers += long.Reducers
	c.Communication += long.Communication
	c.ReducerCost += long.ReducerCost
	c.ShuffleBytes += long.ShuffleBytes
	c.CPUSeconds += long.CPUSeconds
	return c
}

// affordable returns the greatest length up to which every string has few enough keys. It is an error if that leaves out
// the whole sample.
func (p *planner) affordable(keys func(length int) float64) (maxLength int, err error) {
	for maxLength = -1; maxLength < maxShortLength && keys(maxLength+1) <= maxKeys; {
		maxLength++
	}
	if maxLength < 0 || len(p.rows) > 0 && p.total(maxLength, func(int) float64 { return 1 }) == 0 && p.perRow > 0 {
		return 0, fmt.Errorf("it takes strings of up to %d symbols with up to %d keys each, and these are beyond that", maxShortLength, maxKeys)
	}
	return maxLength, nil
}

package editdist

import (
	"fmt"
	"math"

	"example.com/simjoin/algorithms/join"
)

// ball plans Ball-1, or with halfway set Ball-2. It folds the alphabet until a typical string has few enough keys.
func (p *planner) ball(halfway bool) (join.Candidate, error) {
	const mostLetters, fewestLetters = 32, 2
	letters := alphabet{Common: p.alphabet[:min(len(p.alphabet), mostLetters)]}
	letters.Letters = max(len(letters.Common), fewestLetters)
	keys := func(length int) float64 {
		if halfway {
			return letters.ballSize(p.Measure, length, half(p.reach(length)))
		}
		return letters.ballSize(p.Measure, length, p.reach(length))
	}
	for typical := min(int(p.meanBytes()), maxShortLength); letters.Letters > fewestLetters && keys(typical) > maxKeys/4; {
		letters.Letters--
	}
	maxLength, err := p.affordable(keys)
	if err != nil {
		return join.Candidate{}, err
	}
	settings := ball1{rule{p.Metric, maxLength}, letters}
	var c join.Candidate
	if bits := min(p.symbolBits, math.Log2(float64(letters.Letters))); halfway {
		c = p.keyed(ball2(settings), maxLength, keys, bits)
	} else {
		// Half the keys are larger than the string, and only strings at home are compared.
		c = p.keyed(settings, maxLength, func(length int) float64 { return keys(length) / 2 }, bits)
		c.ReducerCost /= max(c.MapCost, 1)
	}
	c.Detail = fmt.Sprintf("%d letters", letters.Letters)
	return p.withLong(timed(c), maxLength), nil
}

func (p *planner) anchors() (join.Candidate, error) {
	maxLength, err := p.affordable(p.subsequenceKeys)
	if err != nil {
		return join.Candidate{}, err
	}
	settings := anchors{rule{p.Metric, maxLength}, p.deletions(int(p.meanBytes()))}
	bits := p.symbolBits * max(1-float64(settings.Drop)/max(p.meanBytes(), 1), 0)
	c := p.keyed(settings, maxLength, p.subsequenceKeys, bits)
	// An anchor is a prefix, and real text shares those far more than random strings do.
	prefix := window{Size: max(int(p.meanBytes())-2*settings.Drop, 0)}
	c.ReducerCost = max(c.ReducerCost, p.in.Pairs()*p.crowding(prefix, maxLength))
	c.Detail = fmt.Sprintf("homes without the last %d symbols", settings.Drop)
	return p.withLong(timed(c), maxLength), nil
}

// keyed forecasts a rule as the paper does, for keys that are random strings with so many bits a symbol.
func (p *planner) keyed(r join.Rule, maxLength int, keys func(length int) float64, bits float64) (c join.Candidate) {
	c.Communication = p.total(maxLength, keys)
	c.MapCost = c.Communication / max(p.in.Records(), 1)
	possible := math.Exp2(bits * min(p.meanBytes(), float64(maxLength)))
	c.Reducers = min(c.Communication, possible)
	c.ReducerCost = p.in.Pairs() * c.MapCost * min(c.MapCost/possible, 1)
	c.ShuffleBytes, c.CPUSeconds = join.ShuffleCost(c.Communication, join.KeyBytes+p.meanBytes())
	c.Scheme = join.Keyed{Rule: r, Shape: p.layout(join.CellsFor(c.ShuffleBytes))}
	return c
}

// timed adds the time of a rule's keys and tests to that of its shuffle. Real text crowds keys more than the paper's
// model does, so it allows for a test at every key.
func timed(c join.Candidate) join.Candidate {
	c.CPUSeconds += c.Communication*secondsPerRuleKey + max(c.ReducerCost, c.Communication)*secondsPerRuleTest
	return c
}

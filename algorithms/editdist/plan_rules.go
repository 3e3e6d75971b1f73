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
	return p.withLong(c, maxLength), nil
}

func (p *planner) anchors() (join.Candidate, error) {
	maxLength, err := p.affordable(p.subsequenceKeys)
	if err != nil {
		return join.Candidate{}, err
	}
	settings := anchors{rule{p.Metric, maxLength}, p.deletions(int(p.meanBytes()))}
	bits := p.symbolBits * max(1-float64(settings.Drop)/max(p.meanBytes(), 1), 0)
	c := p.keyed(settings, maxLength, p.subsequenceKeys, bits)
	c.Detail = fmt.Sprintf("anchors %d symbols shorter", settings.Drop)
	return p.withLong(c, maxLength), nil
}

// keyed forecasts a rule as the paper does, for keys that are random strings with so many bits a symbol.
func (p *planner) keyed(r join.Rule, maxLength int, keys func(length int) float64, bits float64) (c join.Candidate) {
	c.Communication = p.total(maxLength, keys)
	c.MapCost = c.Communication / max(p.in.Records(), 1)
	possible := math.Exp2(bits * min(p.meanBytes(), maxShortLength))
	c.Reducers = min(c.Communication, possible)
	c.ReducerCost = p.in.Pairs() * c.MapCost * min(c.MapCost/possible, 1)
	c.ShuffleBytes, c.CPUSeconds = join.ShuffleCost(c.Communication, join.KeyBytes+p.meanBytes())
	// Real text crowds its keys far more than random strings do, and at least as much as it does those of Subsequence,
	// so the time allows for a test at every key.
	c.CPUSeconds += c.Communication*secondsPerRuleKey + max(c.ReducerCost, c.Communication)*secondsPerRuleTest
	c.Scheme = join.Keyed{Rule: r, Shape: p.layout(join.CellsFor(c.ShuffleBytes))}
	return c
}

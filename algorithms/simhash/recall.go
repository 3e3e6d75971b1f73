package simhash

import "math"

// Recall returns the least probability that two sets of at least a given Jaccard similarity have fingerprints within distance.
//
// Charikar's angle gives it for large sets. Small sets fare worse, since one vote often decides a bit: 4 elements out of 5
// differ in 19% of their bits, and 400 out of 500 in 15%. So their votes are counted exactly.
func Recall(width, distance int, similarity float64) float64 {
	const mostUnshared, rounding = 8, 1e-9 // with more unshared elements, the angle is as good
	least := within(width, distance, math.Acos(2*similarity/(1+similarity))/math.Pi)
	for unshared := 1; unshared <= mostUnshared && similarity < 1-rounding; unshared++ {
		fewest := int(math.Ceil(float64(unshared)*similarity/(1-similarity) - rounding))
		// Sets of odd and of even size behave differently.
		for shared := max(fewest, 1); shared <= fewest+1; shared++ {
			for first := range unshared/2 + 1 {
				least = min(least, pair{shared, first, unshared - first}.recall(width, distance))
			}
		}
	}
	return least
}

// ChooseDistance returns the least distance whose [Recall] is as wanted.
func ChooseDistance(width int, similarity, recall float64) (distance int) {
	for distance < width && Recall(width, distance, similarity) < recall {
		distance++
	}
	return distance
}

// A pair counts the elements, or the votes, that two sets share and that each has alone.
type pair struct{ shared, first, second int }

// recall adds the casting vote of each set of even size. Two sets share it if they share their least element.
func (p pair) recall(width, distance int) float64 {
	castsFirst, castsSecond := 1-(p.shared+p.first)%2, 1-(p.shared+p.second)%2
	alike := float64(castsFirst*castsSecond*p.shared) / float64(p.shared+p.first+p.second)
	recall := (1 - alike) * within(width, distance, pair{p.shared, p.first + castsFirst, p.second + castsSecond}.disagreement())
	if alike > 0 {
		recall += alike * within(width, distance, pair{p.shared + 1, p.first, p.second}.disagreement())
	}
	return recall
}

// disagreement returns the probability that two odd numbers of votes have different majorities.
func (p pair) disagreement() (chance float64) {
	// Unless the shared votes are close, they decide both.
	reach := max(p.first, p.second)
	for ayes := max(p.shared/2-reach, 0); ayes <= min(p.shared/2+reach, p.shared); ayes++ {
		loses := func(own int) float64 { return within(own, (p.shared+own)/2-ayes, 0.5) }
		a, b := loses(p.first), loses(p.second)
		chance += binomial(p.shared, ayes, 0.5) * (a*(1-b) + b*(1-a))
	}
	return chance
}

// within returns the probability of at most that many successes.
func within(trials, successes int, chance float64) (sum float64) {
	for n := range min(successes, trials) + 1 {
		sum += binomial(trials, n, chance)
	}
	return min(sum, 1)
}

func binomial(trials, successes int, chance float64) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	logChance := logFactorial(trials) - logFactorial(successes) - logFactorial(trials-successes) + float64(trials-successes)*math.Log1p(-chance)
	if successes > 0 {
		logChance += float64(successes) * math.Log(chance)
	}
	return math.Exp(logChance)
}

package hamming

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/simjoin/algorithms/hamming/scan"
)

// A split is pieces that between them find every pair, with what a sample says of a typical one.
type split struct {
	pieces []piece
	// excess is the share of all pairs that are near on the piece beyond what its weight explains.
	excess float64
	// crowded is the index of the piece with the most.
	crowded int
	sieve
}

// A sieve is the size of the sketches, and how many pairs get past them to be measured.
type sieve struct {
	planes int
	// chance is the share of the compared pairs that pass by luck.
	chance float64
	// alike is the share of all pairs that are compared and pass, which in clustered data is more.
	alike float64
}

// passed returns the number of pairs to measure, when some of them are compared.
func (s sieve) passed(pairs, compared float64) float64 { return max(s.chance*compared, s.alike*pairs) }

// splits returns the ways worth trying to cut the strings: with no radius, and then with ever fewer pieces.
func (s *survey) splits() (all []split) {
	const maxRadius = 3
	// With less weight than this, most pairs are near on some piece.
	if s.totalWeight < 1.5*float64(s.Distance+1) {
		return nil
	}
	last := 0
	for radius := range maxRadius + 1 {
		if count := (s.Distance + 1 + radius) / (radius + 1); count != last {
			all, last = append(all, s.measure(s.cut(count), true)), count
		}
	}
	return all
}

// cut makes a number of pieces that let about the same share of pairs through.
func (s *survey) cut(count int) []piece {
	mean, spare := s.totalWeight/float64(count), s.Distance+1-count
	// A radius greater by one takes about three more bits to make up for.
	bonus := min(3, mean/2)
	pieces := make([]piece, count)
	bit, owed := 0, 0.0
	for i := range pieces {
		radius, from := (spare+i)/count, bit
		owed += mean + bonus*(float64(radius)-float64(spare)/float64(count))
		for bit < s.Bits && (owed > s.weights[bit]/2 || i == count-1) {
			owed -= s.weights[bit]
			bit++
		}
		p := newPiece(from, bit, radius)
		for b := from; b < bit && radius > 0; b++ {
			p.Ranked = append(p.Ranked, b)
		}
		slices.SortStableFunc(p.Ranked, func(a, b int) int { return cmp.Compare(s.weights[b], s.weights[a]) })
		pieces[i] = p
	}
	return pieces
}

// measure tries a few of the pieces on the sample, and gives each its chain. Unless short, a chain is the whole string.
func (s *survey) measure(pieces []piece, short bool) split {
	const probes, usualKeyBits = 4, 14
	result, tried := split{pieces: pieces}, min(probes, len(pieces))
	most := 0.0
	for i := range tried {
		index := (2*i + 1) * len(pieces) / (2 * tried)
		excess := s.excess(&pieces[index])
		if result.excess += excess / float64(tried); excess > most {
			most, result.crowded = excess, index
		}
	}
	result.excess = max(result.excess, 0)

	middle := len(pieces) / 2
	compared := min(nearShare(min(s.weight(&pieces[middle]), usualKeyBits), pieces[middle].Radius)+result.excess, 1)
	var reach float64
	result.sieve, reach = s.bestSieve(pieces, middle, compared, short)
	for i := range pieces {
		pieces[i].Chain, _ = s.chain(pieces, i, result.planes, reach)
	}
	return result
}

// bestSieve weighs the time to scan the sketches of a piece's chain against the time to measure the pairs that pass, given
// the share of all pairs that are compared. It also returns the reach of the chain.
func (s *survey) bestSieve(pieces []piece, index int, compared float64, short bool) (best sieve, bestReach float64) {
	whole, least := (s.Bits+31)/32, math.Inf(1)
	for planes := 1; compared*scan.SecondsPerPair(planes) < least; planes = min(planes+1+planes/4, whole) {
		// A longer chain fills the sketch better, but has a greater limit.
		reaches := []float64{math.Inf(1), 28 * float64(planes), 56 * float64(planes)}
		if !short {
			reaches = reaches[:1]
		}
		for i, reach := range reaches {
			chain, weight := s.chain(pieces, index, planes, reach)
			if i > 0 && chain.Limit == s.Distance {
				break
			}
			option := sieve{planes: planes, chance: nearShare(min(weight, float64(32*planes)), chain.Limit)}
			if option.chance > 0.1 && (planes < whole || i > 0) {
				continue
			}
			pass, alike := s.passing(s.sample, chain, &pieces[index])
			option.chance, option.alike = max(option.chance, pass), alike
			seconds := compared*scan.SecondsPerPair(planes) + s.measureSeconds(option.passed(1, compared), compared, true)
			if seconds < least {
				best, bestReach, least = option, reach, seconds
			}
		}
		if planes == whole {
			break
		}
	}
	return best, bestReach
}

// chain returns the filter of pieces[index] and those after it, up to the first that brings their weight to reach, and
// that weight. The piece's own does not count, since the pairs that are compared are alike there.
func (s *survey) chain(pieces []piece, index, planes int, reach float64) (f filter, weight float64) {
	p := &pieces[index]
	if total := s.totalWeight - s.weight(p); total <= reach {
		return filter{s.whole.Bits, s.Distance, planes}, total
	}
	limit, last := p.Radius, index
	for weight < reach && (last+1)%len(pieces) != index {
		last = (last + 1) % len(pieces)
		limit += pieces[last].Radius + 1
		weight += s.weight(&pieces[last])
	}
	if last >= index {
		return filter{scan.Selection{}.And(p.From, pieces[last].To), limit, planes}, weight
	}
	return filter{scan.Selection{}.And(p.From, s.Bits).And(0, pieces[last].To), limit, planes}, weight
}

func (s sieve) String() string { return fmt.Sprintf("%s scan of %d bits", scan.Kernel(), 32*s.planes) }

// String describes the pieces in a few words.
func (s split) String() string {
	span := func(of func(p piece) int) string {
		least, most := math.MaxInt, 0
		for _, p := range s.pieces {
			least, most = min(least, of(p)), max(most, of(p))
		}
		if least == most {
			return fmt.Sprint(most)
		}
		return fmt.Sprintf("%d to %d", least, most)
	}
	text := fmt.Sprintf("%d pieces of %s bits", len(s.pieces), span(func(p piece) int { return p.To - p.From }))
	if len(s.pieces) == 1 {
		text = "1 piece"
	}
	if radii := span(func(p piece) int { return p.Radius }); radii != "0" {
		text += " with radius " + radii
	}
	return text
}

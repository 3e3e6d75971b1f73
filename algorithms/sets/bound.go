package sets

import "math"

// A bound is all that the algorithms know of a measure. Two sets of sizes small <= large can match only if
//
//	overlap >= perSmall*small + perLarge*large - free.
//
// The size of a weighted set is the sum of its weights, and an overlap is the sum of the smaller weights.
type bound struct{ perSmall, perLarge, free float64 }

func (m Metric) bound() bound {
	var b bound
	t := m.Threshold.Float()
	switch m.Measure.Kind {
	case Cosine:
		// The chord under t*sqrt(small*large), from small = t²*large to small = large.
		b = bound{perSmall: t / (1 + t), perLarge: t * t / (1 + t)}
	case Overlap, Containment:
		b = bound{perSmall: t}
	default:
		// S >= u/v solved for I, with D = small + large - 2I and O = universe - small - large + I.
		s, u, v := m.Measure.coefficients(), m.Threshold.Num, m.Threshold.Den
		agree, differ := float64(v-u), float64(u*int64(s.ZPrime)-v*int64(s.Z))
		neither := float64(s.Y) * agree
		scale := float64(s.X)*agree + neither + 2*differ
		b = bound{(neither + differ) / scale, (neither + differ) / scale, neither * float64(m.Universe) / scale}
	}
	// Loosened by far more than the rounding errors of these figures, or of a sum of millions of weights.
	const spare = 1e-9
	return bound{b.perSmall * (1 - spare), b.perLarge - 2*spare, b.free * (1 + spare)}
}

// need returns the least overlap of a matching pair. If it is not above 0, even disjoint sets may match.
func (b bound) need(small, large float64) float64 {
	return b.perSmall*small + b.perLarge*large - b.free
}

// smallest returns the least size that can match a set of the given size: the length filter.
func (b bound) smallest(size float64) float64 {
	return min(max((b.perLarge*size-b.free)/(1-b.perSmall), 0), size)
}

// needAsLarger returns the least overlap of a set with any partner whose size is from floor to its own.
func (b bound) needAsLarger(size, floor float64) float64 {
	return b.need(max(floor, b.smallest(size)), size)
}

// spread returns the most by which a matching pair can differ: the size of its symmetric difference.
func (b bound) spread(small, large float64) float64 { return small + large - 2*b.need(small, large) }

// largest returns the greatest size that can match a set of the given size.
func (b bound) largest(size float64) float64 {
	if b.perLarge <= 0 {
		return math.Inf(1)
	}
	return ((1-b.perSmall)*size + b.free) / b.perLarge
}

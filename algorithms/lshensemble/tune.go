package lshensemble

// missWeight is how much worse it is to miss a match than to nominate a set in vain, which costs only its verification.
const missWeight = 4

// jaccard returns the similarity of a set to a query of which it contains the given share.
func jaccard(containment float64, size, query int) float64 {
	return containment / (1 + float64(size)/float64(query) - containment)
}

// tune chooses how many trees to search, and how many rows must agree in one, for sets of the given size. It minimises
// the mean chance of nominating a set below the threshold plus the weighted mean chance of missing one above it.
func tune(size, query int, threshold float64) (bands, rows int) {
	const steps = 12
	most := max(threshold, min(1, float64(size)/float64(query)))
	var loss [depth][trees]float64
	add := func(containment, weight float64) {
		similarity, agree := jaccard(containment, size, query), 1.0
		for r := range loss {
			agree *= similarity
			missed := 1.0
			for b := range loss[r] {
				missed *= 1 - agree
				loss[r][b] += weight * missed
			}
		}
	}
	for step := range steps {
		along := (float64(step) + 0.5) / steps
		add(along*threshold, -1) // a chance of nomination is 1 less that of a miss, and the 1 makes no difference
		add(threshold+along*(most-threshold), missWeight)
	}
	bands, rows = 1, 1
	for r := range loss {
		for b := range loss[r] {
			if loss[r][b] < loss[rows-1][bands-1] {
				bands, rows = b+1, r+1
			}
		}
	}
	return bands, rows
}

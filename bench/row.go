package main

import (
	"errors"
	"slices"
)

// A row is the figures of one tool in one case.
type row struct {
	Case, Tool string
	usage              // medians
	Ratio      float64 // of its wall time to ours
	Rounds     int
	Cells      []string // from the suite's Check
	Excuse     string   // why there are no figures

	Every                  int // as in [Tool]
	Peer, Forced, Unpaired bool
}

// rowsOf sums up the results of a case, or says why it has none.
func rowsOf(c Case, results []*result, err error) (rows []row) {
	if errors.Is(err, errMissing) {
		return []row{{Case: c.Name, Excuse: err.Error()}}
	} else if err != nil {
		return []row{{Case: c.Name, Excuse: "**failed**: " + err.Error()}}
	}
	for _, r := range results {
		summed := row{Case: c.Name, Tool: r.tool.Name, Every: r.tool.Every, Peer: r.peer, Forced: r.tool.forced, Unpaired: r.unpaired}
		if r.excuse != nil {
			summed.Excuse = r.tool.Name + ": " + r.excuse.Error()
		} else {
			summed.usage, summed.Rounds, summed.Cells = medians(r.runs), len(r.runs), r.cells
			if !c.SelfTimed {
				summed.Ratio = ratio(r, results[0])
			}
		}
		rows = append(rows, summed)
	}
	return rows
}

// byCase cuts rows into those of each case. The first of each is ours.
func byCase(rows []row) (cases [][]row) {
	for i, r := range rows {
		if i == 0 || r.Case != rows[i-1].Case {
			cases = append(cases, nil)
		}
		cases[len(cases)-1] = append(cases[len(cases)-1], r)
	}
	return cases
}

// fastest returns the row with the least ratio, of those that have one and are wanted.
func fastest(rows []row, wanted func(row) bool) (best row, found bool) {
	for _, r := range rows {
		if r.Ratio > 0 && wanted(r) && (!found || r.Ratio < best.Ratio) {
			best, found = r, true
		}
	}
	return best, found
}

func isPeer(r row) bool   { return r.Peer }
func isForced(r row) bool { return r.Forced }

// ratio is the median, over the rounds, of a's wall time divided by b's. Unpaired runs give a ratio of medians.
func ratio(a, b *result) float64 {
	if a.unpaired {
		return medians(a.runs).Wall / medians(b.runs).Wall
	}
	ratios := make([]float64, len(a.runs))
	for i := range ratios {
		ratios[i] = a.runs[i].Wall / b.runs[i].Wall
	}
	return median(ratios)
}

func medians(runs []usage) usage {
	var wall, cpu, memory []float64
	for _, u := range runs {
		wall, cpu, memory = append(wall, u.Wall), append(cpu, u.CPU), append(memory, u.Memory)
	}
	return usage{median(wall), median(cpu), median(memory)}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

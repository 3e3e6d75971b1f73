package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// The planner should come within this factor of the best forced algorithm, on cases that take over a second.
const plannerSlack = 1.5

// A table prints one suite's results as they arrive.
type table struct {
	out     io.Writer
	suite   Suite
	columns []string // nil until the heading is printed
	notes   []string
}

// add prints the rows of a case, or why it has none.
func (t *table) add(name string, results []*result, err error) {
	if t.columns == nil {
		t.columns = append([]string{"Case", "Tool", "Wall s", "CPU s", "Peak MB", "Ratio"}, t.suite.Columns...)
		fmt.Fprintf(t.out, "\n### %s\n\n", t.suite.Name)
		t.row(t.columns...)
		fmt.Fprintf(t.out, "|---|---|%s\n", strings.Repeat("--:|", len(t.columns)-2))
	}
	if errors.Is(err, errMissing) {
		t.row(name, err.Error())
	} else if err != nil {
		t.row(name, "**failed**: "+err.Error())
	}
	for _, r := range results {
		if r.excuse != nil {
			t.row(name, r.tool.Name+": "+r.excuse.Error())
			continue
		}
		label, m := r.tool.Name, medians(r.runs)
		if r.tool.Every > 1 {
			label += fmt.Sprintf(" (extrapolated from 1 in %d)", r.tool.Every)
		}
		if r.unpaired {
			label += " (unpaired)"
		}
		cells := []string{name, label, figure(m.Wall), figure(m.CPU), fmt.Sprintf("%.0f", m.Memory/1e6), figure(ratio(r, results[0]))}
		t.row(append(cells, r.cells...)...)
	}
	t.judgePlanner(name, results)
}

// judgePlanner notes how our own choice of algorithm compares with the best forced one.
func (t *table) judgePlanner(name string, results []*result) {
	forced := slices.DeleteFunc(slices.Clone(results), func(r *result) bool { return !r.tool.forced || r.excuse != nil })
	if len(forced) == 0 {
		return
	}
	ours := results[0]
	best := slices.MinFunc(forced, func(a, b *result) int { return cmp.Compare(ratio(a, ours), ratio(b, ours)) })
	factor := ratio(ours, best)
	note := fmt.Sprintf("- %s: auto takes %s times as long as the best forced algorithm (%s)", name, figure(factor), best.tool.Name)
	if factor > plannerSlack && medians(ours.runs).Wall > 1 {
		note += fmt.Sprintf(", **over the %g allowed**", plannerSlack)
	}
	t.notes = append(t.notes, note+".")
}

func (t *table) finish() {
	if len(t.notes) > 0 {
		fmt.Fprintf(t.out, "\n%s\n", strings.Join(t.notes, "\n"))
	}
}

// row prints the first line of each cell, and pads the row with empty cells.
func (t *table) row(cells ...string) {
	padded := make([]string, len(t.columns))
	copy(padded, cells)
	for _, cell := range padded {
		line, _, _ := strings.Cut(cell, "\n")
		fmt.Fprintf(t.out, "| %s ", strings.ReplaceAll(line, "|", `\|`))
	}
	fmt.Fprintln(t.out, "|")
}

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

// figure gives three significant digits, with at most three decimals and no exponent.
func figure(x float64) string {
	decimals := min(max(2-math.Floor(math.Log10(x)), 0), 3)
	return strconv.FormatFloat(x, 'f', int(decimals), 64)
}

// machine describes the cores that every tool inherits.
func machine() string {
	model := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); found != nil {
		model = string(found[1])
	}
	return fmt.Sprintf("%d cores of %s; %s", runtime.NumCPU(), model, runtime.Version())
}

package main

import (
	"fmt"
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

// fullTable has a row for each tool of each case.
func fullTable(suite Suite, rows []row) string {
	table := [][]string{append([]string{"Case", "Tool", "Wall s", "CPU s", "Peak MB", "Ratio"}, suite.Columns...)}
	for _, r := range rows {
		if r.Excuse != "" {
			table = append(table, []string{r.Case, r.Excuse})
			continue
		}
		label := r.Tool
		if r.Every > 1 {
			label += fmt.Sprintf(" (extrapolated from 1 in %d)", r.Every)
		}
		if r.Unpaired {
			label += " (unpaired)"
		}
		table = append(table, slices.Concat([]string{r.Case, label}, r.figures(), []string{figure(r.Ratio) + r.caveat()}, r.Cells))
	}
	return markdown(table, 2)
}

// grid has a row for each case: our figures, then the wall time and the ratio of each other tool.
func grid(suite Suite, rows []row) string {
	var tools []string
	for _, ofCase := range byCase(rows) {
		for _, r := range ofCase[1:] {
			if !slices.Contains(tools, r.Tool) {
				tools = append(tools, r.Tool)
			}
		}
	}
	table := [][]string{slices.Concat([]string{"Case"}, suite.Columns, []string{"Wall s", "CPU s", "Peak MB"}, tools)}
	for _, ofCase := range byCase(rows) {
		ours, others := ofCase[0], make([]string, len(tools))
		rival, _ := fastest(ofCase, isPeer)
		for _, r := range ofCase[1:] {
			others[slices.Index(tools, r.Tool)] = r.gridCell(r.Tool == rival.Tool)
		}
		own := make([]string, len(suite.Columns))
		copy(own, ours.Cells)
		table = append(table, slices.Concat([]string{ours.Case}, own, ours.figures(), others))
	}
	return markdown(table, 1)
}

func (r row) figures() []string {
	return []string{figure(r.Wall), figure(r.CPU), fmt.Sprintf("%.0f", r.Memory/1e6)}
}

func (r row) gridCell(bold bool) string {
	wall, ratio := figure(r.Wall), figure(r.Ratio)+"x"
	if r.Every > 1 {
		wall += `\*`
	}
	if bold {
		ratio = "**" + ratio + "**"
	}
	if r.Memory >= 1e9 {
		ratio += fmt.Sprintf(", %.1f GB", r.Memory/1e9)
	}
	return fmt.Sprintf("%s (%s)%s", wall, ratio, r.caveat())
}

// caveat marks figures that are no medians.
func (r row) caveat() string {
	if r.Rounds == 1 {
		return "†"
	}
	return ""
}

// plannerNotes say how our own choice of algorithm compares with the best forced one.
func plannerNotes(rows []row) (notes string) {
	for _, ofCase := range byCase(rows) {
		best, found := fastest(ofCase, isForced)
		if !found {
			continue
		}
		notes += fmt.Sprintf("\n- %s: auto takes %s times as long as the best forced algorithm (%s)", best.Case, figure(1/best.Ratio), best.Tool)
		if 1/best.Ratio > plannerSlack && ofCase[0].Wall > 1 {
			notes += fmt.Sprintf(", **over the %g allowed**", plannerSlack)
		}
		notes += "."
	}
	if notes != "" {
		notes += "\n"
	}
	return notes
}

// markdown writes a heading and rows, which may be short. So many columns are text, and the rest figures.
func markdown(table [][]string, textColumns int) string {
	var out strings.Builder
	for i, cells := range table {
		padded := make([]string, len(table[0]))
		copy(padded, cells)
		for _, cell := range padded {
			line, _, _ := strings.Cut(cell, "\n")
			fmt.Fprintf(&out, "| %s ", strings.ReplaceAll(line, "|", `\|`))
		}
		out.WriteString("|\n")
		if i == 0 {
			fmt.Fprintf(&out, "|%s%s\n", strings.Repeat("---|", textColumns), strings.Repeat("--:|", len(cells)-textColumns))
		}
	}
	return out.String()
}

// figure gives three significant digits, with at most three decimals and no exponent. It leaves out a zero.
func figure(x float64) string {
	if x == 0 {
		return ""
	}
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

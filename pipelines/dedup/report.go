package dedup

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/pipelines/job"
)

//go:embed report.html.tmpl
var reportTemplate string

// A page is what report.html shows. It holds no timing, so a repeated run writes the same bytes.
type page struct {
	*Summary
	Digest *dedup.Digest
	Bars   []bar
	// TopFiles are those with the most removals.
	TopFiles []FileCounts

	numbering *job.Numbering
}

// A bar of the histogram has a height in percent.
type bar struct {
	Label, Range string
	Count        int64
	Height       float64
}

func (j *dedupJob) newPage(summary *Summary) *page {
	const shownFiles = 50
	p := &page{Summary: summary, Digest: &j.digest, numbering: j.census.Numbering, Bars: bars(&j.digest.Histogram, j.rule.Threshold.Floor(100))}
	p.TopFiles = slices.Clone(summary.Files)
	slices.SortStableFunc(p.TopFiles, func(a, b FileCounts) int { return cmp.Compare(b.Removed, a.Removed) })
	p.TopFiles = p.TopFiles[:min(len(p.TopFiles), shownFiles)]
	return p
}

// bars draws the histogram from the given hundredth up. Similarity 1 has a bar of its own.
func bars(histogram *[101]int64, from int) (all []bar) {
	width := 1
	if from < 50 {
		width = 5
	} else if from < 75 {
		width = 2
	}
	var tallest int64
	for low := from - from%width; low <= 100; low += width {
		b := bar{Label: fmt.Sprintf("%.2f", float64(low)/100), Range: "1"}
		if low < 100 {
			b.Range = fmt.Sprintf("%s to under %.2f", b.Label, float64(low+width)/100)
		}
		for _, n := range histogram[low:min(low+width, len(histogram))] {
			b.Count += n
		}
		all, tallest = append(all, b), max(tallest, b.Count)
	}
	for i := range all {
		all[i].Height = math.Ceil(100 * share(all[i].Count, tallest))
	}
	return all
}

// formatSimilarity rounds down, so that only equal sets show as 1.
func formatSimilarity(o dedup.Overlap) string {
	return strconv.FormatFloat(float64(1000*int64(o.Shared)/int64(max(o.Union, 1)))/1000, 'f', 3, 64)
}

// Label returns a document's name in removed.csv.
func (p *page) Label(n dedup.Name) string {
	if from, earlier := originOf(n.Place, []byte(n.ID)); earlier {
		return string(from.label())
	}
	return string(p.numbering.AppendLabel(nil, n.Place, []byte(n.ID)))
}

// Where returns a document's file and number.
func (p *page) Where(n dedup.Name) string {
	if from, earlier := originOf(n.Place, []byte(n.ID)); earlier {
		return from.String()
	}
	where := string(p.numbering.AppendName(nil, n.Place))
	if split, _ := p.numbering.Unplace(n.Place); p.numbering.Splits[split].Collection > 0 {
		return where + " (reference)"
	}
	return where
}

func (p *page) write(w io.Writer) error {
	t, err := template.New(reportName).Funcs(template.FuncMap{
		"commas":     job.Commas,
		"counted":    job.Counted,
		"int64":      func(n int) int64 { return int64(n) },
		"percent":    func(part, whole int64) string { return percent(share(part, whole)) },
		"similarity": formatSimilarity,
	}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	return cmp.Or(t.Execute(buffered, p), buffered.Flush())
}

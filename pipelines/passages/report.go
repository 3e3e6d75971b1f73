package passages

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"html/template"
	"io"
	"slices"

	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
)

//go:embed report.html.tmpl
var reportTemplate string

// The most that a page shows.
const (
	listedDocuments, shownComparisons = 1000, 500
	pageChars                         = 6_000_000
)

// A page is what the report shows. It holds no timing, so a repeated run writes the same bytes.
type page struct {
	*Summary
	// Sharing counts the input documents that have passages.
	Sharing     int64
	Listed      []listed
	Comparisons []*comparison
}

// A listed document is a row of the page's table.
type listed struct {
	*share
	Label  string
	Length int64
	Links  []link
}

type link struct {
	*comparison
	Label  string
	Copied int64
}

// A comparison is two documents side by side. Its Number is from 1, or 0 if the page has no room for it.
type comparison struct {
	Number   int
	Passages int64
	Panes    [2]pane
}

func (j *search) makeReport(ctx context.Context, summary Summary) (*page, error) {
	shares, err := j.measureShares(ctx)
	if err != nil {
		return nil, err
	}
	p := &page{Summary: &summary, Sharing: int64(len(shares))}
	shares = shares[:min(len(shares), listedDocuments)]
	comparisons, err := j.compare(ctx, shares)
	if err != nil {
		return nil, err
	}
	p.list(shares, comparisons, j.input.numbering())
	if summary.Read <= listedDocuments {
		err = p.listOthers(ctx, j.input)
	}
	return p, cmp.Or(err, context.Cause(ctx))
}

// compare sets some documents beside their best partners. It returns the comparisons by their left and right places.
func (j *search) compare(ctx context.Context, shares []*share) (map[[2]uint64]*comparison, error) {
	comparisons := map[[2]uint64]*comparison{}
	for _, s := range shares {
		for _, p := range s.best {
			comparisons[p.places] = &comparison{}
		}
	}
	sides := [...]*collection{j.input, j.sources}
	numberings := [...]*job.Numbering{j.input.numbering(), j.sources.numbering()}
	err := j.eachPair(ctx, func(pair *passages.Pair) {
		c := comparisons[[2]uint64{pair.Left.Place, pair.Right.Place}]
		if c == nil {
			return
		}
		all := slices.Clone(pair.Passages)
		c.Passages = int64(len(all))
		for side, name := range [...]passages.Name{pair.Left, pair.Right} {
			_, copied := union(appendSide(nil, all, side))
			label := string(numberings[side].AppendLabel(nil, name.Place, name.ID))
			c.Panes[side] = pane{Label: label, Copied: copied, Length: int64(name.Length), all: all, side: side}
		}
	})
	if err != nil {
		return nil, err
	}
	panes := map[*collection]map[uint64][]*pane{j.input: {}, j.sources: {}}
	for _, places := range worthShowing(shares) {
		for side, c := range sides {
			panes[c][places[side]] = append(panes[c][places[side]], &comparisons[places].Panes[side])
		}
	}
	for c, wanted := range panes {
		if err := c.fillPanes(ctx, wanted); err != nil {
			return nil, err
		}
	}
	return comparisons, nil
}

// worthShowing returns each document's best pair, then each one's second best, and so on, as far as a page can hold them.
func worthShowing(shares []*share) (pairs [][2]uint64) {
	for rank := range shownPartners {
		for _, s := range shares {
			if rank < len(s.best) && len(pairs) < shownComparisons && !slices.Contains(pairs, s.best[rank].places) {
				pairs = append(pairs, s.best[rank].places)
			}
		}
	}
	return pairs
}

func (c *collection) fillPanes(ctx context.Context, wanted map[uint64][]*pane) error {
	splits := map[int]bool{}
	for place := range wanted {
		split, _ := c.Unplace(place)
		splits[split] = true
	}
	return c.reread(ctx, func(split int) bool { return splits[split] }, func(place uint64, _, text []byte) {
		for _, p := range wanted[place] {
			p.fill(text)
		}
	})
}

// reread passes on the documents of some splits, in order.
func (c *collection) reread(ctx context.Context, wanted func(split int) bool, use func(place uint64, id, text []byte)) error {
	var batch records.Batch
	for split := range c.Splits {
		if !wanted(split) {
			continue
		}
		_, err := c.source().Chunks(ctx, split, func(chunk *records.Chunk) error {
			defer chunk.Release()
			err := chunk.Parse(&batch)
			for i := 0; err == nil && i < batch.Len(); i++ {
				if isText(&batch, i) {
					use(c.Place(split, batch.Ordinals[i]), batch.ID(i), batch.Values.At(i))
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// list makes a row of each document, and numbers the comparisons in the order that the rows name them.
func (p *page) list(shares []*share, comparisons map[[2]uint64]*comparison, numbering *job.Numbering) {
	fits, room := map[*comparison]bool{}, pageChars
	for _, places := range worthShowing(shares) {
		c := comparisons[places]
		room -= c.Panes[0].shown + c.Panes[1].shown
		fits[c] = room >= 0
	}
	for _, s := range shares {
		row := listed{share: s, Label: string(numbering.AppendLabel(nil, s.place, []byte(s.id))), Length: s.length}
		for _, best := range s.best {
			c := comparisons[best.places]
			if fits[c] && c.Number == 0 {
				p.Comparisons = append(p.Comparisons, c)
				c.Number = len(p.Comparisons)
			}
			other := &c.Panes[1]
			if best.places[0] != s.place {
				other = &c.Panes[0]
			}
			row.Links = append(row.Links, link{c, other.Label, best.copied})
		}
		p.Listed = append(p.Listed, row)
	}
}

// listOthers adds a row for each document that has no passage.
func (p *page) listOthers(ctx context.Context, input *collection) error {
	numbering, sharing := input.numbering(), p.Listed
	return input.reread(ctx, func(int) bool { return true }, func(place uint64, id, _ []byte) {
		if !slices.ContainsFunc(sharing, func(l listed) bool { return l.place == place }) {
			p.Listed = append(p.Listed, listed{share: &share{}, Label: string(numbering.AppendLabel(nil, place, id))})
		}
	})
}

func (p *page) write(w io.Writer) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"commas":  job.Commas,
		"counted": job.Counted,
		"count":   func(rows []listed) int64 { return int64(len(rows)) },
		"other":   func(side int) int { return 1 - side },
		"percent": percent,
	}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	return cmp.Or(t.Execute(buffered, p), buffered.Flush())
}

// percent rounds down to a tenth, so that only the whole is 100, but shows the least part as 0.1.
func percent(part, whole int64) float64 {
	return float64(max(1000*part/max(whole, 1), min(part, 1))) / 10
}

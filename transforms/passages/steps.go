package passages

import (
	"slices"

	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/wire"
)

// The steps of a search, by the names that a runner shows.
const (
	stepSurvey = "WinnowAll"
	stepCommon = "FindCommon"
	stepWinnow = "Winnow"
	stepRoute  = "Route"
	stepFilter = "BuildFilter"
	stepCut    = "CutExcerpts"
	stepAlign  = "Extend"
)

// A step takes a block, or a group of them.
type step func(key int, group [][]byte)

// A worker runs one step on one goroutine.
type worker struct {
	plan      *Plan
	directory *passages.Directory
	step      step
	// send takes blocks, and pages under the key pageKey. Scatter, unless it is nil, holds blocks that are not yet full.
	send    func(blocks.Block)
	scatter *blocks.Scatter
	rows    [][]byte
}

const pageKey = -1

func newWorker(plan *Plan, directory *passages.Directory, name string) *worker {
	w := &worker{plan: plan, directory: directory}
	w.step = map[string]func() step{
		stepSurvey: w.survey, stepCommon: w.findCommon, stepWinnow: w.winnow,
		stepRoute: w.route, stepFilter: w.buildFilter, stepCut: w.cut, stepAlign: w.align,
	}[name]()
	return w
}

func (w *worker) sendTo(send func(blocks.Block)) {
	if w.send = send; w.scatter != nil {
		w.scatter.Send = send
	}
}

func (w *worker) sendPage(key int, page passages.Page) {
	if page.Filter != nil || len(page.Common)+len(page.Crowds) > 0 {
		w.send(blocks.Block{Key: key, Data: wire.Encode(page)})
	}
}

func (w *worker) rowsOf(group [][]byte, tag byte) [][]byte {
	w.rows = blocks.AppendRows(w.rows[:0], tag, group...)
	return w.rows
}

// survey leaves out short runs, which are not winnowed.
func (w *worker) survey() step {
	rule := w.plan.Rule
	rule.Sensitive = false
	return w.winnowBy(rule)
}

func (w *worker) winnow() step { return w.winnowBy(w.plan.Rule) }

func (w *worker) winnowBy(rule passages.Rule) step {
	w.scatter = blocks.NewScatter(w.plan.Cells, 1, w.plan.anchorBytes())
	winnower := passages.NewWinnower(rule, w.directory.Common)
	var d passages.Document
	return func(_ int, group [][]byte) {
		for _, row := range w.rowsOf(group, tagSources) {
			d.DecodeWords(row)
			w.plan.ScatterAnchors(w.scatter, d.Place, winnower.Anchors(d.Words))
		}
	}
}

// withHolders makes a step that takes the anchors of a cell.
func (w *worker) withHolders(use func(cell int, h *passages.Holders)) step {
	h := &passages.Holders{Rule: w.plan.Rule, Layout: w.plan.Layout}
	return func(cell int, group [][]byte) {
		h.Load(group)
		use(cell, h)
	}
}

func (w *worker) findCommon() step {
	return w.withHolders(func(_ int, h *passages.Holders) { w.sendPage(pageKey, passages.Page{Common: h.Common()}) })
}

func (w *worker) route() step {
	w.scatter = blocks.NewGrowingScatter(w.plan.Shards, 1)
	return w.withHolders(func(_ int, h *passages.Holders) { w.sendPage(pageKey, passages.Page{Crowds: h.Route(w.scatter)}) })
}

func (w *worker) buildFilter() step {
	return w.withHolders(func(cell int, h *passages.Holders) {
		page, crowds := h.Filter(cell, w.plan.Filter)
		w.sendPage(pageKey, passages.Page{Crowds: crowds})
		w.sendPage(cell, page)
	})
}

func (w *worker) cut() step {
	w.scatter = blocks.NewGrowingScatter(w.plan.Shards, 1)
	cutter := passages.NewCutter(w.plan.Layout, w.scatter)
	return func(_ int, group [][]byte) {
		sources := w.rowsOf(group, tagSources)
		cutter.Follow(sources, slices.DeleteFunc(group, func(block []byte) bool { return block[0] == tagSources }))
	}
}

func (w *worker) align() step {
	output := w.plan.Output
	if output == nil {
		output = oneKey{}
	}
	w.scatter = blocks.NewGrowingScatter(output.Keys(), 1)
	aligner := passages.NewAligner(w.directory, w.plan.Sources.References)
	var encoded []byte
	found := func(pair *passages.Pair) {
		encoded = pair.Append(encoded[:0])
		w.scatter.PutRow(output.Key(pair.Left.Place), encoded)
	}
	return func(_ int, group [][]byte) {
		aligner.Load(w.rowsOf(group, tagSources))
		for _, excerpts := range w.rowsOf(group, tagOther) {
			aligner.Align(excerpts, found)
		}
	}
}

type oneKey struct{}

func (oneKey) Keys() int      { return 1 }
func (oneKey) Key(uint64) int { return 0 }

package dedup

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

// A Document is a text and what decides its turn.
type Document struct {
	// Place is unique, and orders the documents that tie.
	Place uint64
	// Reference marks a document that comes before all others and is never removed.
	Reference bool
	// Rank orders documents, the least first; see [Keep].
	Rank []byte
	// Block must be equal for two documents to match.
	Block []byte
	// ID is carried for the caller.
	ID, Text []byte
}

func compareTurns(a, b Document) int {
	if a.Reference != b.Reference {
		if a.Reference {
			return -1
		}
		return 1
	}
	return cmp.Or(bytes.Compare(a.Rank, b.Rank), cmp.Compare(a.Place, b.Place))
}

// A Removal is a document, the kept one that it repeats, and the proof.
type Removal struct {
	Removed, Kept *Document
	Overlap
}

// A Walker applies the rule of removal on one goroutine.
//
// It holds the sets of the kept documents only. While they are few it tries them all, and after that those that share a
// key. That alone is quadratic on pages made from one template, which share keys and are all kept, so where a document's
// keys name many others it asks a prefix index instead. If that too names many, as when no shingle is rare, it scans the
// parities of them all, which is quadratic but takes nanoseconds a pair. The choice affects only the speed.
type Walker struct {
	// Comparisons counts the pairs of sets that were merged.
	Comparisons int64

	// Kept documents are read in the midst of another's turn, so they have a sketcher of their own.
	sketcher, keptSketcher *Sketcher
	// unpolled is the work since the last poll, in bytes of text.
	unpolled int

	kept     []keptDocument
	arena    []uint64 // holds the latest sets and sketches of kept
	parities []parity // of kept
	byKey    index
	byPrefix prefixIndex
	lists    [][]int32
	everyone []int32 // counts from 0

	// Tests lower these to reach the indexes with little data.
	fewKept, fewCandidates int
	// scanCost is the time to scan one parity, where following one entry of a list takes 1.
	scanCost float64
}

type keptDocument struct {
	sketched
	// triedBy is the document that was last compared with this one.
	triedBy *Document
	// unread marks a reference whose set is not made until it is needed, since an earlier one may match first.
	unread bool
}

type sketched struct {
	*Document
	set []uint64
	// sketch is made only when it is needed. Equal sets, for one, nominate each other whatever it is.
	sketch []uint64
}

// NewWalker returns a walker for the plan.
func (p Plan) NewWalker() *Walker {
	return &Walker{sketcher: p.NewSketcher(), keptSketcher: p.NewSketcher(), fewKept: 12, fewCandidates: 48, scanCost: 0.5}
}

// Walk reports the removals among documents, which it reorders. They must be whole components of nominated pairs.
// It stops at the first error that poll returns; poll is called between documents.
func (w *Walker) Walk(documents []Document, remove func(Removal), poll func() error) error {
	slices.SortFunc(documents, func(a, b Document) int { return cmp.Or(bytes.Compare(a.Block, b.Block), compareTurns(a, b)) })
	for len(documents) > 0 {
		n := 1
		for n < len(documents) && bytes.Equal(documents[n].Block, documents[0].Block) {
			n++
		}
		if err := w.walkBlock(documents[:n], remove, poll); err != nil {
			return err
		}
		documents = documents[n:]
	}
	return nil
}

func (w *Walker) walkBlock(documents []Document, remove func(Removal), poll func() error) error {
	const pollBytes, turnBytes = 1 << 18, 1 << 10
	clear(w.kept)
	w.kept, w.parities, w.arena, w.byKey, w.byPrefix = w.kept[:0], w.parities[:0], w.arena[:0], index{}, prefixIndex{}
	for i := range documents {
		if w.unpolled += turnBytes + len(documents[i].Text); w.unpolled >= pollBytes {
			w.unpolled = 0
			if err := poll(); err != nil {
				return err
			}
		}
		if documents[i].Reference {
			w.kept = append(w.kept, keptDocument{sketched: sketched{Document: &documents[i]}, unread: true})
			continue
		}
		p := w.shingle(&documents[i])
		if len(p.set) == 0 {
			continue
		}
		if removal, found := w.earliestMatch(&p, documents); found {
			remove(removal)
		} else if i+1 < len(documents) {
			w.keep(&p)
		}
	}
	return nil
}

// shingle makes a document's set, which is valid until the next call. A copy of the first kept text borrows it.
func (w *Walker) shingle(d *Document) sketched {
	if len(w.kept) > 0 && bytes.Equal(d.Text, w.kept[0].Text) {
		return sketched{Document: d, set: w.read(0).set}
	}
	return sketched{Document: d, set: w.sketcher.set(d.Text)}
}

// read returns a kept document with its set.
func (w *Walker) read(i int) *keptDocument {
	k := &w.kept[i]
	if k.unread {
		k.set, k.unread = w.store(w.keptSketcher.set(k.Text)), false
	}
	return k
}

func (w *Walker) sketch(p *sketched) []uint64 {
	if len(p.sketch) == 0 {
		p.sketch = w.sketcher.sketchOf(p.Text, p.set)
	}
	return p.sketch
}

func (w *Walker) keptSketch(k *keptDocument) []uint64 {
	if len(k.sketch) == 0 {
		k.sketch = w.store(w.keptSketcher.sketchOf(k.Text, k.set))
	}
	return k.sketch
}

func (w *Walker) keep(p *sketched) {
	w.kept = append(w.kept, keptDocument{sketched: sketched{p.Document, w.store(p.set), w.store(p.sketch)}})
}

// store copies words into the arena. A full arena is left to those that point into it, since growing would copy it.
func (w *Walker) store(words []uint64) []uint64 {
	const arenaWords = 1 << 17
	if cap(w.arena)-len(w.arena) < len(words) {
		w.arena = make([]uint64, 0, max(arenaWords, len(words)))
	}
	w.arena = append(w.arena, words...)
	return w.arena[len(w.arena)-len(words):]
}

func (w *Walker) earliestMatch(p *sketched, all []Document) (earliest Removal, found bool) {
	if len(w.kept) <= w.fewKept {
		for i := 0; i < len(w.kept) && !found; i++ {
			earliest, found = w.match(p, w.read(i))
		}
		return earliest, found
	}
	for len(w.parities) < len(w.kept) {
		w.parities = push(w.parities, parityOf(w.read(len(w.parities)).set))
	}
	own, most := parityOf(p.set), mostUnshared(w.sketcher.plan.Threshold, len(p.set))
	before := int32(len(w.kept))
	for _, list := range w.candidates(p, all) {
		if found {
			earlier, _ := slices.BinarySearch(list, before)
			list = list[:earlier]
		}
		for {
			if list = list[own.firstNear(w.parities, list, most):]; len(list) == 0 {
				break
			}
			if removal, ok := w.match(p, &w.kept[list[0]]); ok {
				earliest, found, before = removal, true, list[0]
				break
			}
			list = list[1:]
		}
	}
	return earliest, found
}

// candidates returns lists that hold every kept document that can match p. The indexes are filled only when asked.
func (w *Walker) candidates(p *sketched, all []Document) [][]int32 {
	for ; w.byKey.documents < len(w.kept); w.byKey.documents++ {
		if sketch := w.keptSketch(w.read(w.byKey.documents)); len(sketch) > 0 {
			for _, key := range w.sketcher.Keys(sketch) {
				w.byKey.add(key, shape{})
			}
		}
	}
	keys, cost := w.sketcher.Keys(w.sketch(p)), 0
	w.lists = w.lists[:0]
	w.byKey.first.prefetch(keys)
	for _, key := range keys {
		for l := range w.byKey.lookUp(key) {
			w.lists, cost = append(w.lists, w.byKey.list(l)), cost+int(l.length)
		}
	}
	if len(keys) == 0 {
		cost = math.MaxInt
	}
	if cost <= w.fewCandidates {
		return w.lists
	}
	if w.byPrefix.counts == nil {
		w.byPrefix = newPrefixIndex(w.sketcher.plan, all)
	}
	for w.byPrefix.documents < len(w.kept) {
		w.byPrefix.addSet(&w.kept[w.byPrefix.documents].sketched)
	}
	scan := int(w.scanCost * float64(len(w.kept)))
	if lists, ok := w.byPrefix.candidates(p, min(cost, scan)); ok {
		return lists
	}
	if cost > scan {
		for len(w.everyone) < len(w.kept) {
			w.everyone = push(w.everyone, int32(len(w.everyone)))
		}
		w.lists = append(w.lists[:0], w.everyone[:len(w.kept)])
	}
	return w.lists
}

func (w *Walker) match(p *sketched, k *keptDocument) (Removal, bool) {
	if k.triedBy == p.Document {
		return Removal{}, false
	}
	k.triedBy = p.Document
	threshold, set := w.sketcher.plan.Threshold, k.set
	needed := neededOverlap(threshold, len(p.set), len(set))
	// Sketches that are at hand rule a pair out sooner than a merge does.
	sketched := len(p.sketch) > 0 && len(k.sketch) > 0
	if needed > min(len(p.set), len(set)) || sketched && !w.sketcher.Nominates(p.sketch, k.sketch) {
		return Removal{}, false
	}
	w.Comparisons++
	proof := overlap(p.set, set, needed)
	if proof.Shared == 0 || !sketched && proof.Shared < proof.Union && !w.sketcher.Nominates(w.sketch(p), w.keptSketch(k)) {
		return Removal{}, false
	}
	proof = w.sketcher.confirm(proof, p.Text, k.Text)
	return Removal{p.Document, k.Document, proof}, proof.Reaches(threshold)
}

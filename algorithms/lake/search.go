package lake

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/simjoin/algorithms/josie"
	"example.com/simjoin/algorithms/lshensemble"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/internal/paged"
)

// The algorithms.
const (
	JOSIE       = "josie"       // exact
	AllLists    = "lists"       // exact; it reads every posting list of the query
	LSHEnsemble = "lshensemble" // it may miss matches, and needs a threshold
)

// ErrNoEnsemble says that LSH Ensemble was asked of a segment that was built without its tables.
var ErrNoEnsemble = errors.New("the index has no LSH Ensemble tables")

// A Query is a column to find matches for. Without Top or Threshold, every column that shares a value matches.
type Query struct {
	// Values are hashes from a [Hasher], without repeats.
	Values []uint64
	// Top keeps only so many of the best matches.
	Top int
	// Threshold is the least containment of a match.
	Threshold ratio.Ratio
	// Algorithm defaults to JOSIE.
	Algorithm string
	// Skip names a table to leave out.
	Skip string
	// Examples is how many shared values to give with each match, at most.
	Examples int
}

// Check reports a mistake in the settings.
func (q *Query) Check() error {
	switch {
	case !slices.Contains([]string{"", JOSIE, AllLists, LSHEnsemble}, q.Algorithm):
		return fmt.Errorf("the algorithm %q is not one of %s, %s and %s", q.Algorithm, JOSIE, AllLists, LSHEnsemble)
	case q.Top < 0:
		return fmt.Errorf("the number of matches must not be negative, got %d", q.Top)
	case !q.Threshold.IsZero():
		return q.Threshold.Check()
	case q.Algorithm == LSHEnsemble:
		return errors.New("LSH Ensemble needs a threshold")
	}
	return nil
}

// A Match is a column that shares values with the query.
type Match struct {
	Table    string
	Rows     int
	Position int // in the table, from 0
	Column   Column
	Overlap  int
	// Examples has the first shared values, as indexes into the query's.
	Examples []int

	segment *Segment
	set     int
}

// Work counts what searches have read.
type Work struct {
	Postings int `json:"postings"`
	// Sets counts the columns whose own values were read: with LSH Ensemble, its candidates.
	Sets int `json:"sets"`
}

// A Searcher holds scratch space, so each goroutine needs its own. The zero value is ready.
type Searcher struct {
	// Work grows with each search.
	Work  Work
	exact josie.Searcher
}

// Search returns the matches by falling overlap. Ties go to the table with fewer rows, then by name and position.
func (s *Searcher) Search(segments []*Segment, q Query) (matches []Match, err error) {
	if err := q.Check(); err != nil || len(q.Values) == 0 {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.exact = josie.Searcher{}
		}
	}()
	defer paged.Catch(&err)
	goal := josie.Goal{Top: q.Top}
	if !q.Threshold.IsZero() {
		goal.Least = q.Threshold.Ceil(len(q.Values))
	}
	var sketch *lshensemble.Sketch
	if q.Algorithm == LSHEnsemble {
		sketch = lshensemble.NewSketch(q.Values)
	}
	for _, segment := range segments {
		if sketch != nil && segment.ensemble == nil {
			return nil, ErrNoEnsemble
		}
		for _, m := range s.searchSegment(segment, &q, goal, sketch) {
			matches = append(matches, segment.match(m))
		}
		if q.Top > 0 {
			matches, goal.Rivals = rank(matches, q.Top), goal.Rivals[:0]
			for _, m := range matches {
				goal.Rivals = append(goal.Rivals, m.Overlap)
			}
		}
		s.addExamples(matches, segment, &q)
	}
	return rank(matches, len(matches)), nil
}

func (s *Searcher) searchSegment(segment *Segment, q *Query, goal josie.Goal, sketch *lshensemble.Sketch) (found []josie.Match) {
	if i, has := segment.find(q.Skip); has {
		table := segment.tables.At(i)
		goal.SkipFrom, goal.SkipTo = int(table.firstColumn), int(table.firstColumn+table.columns)
	}
	s.exact.Load(segment.exact, q.Values)
	switch q.Algorithm {
	case LSHEnsemble:
		return s.verify(segment.ensemble.Candidates(sketch, q.Threshold), goal)
	case AllLists:
		found = s.exact.ReadAll(goal)
	default:
		found = s.exact.Search(goal)
	}
	s.Work.Postings += s.exact.Work().Postings
	s.Work.Sets += s.exact.Work().Sets
	return found
}

func (s *Searcher) verify(candidates []int, goal josie.Goal) (found []josie.Match) {
	for _, set := range candidates {
		if set < goal.SkipFrom || set >= goal.SkipTo {
			s.Work.Sets++
			if overlap := s.exact.Overlap(set); overlap >= goal.Least {
				found = append(found, josie.Match{Set: set, Overlap: overlap})
			}
		}
	}
	return found
}

func (s *Segment) match(m josie.Match) Match {
	column := s.columns.At(m.Set)
	table := s.tables.At(int(column.table))
	return Match{
		Table: string(s.bytes(table.name)), Rows: int(table.rows), Position: m.Set - int(table.firstColumn),
		Column: s.column(column), Overlap: m.Overlap, segment: s, set: m.Set,
	}
}

func rank(matches []Match, top int) []Match {
	slices.SortFunc(matches, func(a, b Match) int {
		if order := cmp.Or(b.Overlap-a.Overlap, a.Rows-b.Rows); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.Table, b.Table), a.Position-b.Position)
	})
	return matches[:min(len(matches), top)]
}

// addExamples serves the matches from the segment that was searched last.
func (s *Searcher) addExamples(matches []Match, segment *Segment, q *Query) {
	for i := range matches {
		m := &matches[i]
		for value := 0; m.segment == segment && len(m.Examples) < min(q.Examples, m.Overlap); value++ {
			if s.exact.Has(m.set, value) {
				m.Examples = append(m.Examples, value)
			}
		}
	}
}

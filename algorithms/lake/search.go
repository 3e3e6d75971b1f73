package lake

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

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
}

// Work counts what searches have read.
type Work struct {
	Postings int `json:"postings"`
	// Sets counts the columns whose own values were read: with LSH Ensemble, its candidates.
	Sets int `json:"sets"`
}

func (w *Work) add(more Work) { w.Postings, w.Sets = w.Postings+more.Postings, w.Sets+more.Sets }

// fewValues is the size of query below which waking another core, and searching without the bar of earlier segments, costs
// more than it saves.
const fewValues = 64

// A Searcher holds scratch space, so each goroutine needs its own. The zero value is ready.
type Searcher struct {
	// Work grows with each search.
	Work Work
	// exact has a searcher for each core.
	exact []josie.Searcher
}

// Search returns the matches by falling overlap. Ties go to the table with fewer rows, then by name and position.
// It searches several segments at once, unless the query is small.
func (s *Searcher) Search(segments []*Segment, q Query) ([]Match, error) {
	if err := q.Check(); err != nil || len(q.Values) == 0 || len(segments) == 0 {
		return nil, err
	}
	all := &search{Query: q, waiting: segments}
	if q.Algorithm == LSHEnsemble {
		all.sketch = lshensemble.NewSketch(q.Values)
	}
	cores := min(runtime.GOMAXPROCS(0), len(segments))
	s.exact = append(s.exact, make([]josie.Searcher, max(cores-len(s.exact), 0))...)
	if cores == 1 || len(q.Values) < fewValues {
		all.work(&s.exact[0])
	} else {
		// This goroutine only waits: the scheduler is slow to hand the newest goroutine of a busy core to another.
		var workers sync.WaitGroup
		for core := range cores {
			workers.Go(func() { all.work(&s.exact[core]) })
		}
		workers.Wait()
	}
	if all.err != nil {
		s.exact = nil
		return nil, all.err
	}
	s.Work.add(all.read)
	return rank(all.matches, len(all.matches)), nil
}

// A search is what the goroutines of one query share.
type search struct {
	Query
	sketch *lshensemble.Sketch
	floor  josie.Floor

	mutex   sync.Mutex
	waiting []*Segment
	matches []Match
	read    Work
	err     error
}

// work searches segments until none is waiting.
func (s *search) work(exact *josie.Searcher) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for len(s.waiting) > 0 && s.err == nil {
		segment, goal := s.waiting[0], s.goal()
		s.waiting = s.waiting[1:]

		s.mutex.Unlock()
		found, read, err := s.searchSegment(exact, segment, goal)
		s.mutex.Lock()

		s.read.add(read)
		if s.matches, s.err = append(s.matches, found...), cmp.Or(s.err, err); s.Top > 0 {
			s.matches = rank(s.matches, s.Top)
		}
	}
}

func (s *search) goal() josie.Goal {
	goal := josie.Goal{Top: s.Top, Floor: &s.floor}
	if !s.Threshold.IsZero() {
		goal.Least = s.Threshold.Ceil(len(s.Values))
	}
	for _, m := range s.matches[:min(len(s.matches), s.Top)] {
		goal.Rivals = append(goal.Rivals, m.Overlap)
	}
	return goal
}

func (s *search) searchSegment(exact *josie.Searcher, segment *Segment, goal josie.Goal) (matches []Match, read Work, err error) {
	if s.sketch != nil && segment.ensemble == nil {
		return nil, read, ErrNoEnsemble
	}
	defer paged.Guard(segment.name, &err)()
	if i, has := segment.find(s.Skip); has {
		table := segment.tables.At(i)
		goal.SkipFrom, goal.SkipTo = int(table.firstColumn), int(table.firstColumn+table.columns)
	}
	exact.Load(segment.exact, s.Values)
	var found []josie.Match
	switch s.Algorithm {
	case LSHEnsemble:
		found = exact.Verify(segment.ensemble.Candidates(s.sketch, s.Threshold), goal)
	case AllLists:
		found = exact.ReadAll(goal)
	default:
		found = exact.Search(goal)
	}
	matches = make([]Match, len(found))
	for i, m := range found {
		matches[i] = segment.match(m)
		matches[i].Examples = exact.Shared(m.Set, min(s.Examples, m.Overlap))
	}
	return matches, Work(exact.Work()), nil
}

func (s *Segment) match(m josie.Match) Match {
	column := s.columns.At(m.Set)
	table := s.tables.At(int(column.table))
	return Match{
		Table: string(s.bytes(table.name)), Rows: int(table.rows), Position: m.Set - int(table.firstColumn),
		Column: s.column(column), Overlap: m.Overlap,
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

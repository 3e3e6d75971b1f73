package lake

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/simjoin/algorithms/josie"
	"example.com/simjoin/algorithms/lshensemble"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/paged"
)

// ErrDamaged marks stored bytes that are not those that were written.
var ErrDamaged = paged.ErrDamaged

type (
	// A Layout is what must be kept beside a stored segment or batch in order to open it.
	Layout = paged.Layout
	// A Source is the bytes of a stored segment or batch.
	Source = paged.Source
)

// A Segment is an index of some tables. It is safe for concurrent use.
type Segment struct {
	catalogue
	name     string // of its file
	exact    *josie.Index
	ensemble *lshensemble.Index // or nil
}

func (s *Segment) fields() paged.Fields {
	fields := s.catalogue.fields()
	maps.Copy(fields, s.exact.Fields())
	if s.ensemble != nil {
		maps.Copy(fields, s.ensemble.Fields())
	}
	return fields
}

func byName(tables []Table) []Table {
	return slices.SortedFunc(slices.Values(tables), func(a, b Table) int { return strings.Compare(a.Name, b.Name) })
}

// NewSegment indexes tables of different names. It adds LSH Ensemble's tables, in so many partitions, unless that is 0.
func NewSegment(ctx context.Context, tables []Table, partitions int) (*Segment, error) {
	values, columns := 0, 0
	for _, t := range tables {
		if values, columns = values+t.Values(), columns+len(t.Columns); values > josie.MaxValues || columns > josie.MaxSets {
			return nil, fmt.Errorf("%s takes a segment past %d values or %d columns", t.Name, josie.MaxValues, josie.MaxSets)
		}
	}
	c, sets := newCatalogue(byName(tables))
	s := &Segment{catalogue: c}
	var building errgroup.Group
	building.Go(func() (err error) {
		s.exact, err = josie.Build(ctx, sets)
		return err
	})
	if partitions > 0 {
		building.Go(func() (err error) {
			s.ensemble, err = lshensemble.Build(ctx, sets, partitions)
			return err
		})
	}
	return s, building.Wait()
}

// Write stores a new segment.
func (s *Segment) Write(w io.Writer) (Layout, error) { return paged.Write(w, s.fields()) }

// OpenSegment uses a stored segment in place. It reads only the checksums.
func OpenSegment(source Source, layout Layout) (*Segment, error) {
	s := &Segment{name: source.Name, exact: &josie.Index{}, ensemble: &lshensemble.Index{}}
	for name := range s.ensemble.Fields() {
		if _, stored := layout.Arrays[name]; !stored {
			s.ensemble = nil
		}
	}
	return s, paged.Open(source, layout, s.fields())
}

// Each describes the tables in order of name, for as long as visit returns true. Only those whose names are wanted
// are described, unless wanted is nil.
func (s *Segment) Each(wanted func(name string) bool, visit func(Table) bool) (err error) {
	defer paged.Guard(s.name, &err)()
	for i := range s.tables.Len() {
		if (wanted == nil || wanted(string(s.bytes(s.tables.At(i).name)))) && !visit(s.table(i, nil)) {
			break
		}
	}
	return nil
}

// Describe returns those of the named tables that the segment has, without their values.
func (s *Segment) Describe(names ...string) (tables []Table, err error) {
	defer paged.Guard(s.name, &err)()
	return s.pick(names, nil), nil
}

// Extract returns those of the named tables that the segment has, with their values.
func (s *Segment) Extract(names ...string) (tables []Table, err error) {
	defer paged.Guard(s.name, &err)()
	return s.pick(names, s.exact.Values()), nil
}

// Cut divides tables, in order of name, into segments of at most limit values, and returns where each ends. A larger
// table is a segment by itself.
//
// A run that is too large is cut near its middle, before the table whose name has the least hash. So the segments depend
// only on the tables as they are now, and yet a small change seldom moves a cut.
func Cut(names []string, values []int, limit int) (ends []int) {
	before := make([]int, len(values)+1)
	for i, n := range values {
		before[i+1] = before[i] + n
	}
	var cut func(from, to int)
	cut = func(from, to int) {
		total := before[to] - before[from]
		if total <= limit || to-from == 1 {
			ends = append(ends, to)
			return
		}
		first, _ := slices.BinarySearch(before, before[from]+total*2/5)
		last, _ := slices.BinarySearch(before, before[from]+total*3/5)
		at := min(max(first, from+1), to-1)
		for i := at + 1; i < min(last, to); i++ {
			if text.HashItem([]byte(names[i])) < text.HashItem([]byte(names[at])) {
				at = i
			}
		}
		cut(from, at)
		cut(at, to)
	}
	if len(names) > 0 {
		cut(0, len(names))
	}
	return ends
}

package joinable_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/transforms/joinable"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

// index returns the segments by their first tables.
func index(ctx context.Context, runner beamtest.Runner, tables []joinable.Table, params joinable.Params) (map[string]joinable.Segment, error) {
	collected.Clear()
	p, s := beam.NewPipelineWithRoot()
	out, err := joinable.Index(s, beam.Reshuffle(s, beam.CreateList(s, tables)), params)
	if err != nil {
		return nil, err
	}
	beam.ParDo0(s, &collectFn{}, out)
	err = runner.Run(ctx, p)
	segments := map[string]joinable.Segment{}
	for first, segment := range collected.Range {
		segments[first.(string)] = segment.(joinable.Segment)
	}
	return segments, err
}

func TestSegmentsDependOnlyOnTheTables(t *testing.T) {
	var tables []joinable.Table
	for n := range 40 {
		table := joinable.Table{Name: fmt.Sprint("t", n), Columns: []string{"a", "b"}}
		for row := range n {
			table.Rows = append(table.Rows, []string{fmt.Sprint(row), fmt.Sprint(row * n)})
		}
		tables = append(tables, table)
	}
	var want []string
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		for builders := range 2 {
			slices.Reverse(tables)
			segments, err := index(t.Context(), runner, tables, joinable.Params{Store: memoryStore(0), SegmentValues: 300, Partitions: 2, Builders: builders})
			var got []string
			for _, first := range slices.Sorted(maps.Keys(segments)) {
				got = append(got, first+" "+segments[first].Layout.Digest)
			}
			if want == nil {
				want = got
			}
			if err != nil || len(got) < 5 || !slices.Equal(got, want) {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		}
	})
}

func TestBadTablesFailTheJob(t *testing.T) {
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		for want, tables := range map[string][]joinable.Table{
			`two tables are named "t"`:           {{Name: "t"}, {Name: "t"}},
			"t: row 1 has 1 cells for 2 columns": {{Name: "t", Columns: []string{"a", "b"}, Rows: [][]string{{"x"}}}},
		} {
			if _, err := index(t.Context(), runner, tables, joinable.Params{Store: memoryStore(0)}); err == nil || err.Error() != want {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}

func TestMistakesShowAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	tables, good := beam.Create(s, joinable.Table{}), joinable.Params{Store: memoryStore(0)}
	for want, c := range map[string]struct {
		input  beam.PCollection
		params joinable.Params
	}{
		"Store is required":           {tables, joinable.Params{}},
		"partitions, got -1":          {tables, joinable.Params{Store: good.Store, Partitions: -1}},
		"PCollection<joinable.Table>": {beam.Create(s, "text"), good},
		"global window":               {beam.WindowInto(s, window.NewFixedWindows(time.Hour), tables), good},
	} {
		if _, err := joinable.Index(s, c.input, c.params); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mention of %q", err, want)
		}
	}
}

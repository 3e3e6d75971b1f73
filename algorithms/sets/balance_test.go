package sets_test

import (
	"fmt"
	"testing"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/algorithms/sets"
	"example.com/simjoin/algorithms/sets/setstest"
)

// generate encodes n sets, and describes them to a planner with a sample of a quarter.
func generate(t *testing.T, m sets.Metric, n int, tokens func(i int, add func(token int))) (all join.Values, in *join.Input) {
	in = &join.Input{Left: int64(n)}
	encoder := sets.NewEncoder(m, items)
	for i := range n {
		var line []byte
		tokens(i, func(token int) { line = fmt.Appendf(line, "%x ", token) })
		encoder.AddText(line)
		if all.Append(finish(t, encoder)); i%4 == 0 {
			in.Sample.Append(all.At(i))
		}
	}
	return all, in
}

// shuffle makes the groups of a self-join as the skeleton does, hot cells cut.
func shuffle(scheme join.Scheme, grouping join.Grouping, all *join.Values) [][2]join.Values {
	var routes join.Routes
	scheme.NewWorker().Map(all, &routes)
	groups, cuts := make([][2]join.Values, grouping.Groups), grouping.CutsByCell()
	for k, hop := range routes.Hops {
		send := func(group, side int) { groups[group][side].Append(routes.Sent(k, all)) }
		if cuts == nil || cuts[hop.Cell] == nil {
			send(int(hop.Cell), 0)
		} else {
			grouping.Spread(cuts[hop.Cell], 0, uint64(hop.Record), send)
		}
	}
	return groups
}

func TestNoReducerHasMostOfTheWork(t *testing.T) {
	for name, c := range map[string]struct {
		threshold string
		n         int
		tokens    func(i int, add func(int))
	}{
		"a token in every set that makes no pairs":  {"0.5", 100_000, func(i int, add func(int)) { add(-1); add(i) }},
		"a token in every set that makes all pairs": {"0.3", 6000, func(i int, add func(int)) { add(-1); add(i) }},
		"sets of 100,000 tokens": {"0.8", 24, func(i int, add func(int)) {
			for k := range 100_000 {
				add(k + 1000*i)
			}
		}},
	} {
		m := setstest.Metric("jaccard", c.threshold, 0)
		all, in := generate(t, m, c.n, c.tokens)
		for _, algorithm := range []string{join.Auto, sets.Prefix} {
			plan, err := join.Choose(m, algorithm, in)
			if err != nil {
				t.Fatal(err)
			}
			// The bound on bytes is out of reach, so the scheme must ask for the cuts itself.
			in.MaxGroupBytes = 1 << 30
			grouping := join.NewGrouping(plan.Scheme, in)
			var total, most int64
			worker := plan.Scheme.NewWorker()
			for id, sides := range shuffle(plan.Scheme, grouping, &all) {
				cell, self := grouping.Describe(id)
				group := join.Group{Values: sides[0], Left: sides[0].Len(), Self: self}
				for i := range sides[1].Len() {
					group.Append(sides[1].At(i))
				}
				var matches join.Matches
				if err := matches.Reduce(worker, cell, &group, func([]join.Match) error { return nil }); err != nil {
					t.Fatal(err)
				}
				work := matches.Comparisons + int64(len(group.Data)/8)
				total, most = total+work, max(most, work)
			}
			if 5*most > 2*total {
				t.Errorf("%s, by %s (%s): one reducer has %d of the %d units of work", name, plan.Algorithm, plan.Detail, most, total)
			}
		}
	}
}

// A few sets that lie within most others make a hot token with a short list. Its cell must not be cut as finely as that.
func TestCutsMakeFewCopies(t *testing.T) {
	m := setstest.Metric("overlap", "0.9", 0)
	_, in := generate(t, m, 40_000, func(i int, add func(int)) {
		add(-1)
		for k := 0; k < 30 && i%100 > 0; k++ {
			add(30*i + k)
		}
	})
	plan, err := m.Plan(sets.Prefix, in)
	if err != nil {
		t.Fatal(err)
	}
	if added := join.NewGrouping(plan.Scheme, in).AddedRows / in.Records(); added > 4 {
		t.Errorf("%s: cutting adds %.0f copies of each set", plan.Detail, added)
	}
}

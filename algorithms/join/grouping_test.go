package join

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEveryPairOfACutCellMeetsOnce(t *testing.T) {
	const records, cell = 40, 2
	for _, in := range []*Input{{Left: 1000}, {Left: 700, Right: 300, Across: true}} {
		g := Grouping{Groups: 3, Across: in.Across}
		g.cut(0, 1000, 400, in)
		g.cut(cell, 1000, 150, in)
		type member struct{ record, side int }
		groups := map[int][]member{}
		collection := func(record int) int {
			if in.Across {
				return record % 2
			}
			return 0
		}
		for record := range records {
			g.Spread(g.CutsByCell()[cell], collection(record), uint64(record), func(group, side int) {
				groups[group] = append(groups[group], member{record, side})
			})
		}
		var meetings [records][records]int
		for group, members := range groups {
			gotCell, self := g.Describe(group)
			if gotCell != cell || group >= g.Groups {
				t.Fatalf("group %d of %d is said to be of cell %d", group, g.Groups, gotCell)
			}
			for i, a := range members {
				for _, b := range members[:i] {
					if self || a.side != b.side {
						meetings[a.record][b.record]++
					}
				}
			}
		}
		for a := range records {
			for b := range a {
				if wanted := !in.Across || collection(a) != collection(b); meetings[a][b] > 1 || (meetings[a][b] == 1) != wanted {
					t.Fatalf("across %v: records %d and %d meet %d times", in.Across, a, b, meetings[a][b])
				}
			}
		}
	}
}

// firstByte sends each value to the cell that its first byte names.
type firstByte struct{ Worker }

func (firstByte) Layout() Layout      { return Layout{Cells: 256, Width: 1} }
func (s firstByte) NewWorker() Worker { return s }
func (firstByte) Map(values *Values, out *Routes) {
	for i, b := range values.Data {
		out.Add(i, int(b))
	}
}

func TestOnlyHotCellsAreCut(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	in := &Input{Sample: Values{Width: 1}, Left: 400e6}
	for range 8000 {
		in.Sample.Append([]byte{[]byte{9, byte(random.IntN(256))}[min(random.IntN(4), 1)]})
	}
	g := NewGrouping(firstByte{}, in)
	if len(g.Cuts) != 1 || g.Cuts[0].Cell != 9 {
		t.Fatalf("got cuts %+v, want one of cell 9", g.Cuts)
	}
	if groupBytes := 2 * 100e6 * 7 / g.Cuts[0].Buckets[0]; groupBytes > MaxGroupBytes*5/4 {
		t.Errorf("its groups have %d bytes", groupBytes)
	}
}

func TestSorter(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var sorter Sorter
	for _, n := range []int{0, 10, 300, 5000} {
		for _, mask := range []uint64{0, 0xff, 0xff_fff0, 0xf0_0000_0fff, ^uint64(0)} {
			pairs := make([]Pair, n)
			for i := range pairs {
				pairs[i] = Pair{Left: random.Uint64() & mask, Right: random.Uint64() | ^(mask >> 1), Score: uint64(i)}
			}
			want := slices.SortedStableFunc(slices.Values(pairs), func(a, b Pair) int {
				return cmp.Or(cmp.Compare(a.Left, b.Left), cmp.Compare(a.Right, b.Right))
			})
			if !slices.Equal(sorter.Sort(pairs), want) {
				t.Errorf("%d pairs under mask %x are not sorted", n, mask)
			}
		}
	}
}

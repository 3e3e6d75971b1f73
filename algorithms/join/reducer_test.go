package join

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// everyPair is a scheme that matches all rows, with a score that depends on their values.
type everyPair struct{ NaiveMap }

func (everyPair) Layout() Layout      { return Layout{Cells: 1, Width: 2, ScoreBytes: 1} }
func (s everyPair) NewWorker() Worker { return s }

func (everyPair) Reduce(_ int, g *Group, out *Matches) {
	for i := range g.Len() {
		for j := range i {
			out.Add(i, j, uint64(g.At(i)[0]^g.At(j)[0]))
		}
	}
}

type boundedOutlet struct {
	room  int64
	pairs []Pair
}

var errFull = errors.New("too many pairs")

func (o *boundedOutlet) Write(pairs []Pair) { o.pairs = append(o.pairs, pairs...) }

func (o *boundedOutlet) Reserve(pairs int64) error {
	if o.room -= pairs; o.room < 0 {
		return errFull
	}
	return nil
}

func randomGroup(rows, distinct int) (*Group, []uint64) {
	random := rand.New(rand.NewPCG(1, 2))
	g, places := &Group{Values: Values{Width: 2}, Left: rows, Self: true}, make([]uint64, rows)
	for row, place := range random.Perm(rows) {
		value := random.IntN(distinct)
		g.Append([]byte{byte(value), byte(value >> 8)})
		places[row] = uint64(place)
	}
	return g, places
}

func TestBestKeepsTheNearestForAnyK(t *testing.T) {
	for _, distinct := range []int{5, 1 << 16} {
		g, places := randomGroup(60, distinct)
		for _, k := range []int{1, 2, 7, 29, 58, 59, 60, math.MaxInt} {
			var want []Pair
			for i := range places {
				var partners []Pair
				for j := range places {
					if i != j {
						partners = append(partners, Pair{places[i], places[j], uint64(g.At(i)[0] ^ g.At(j)[0])})
					}
				}
				slices.SortFunc(partners, Nearer(0))
				want = append(want, partners[:min(k, len(partners))]...)
			}
			out := &boundedOutlet{room: math.MaxInt64}
			err := NewReducer(everyPair{}, Goal{Best: k}, false, out).Reduce(0, g, places)
			if err != nil || !slices.Equal(new(Sorter).Sort(out.pairs), new(Sorter).Sort(want)) {
				t.Errorf("best %d of %d values: got %d pairs, %v; want %d, and the same", k, distinct, len(out.pairs), err, len(want))
			}
		}
	}
}

func TestBestIsRefusedBeforeItsPartnersFillMemory(t *testing.T) {
	g, places := randomGroup(1000, 1<<16)
	r := NewReducer(everyPair{}, Goal{Best: math.MaxInt}, false, &boundedOutlet{room: 1000})
	if err := r.Reduce(0, g, places); !errors.Is(err, errFull) || r.Found > 10_000 {
		t.Errorf("got %v after %d pairs, want a refusal within the first few thousand", err, r.Found)
	}
}

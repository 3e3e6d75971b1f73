package bloom_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"example.com/simjoin/algorithms/bloom"
	"example.com/simjoin/algorithms/text"
)

func numerals(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}

// Terms and locations have the same names, and every query is a known term at a known location. Those are the queries
// that concatenated codes, a shared seed or a missing length get wrong.
func TestFalsePositiveRateIsThatOfTheory(t *testing.T) {
	// Some 1,600 false positives are expected of the rarest case, so chance moves a rate by about 2%.
	const pairs, filters, queries = 8000, 10, 40_000
	for _, architecture := range bloom.Architectures {
		for _, c := range []struct {
			terms, locations int
			rate             float64
		}{{4000, 4, 0.03}, {4000, 80, 0.03}, {4000, 2000, 0.03}, {100, 160, 0.03}, {4000, 48, 0.004}, {4000, 48, 0.3}} {
			random := rand.New(rand.NewPCG(1, uint64(c.locations)))
			var probe bloom.Probe
			var wrong, theory float64
			names := numerals(max(c.terms, c.locations))
			for extra := range filters {
				filter := bloom.Design{Architecture: architecture, Rate: c.rate}.New(pairs+10*extra, names[:c.locations])
				draw := func() [2]int {
					pair := [2]int{random.IntN(c.terms), random.IntN(c.locations)}
					if extra%2 == 0 {
						probe.Set(filter, []byte(names[pair[0]]))
					} else {
						probe.SetCode(filter, text.Mix(uint64(pair[0])))
					}
					return pair
				}
				added := map[[2]int]bool{}
				for len(added) < pairs {
					pair := draw()
					probe.Add(pair[1])
					added[pair] = true
				}
				for asked := 0; asked < queries; {
					pair := draw()
					switch has := probe.Has(pair[1]); {
					case added[pair] && !has:
						t.Fatalf("%s denies %v, which was added", architecture, pair)
					case !added[pair] && has:
						wrong++
						fallthrough
					case !added[pair]:
						asked++
					}
				}
				theory += filter.Rate(pairs) / filters
			}
			got := wrong / (filters * queries)
			t.Logf("%-8s %+v: %.4f, theory %.4f", architecture, c, got, theory)
			if math.Abs(got/theory-1) > 0.2 || theory > c.rate || theory < 0.9*c.rate {
				t.Errorf("%s %+v: the rate is %.4f, and theory gives %.4f", architecture, c, got, theory)
			}
		}
	}
}

func TestPairsThatLookAlikeDiffer(t *testing.T) {
	for _, architecture := range bloom.Architectures {
		filter := bloom.Design{Architecture: architecture, Rate: bloom.MinRate}.New(2, []string{"2", "12", "a1"})
		var probe bloom.Probe
		probe.Set(filter, []byte("a1"))
		probe.Add(0)
		for term, location := range map[string]int{"a": 1, "2": 2} {
			if probe.Set(filter, []byte(term)); probe.Has(location) {
				t.Errorf("%s takes (%s, %s) for (a1, 2)", architecture, term, filter.Locations[location].Name)
			}
		}
	}
}

func TestValidate(t *testing.T) {
	for _, d := range []bloom.Design{{"modi3", 0.01}, {bloom.ModiI, 0}, {bloom.ModiI, 0.6}, {bloom.ModiI, math.NaN()}} {
		if d.Validate() == nil {
			t.Errorf("%+v was accepted", d)
		}
	}
}

// BenchmarkLocate tests a term at every location, with the paper's three hashes.
func BenchmarkLocate(b *testing.B) {
	terms := make([][]byte, 1<<16)
	for i := range terms {
		terms[i] = fmt.Appendf(nil, "the words of term number %d", i)
	}
	for _, locations := range []int{1, 8, 64} {
		for _, architecture := range bloom.Architectures {
			filter := bloom.Design{Architecture: architecture, Rate: 0.01}.New(len(terms), numerals(locations))
			var probe bloom.Probe
			for i, term := range terms {
				probe.Set(filter, term)
				probe.Add(i % locations)
			}
			b.Run(fmt.Sprintf("locations=%d/%s", locations, architecture), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					probe.Set(filter, terms[i%len(terms)])
					for location := range locations {
						probe.Has(location)
					}
				}
			})
		}
	}
}

func Example() {
	shelves := []string{"attic", "cellar", "shed"}
	filter := bloom.Design{Architecture: bloom.ModiII, Rate: 0.001}.New(1, shelves)
	var probe bloom.Probe
	probe.Set(filter, []byte("ladder"))
	probe.Add(2)
	for i, shelf := range shelves {
		fmt.Println(shelf, probe.Has(i))
	}
	// Output:
	// attic false
	// cellar false
	// shed true
}

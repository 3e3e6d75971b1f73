package editdist_test

import (
	"context"
	"fmt"
	"log"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/transforms/editdist"
)

type customer struct {
	ID   int64
	Name string
}

func keyByID(c customer) (int64, string) { return c.ID, c.Name }

func printPair(p editdist.Pair) {
	fmt.Printf("%d and %d: distance %d, similarity %.2f\n", p.Left, p.Right, p.Distance, p.Similarity)
}

func init() {
	beam.RegisterType(reflect.TypeFor[customer]())
	beam.RegisterFunction(keyByID)
	beam.RegisterFunction(printPair)
}

func ExampleJoin() {
	pipeline, s := beam.NewPipelineWithRoot()
	customers := beam.ParDo(s, keyByID, beam.Create(s,
		customer{1, "Café del Río"},
		customer{2, "CAFE DEL RIO"},
		customer{3, "Elm Street Bakery"},
		customer{4, "Elm Stret Bakery"},
	))

	params := editdist.Params{Similarity: ratio.MustParse("0.9"), IgnoreCase: true, IgnoreAccents: true}
	params.Size = 4
	pairs, err := editdist.Join(s, customers, params)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, printPair, pairs)

	if _, err := beam.Run(context.Background(), "prism", pipeline); err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// 1 and 2: distance 0, similarity 1.00
	// 3 and 4: distance 1, similarity 0.94
}

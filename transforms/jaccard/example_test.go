package jaccard_test

import (
	"context"
	"fmt"
	"log"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/transforms/jaccard"
)

type basket struct {
	ID    int64
	Items []string
}

func keyByID(b basket) (int64, []string) { return b.ID, b.Items }

func printPair(p jaccard.Pair) { fmt.Println(p.Left, "and", p.Right, "have similarity", p.Similarity) }

func init() {
	beam.RegisterType(reflect.TypeFor[basket]())
	beam.RegisterFunction(keyByID)
	beam.RegisterFunction(printPair)
}

func ExampleJoin() {
	pipeline, s := beam.NewPipelineWithRoot()
	baskets := beam.ParDo(s, keyByID, beam.Create(s,
		basket{11, []string{"flour", "eggs", "brown sugar"}},
		basket{12, []string{"flour", "eggs", "brown sugar", "butter"}},
		basket{13, []string{"eggs", "bacon"}},
	))

	params := jaccard.Params[[]string]{Threshold: ratio.MustParse("0.7")}
	params.Size = 3
	pairs, err := jaccard.Join(s, baskets, params)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, printPair, pairs)

	if _, err := beam.Run(context.Background(), "prism", pipeline); err != nil {
		log.Fatal(err)
	}
	// Output: 11 and 12 have similarity 0.75
}

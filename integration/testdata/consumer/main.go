// Command consumer is somebody else's pipeline. The install test builds it in a module of its own.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/transforms/editdist"
	"example.com/simjoin/transforms/hamming"
	"example.com/simjoin/transforms/jaccard"
)

var shops = []string{"Elm Street Bakery", "Harbour Books", "Elm Street Bakers", "Books Harbour"}

func name(id int64) (int64, string)    { return id, shops[id] }
func words(id int64) (int64, []string) { return id, strings.Fields(shops[id]) }
func start(id int64) (int64, []byte)   { return id, []byte(shops[id][:8]) }

func printEdits(p editdist.Pair) { fmt.Println("editdist", p.Left, p.Right, p.Distance) }
func printSets(p jaccard.Pair)   { fmt.Println("jaccard", p.Left, p.Right, p.Similarity) }
func printBits(p hamming.Pair)   { fmt.Println("hamming", p.Left, p.Right, p.Distance) }

func init() {
	register.Function1x2(name)
	register.Function1x2(words)
	register.Function1x2(start)
	register.Function1x0(printEdits)
	register.Function1x0(printSets)
	register.Function1x0(printBits)
}

func must(pairs beam.PCollection, err error) beam.PCollection {
	if err != nil {
		log.Fatal(err)
	}
	return pairs
}

func main() {
	runner := flag.String("runner", "prism", "a flag that the library must leave free")
	flag.Parse()
	beam.Init()
	pipeline, s := beam.NewPipelineWithRoot()
	ids := beam.CreateList(s, []int64{0, 1, 2, 3})

	edits := editdist.Params{Distance: 1}
	sets := jaccard.Params[[]string]{Threshold: ratio.MustParse("0.9")}
	bits := hamming.Params{Bits: 64, Distance: 2}
	edits.Size, sets.Size, bits.Size = 4, 4, 4
	beam.ParDo0(s, printEdits, must(editdist.Join(s, beam.ParDo(s, name, ids), edits)))
	beam.ParDo0(s, printSets, must(jaccard.Join(s, beam.ParDo(s, words, ids), sets)))
	beam.ParDo0(s, printBits, must(hamming.Join(s, beam.ParDo(s, start, ids), bits)))

	if _, err := beam.Run(context.Background(), *runner, pipeline); err != nil {
		log.Fatal(err)
	}
}

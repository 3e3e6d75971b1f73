package hamming_test

import (
	"context"
	"fmt"
	"log"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/transforms/hamming"
)

type picture struct {
	ID   int64
	Hash []byte
}

func keyByID(p picture) (int64, []byte) { return p.ID, p.Hash }

func printPair(p hamming.Pair) { fmt.Println(p.Left, "and", p.Right, "differ in", p.Distance) }

func init() {
	beam.RegisterType(reflect.TypeFor[picture]())
	beam.RegisterFunction(keyByID)
	beam.RegisterFunction(printPair)
}

func ExampleJoin() {
	pipeline, s := beam.NewPipelineWithRoot()
	pictures := beam.ParDo(s, keyByID, beam.Create(s,
		picture{11, []byte{0b1111_0000, 0b0000_0000}},
		picture{12, []byte{0b1111_0000, 0b0000_0011}},
		picture{13, []byte{0b0000_1111, 0b1111_1111}},
		picture{14, []byte{0b0000_1111, 0b1111_1111}},
	))

	params := hamming.Params{Bits: 16, Distance: 2}
	params.Size = 4
	pairs, err := hamming.Join(s, pictures, params)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, printPair, pairs)

	if _, err := beam.Run(context.Background(), "prism", pipeline); err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// 11 and 12 differ in 2
	// 13 and 14 differ in 0
}

// Find each upload's nearest known picture, by a named algorithm.
func ExampleSplitting() {
	pipeline, s := beam.NewPipelineWithRoot()
	uploads := beam.ParDo(s, keyByID, beam.Create(s, picture{900, []byte{0b0000_0111}}))
	known := beam.ParDo(s, keyByID, beam.Create(s, picture{1, []byte{0b0000_0001}}, picture{2, []byte{0b0000_0011}}))

	params := hamming.Params{Bits: 8, Distance: 3}
	params.Against, params.Best = known, 1
	params.Size, params.AgainstSize = 1, 2
	pairs, err := hamming.Splitting(s, uploads, params)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, printPair, pairs)

	if _, err := beam.Run(context.Background(), "prism", pipeline); err != nil {
		log.Fatal(err)
	}
	// Output: 900 and 2 differ in 1
}

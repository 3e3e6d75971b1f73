package joinable_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"fmt"
	"io"
	"reflect"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/transforms/joinable"
)

func init() {
	gob.Register(memoryStore(0))
	beam.RegisterDoFn(reflect.TypeFor[*collectFn]())
}

// Both local runners run DoFns in this process.
var files, collected sync.Map

type memoryStore int

func (memoryStore) Put(_ context.Context, _ bool, fill func(io.Writer) error) (string, error) {
	var file bytes.Buffer
	name, err := rand.Text(), fill(&file)
	files.Store(name, file.Bytes())
	return name, err
}

func (memoryStore) Get(_ context.Context, name string) (lake.Source, io.Closer, error) {
	data, _ := files.Load(name)
	return lake.Source{Name: name, Data: data.([]byte)}, io.NopCloser(nil), nil
}

type collectFn struct{}

func (*collectFn) ProcessElement(s joinable.Segment) { collected.Store(s.First, s) }

func ExampleIndex() {
	ctx := context.Background()
	pipeline, s := beam.NewPipelineWithRoot()
	tables := beam.Create(s,
		joinable.Table{Name: "capitals", Columns: []string{"country", "city"}, Rows: [][]string{{"Peru", "Lima"}, {"Chile", "Santiago"}}},
		joinable.Table{Name: "peaks", Columns: []string{"peak", "in"}, Rows: [][]string{{"Huascarán", "PERU"}}})
	segments, err := joinable.Index(s, tables, joinable.Params{Store: memoryStore(0)})
	if err != nil {
		panic(err)
	}
	beam.ParDo0(s, &collectFn{}, segments)
	if _, err := beam.Run(ctx, "prism", pipeline); err != nil {
		panic(err)
	}

	found, _ := collected.Load("capitals")
	stored := found.(joinable.Segment)
	source, _, _ := memoryStore(0).Get(ctx, stored.Name)
	segment, err := lake.OpenSegment(source, stored.Layout)
	if err != nil {
		panic(err)
	}
	var hasher lake.Hasher
	peru, _ := hasher.Hash([]byte("peru"))
	chile, _ := hasher.Hash([]byte("chile"))
	matches, err := new(lake.Searcher).Search([]*lake.Segment{segment}, lake.Query{Values: []uint64{peru, chile}, Top: 10})
	for _, m := range matches {
		fmt.Println(m.Table, m.Column.Name, m.Overlap, err)
	}
	// Output:
	// capitals country 2 <nil>
	// peaks in 1 <nil>
}

// Package joinable builds an index of tables, for finding the columns that join with a given one, in any Beam pipeline.
//
// The index is a few segments, each of which is searched with package algorithms/lake. Values never cross the shuffle.
// Workers put them in a [Store], and what is shuffled is the name and size of each table, about 40 bytes, as one group.
// The segments depend only on the tables, and not on the runner or on how the tables were divided among bundles.
package joinable

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"example.com/simjoin/algorithms/josie"
	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/internal/wire"
)

func init() {
	beam.RegisterFunction(encode)
	beam.RegisterFunction(decode)
	for _, element := range []any{Table{}, Holding{}, Segment{}, order{}} {
		beam.RegisterType(reflect.TypeOf(element))
		beam.RegisterCoder(reflect.TypeOf(element), encode, decode)
	}
}

// Elements travel by encoding/gob. Generic functions would not do, since Beam cannot tell their instances apart by name.
func encode(element beam.T) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(element)
	return encoded.Bytes(), err
}

func decode(t reflect.Type, encoded []byte) (beam.T, error) {
	element := reflect.New(t)
	err := gob.NewDecoder(bytes.NewReader(encoded)).DecodeValue(element)
	return element.Elem().Interface(), err
}

// A Store keeps files where all workers can reach them. It travels by encoding/gob, so register its type.
type Store interface {
	// Put stores what fill writes, under a new name. A file that is not lasting is needed only while the job runs.
	Put(ctx context.Context, lasting bool, fill func(io.Writer) error) (name string, err error)
	// Get returns the bytes of a file, which stay valid until the closer is closed.
	Get(ctx context.Context, name string) (lake.Source, io.Closer, error)
}

// A File is a file in a store, and what is needed to open it.
type File struct {
	Name   string      `json:"name"`
	Layout lake.Layout `json:"layout"`
}

func put(ctx context.Context, store Store, lasting bool, write func(io.Writer) (lake.Layout, error)) (f File, err error) {
	f.Name, err = store.Put(ctx, lasting, func(w io.Writer) (err error) {
		f.Layout, err = write(w)
		return err
	})
	return f, err
}

// A Segment is a stored index of some tables. Open it with [lake.OpenSegment].
type Segment struct {
	File
	// First is the least name of its tables. Those of different segments do not interleave.
	First string `json:"first_table"`
}

// DefaultSegmentValues takes a worker about 1.5 GB and a few seconds.
const DefaultSegmentValues = 1 << 25

// Params say how to build an index.
type Params struct {
	// Store is required.
	Store Store
	// SegmentValues bounds the sum of the sizes of a segment's columns. Raising it makes searches faster, and costs
	// memory and parallelism in building. Default: [DefaultSegmentValues].
	SegmentValues int
	// Partitions is the number of partitions of LSH Ensemble's tables, which take 512 bytes a column. Default: no tables.
	Partitions int
	// Builders bounds how many segments one bundle builds at once. Default: one for each core.
	Builders int
}

// MaxPartitions bounds [Params.Partitions].
const MaxPartitions = 1024

// Check reports all that is wrong with the params.
func (p Params) Check() error {
	var errs []error
	if p.Store == nil {
		errs = append(errs, errors.New("the Store is required"))
	}
	if p.SegmentValues < 0 || p.SegmentValues > josie.MaxValues {
		errs = append(errs, fmt.Errorf("a segment may hold from 1 to %d values, got %d", josie.MaxValues, p.SegmentValues))
	}
	if p.Partitions < 0 || p.Partitions > MaxPartitions {
		errs = append(errs, fmt.Errorf("there may be from 1 to %d partitions, got %d", MaxPartitions, p.Partitions))
	}
	return errors.Join(errs...)
}

// Index takes a PCollection<Table> in the global window, and returns a PCollection<Segment>.
func Index(s beam.Scope, tables beam.PCollection, params Params) (beam.PCollection, error) {
	if err := errors.Join(params.Check(), checkCollection[Table](tables)); err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("joinable.Index")
	return Segments(s, beam.ParDo(s, &stageFn{Params: wire.Encode(params)}, tables), params)
}

// Segments takes a PCollection<Holding> in the global window, which must name each table once, and returns a
// PCollection<Segment>. To update an index, pass its segments as holdings beside those of the new tables.
func Segments(s beam.Scope, holdings beam.PCollection, params Params) (beam.PCollection, error) {
	if err := errors.Join(params.Check(), checkCollection[Holding](holdings)); err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("joinable.Segments")
	encoded := wire.Encode(params)
	orders, kept := beam.ParDo2(s, &planFn{Params: encoded}, beam.GroupByKey(s, beam.AddFixedKey(s, holdings)))
	return beam.Flatten(s, kept, beam.ParDo(s, &buildFn{Params: encoded}, beam.Reshuffle(s, orders))), nil
}

func checkCollection[T any](c beam.PCollection) error {
	switch want := reflect.TypeFor[T](); {
	case !c.IsValid() || c.Type().Type() != want:
		return fmt.Errorf("the input must be a PCollection<%v>", want)
	case c.WindowingStrategy().Fn.Kind != window.GlobalWindows:
		return errors.New("the input must be in the global window")
	}
	return nil
}

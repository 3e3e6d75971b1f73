package job

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*numbersFn]()) }

// Numbers returns a PCollection<int> of 0 to count-1, spread over the workers. Each can stand for a large piece of work.
func Numbers(s beam.Scope, count int) beam.PCollection {
	s = s.Scope("job.Numbers")
	return beam.Reshuffle(s, beam.ParDo(s, &numbersFn{Count: count}, beam.Impulse(s)))
}

type numbersFn struct{ Count int }

func (fn *numbersFn) ProcessElement(_ []byte, emit func(int)) {
	for n := range fn.Count {
		emit(n)
	}
}

package passages_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/transforms/passages"
)

func init() {
	beam.RegisterFunction(notices)
	beam.RegisterFunction(show)
}

func notices(_ []byte, emit func(int64, string)) {
	emit(1, "The lock gates open at six and close when the tide turns.")
	emit(2, "Note: THE LOCK GATES OPEN AT SIX, and close at dusk.")
	emit(3, "Bicycles travel free on the first ferry of the day.")
}

func show(p passages.Passage) {
	fmt.Printf("%d[%d:%d] is %d[%d:%d]: %d words\n", p.Left, p.LeftStart, p.LeftEnd, p.Right, p.RightStart, p.RightEnd, p.Words)
}

func ExampleFind() {
	pipeline, s := beam.NewPipelineWithRoot()
	params := passages.Params{Size: 3}
	params.MinWords = 6
	found, err := passages.Find(s, beam.ParDo(s, notices, beam.Impulse(s)), params)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, show, found)
	if _, err := beam.Run(context.Background(), "direct", pipeline); err != nil {
		log.Fatal(err)
	}
	// Output: 1[0:36] is 2[6:43]: 8 words
}

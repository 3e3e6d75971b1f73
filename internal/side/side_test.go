package side_test

import (
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/side"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

func init() {
	beam.RegisterFunction(atEpoch)
	beam.RegisterFunction(dawdle)
	beam.RegisterFunction(countSide)
}

// atEpoch stamps an element as FinishBundle does.
func atEpoch(element []byte) (beam.EventTime, []byte) { return 0, element }

func dawdle(tenths []byte, _ func(*[]byte) bool) []byte {
	time.Sleep(time.Duration(tenths[0]) * time.Second / 10)
	return tenths
}

func countSide(_ []byte, next func(*[]byte) bool) int { return len(blocks.Collect(next)) }

// delay holds the watermark at the time of its input. The side input keeps it from being fused with the step before.
func delay(s beam.Scope, c beam.PCollection) beam.PCollection {
	return beam.ParDo(s, dawdle, c, beam.SideInput{Input: c})
}

// The main input's watermark reaches the epoch, with an element waiting, while the side's is held there.
func TestWholeWaitsForASlowSide(t *testing.T) {
	beamtest.Each(t, func(t *testing.T, runner beamtest.Runner) {
		pipeline, s := beam.NewPipelineWithRoot()
		slow := delay(s, beam.ParDo(s, atEpoch, beam.Create(s, []byte{8})))
		quick := beam.ParDo(s, atEpoch, beam.Create(s, []byte{0}))
		late := delay(s, beam.ParDo(s, atEpoch, delay(s, beam.Create(s, []byte{2}))))
		passert.Equals(s, beam.ParDo(s, countSide, beam.Flatten(s, quick, late), side.Whole(s, slow)), 1, 1)
		if err := runner.Run(t.Context(), pipeline); err != nil {
			t.Error(err)
		}
	})
}

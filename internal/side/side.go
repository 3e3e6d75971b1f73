// Package side makes side inputs that every runner completes before they are read.
package side

import "github.com/apache/beam/sdks/v2/go/pkg/beam"

func init() { beam.RegisterFunction(relay) }

// Whole makes a side input of a PCollection<[]byte>. Prism would start a DoFn as soon as the side's watermark has caught
// up with that of the main input, which can be long before its end. That of an impulse ends at once.
func Whole(s beam.Scope, c beam.PCollection) beam.SideInput {
	return beam.SideInput{Input: beam.ParDo(s, relay, beam.Impulse(s), beam.SideInput{Input: c})}
}

func relay(_ []byte, next func(*[]byte) bool, emit func([]byte)) {
	for element := []byte(nil); next(&element); element = nil {
		emit(element)
	}
}

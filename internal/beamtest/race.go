//go:build race

package beamtest

// Beam's worker harness closes a channel that a failed bundle may still send on, and the race detector reports it at
// random. Our own goroutines are the same on the direct runner, which has no harness, so it stands in for prism.
func init() { standIn[Prism] = Direct }

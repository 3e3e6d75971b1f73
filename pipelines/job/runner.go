package job

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// A Runner runs pipelines.
type Runner interface {
	Run(ctx context.Context, p *beam.Pipeline) error
	// Local reports whether the whole job must fit in this process's memory.
	Local() bool
	// Overhead is how many bytes of memory a local runner takes for each byte that it shuffles.
	Overhead() float64
	// Remote reports whether workers may be on other machines.
	Remote() bool
}

// Named is the runner that is registered with Beam under that name. Import its package, and call [beam.Init] first.
type Named string

// Run implements [Runner].
func (n Named) Run(ctx context.Context, p *beam.Pipeline) error {
	_, err := beam.Run(ctx, string(n), p)
	return err
}

// Local implements [Runner].
func (n Named) Local() bool { return n == "direct" || n == "prism" }

// Overhead implements [Runner]. The direct runner adds only part-filled blocks and garbage; prism keeps several encoded
// copies.
func (n Named) Overhead() float64 {
	if n == "prism" {
		return 8
	}
	return 1.4
}

// Remote implements [Runner].
func (n Named) Remote() bool { return !n.Local() }

package hamming_test

import (
	"context"
	"log"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // deprecated upstream, and the fastest on one machine

	"example.com/simjoin/pipelines/hamming"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/join"
)

func Example() {
	beam.Init()
	options := join.Options{Stdout: os.Stdout}
	options.Input.Paths = []string{"../../examples/hashes.txt"}
	if _, err := join.Run(context.Background(), job.Named("direct"), hamming.Comparison{Distance: 3}, options); err != nil {
		log.Fatal(err)
	}
	// Output:
	// left,right,distance
	// 1,4,2
	// 2,8,0
	// 6,9,3
}

package editdist_test

import (
	"context"
	"log"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // deprecated upstream, and the fastest on one machine

	"example.com/simjoin/pipelines/editdist"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/join"
)

func Example() {
	beam.Init()
	options := join.Options{Stdout: os.Stdout}
	options.Input.Paths = []string{"../../examples/shops.csv"}
	options.Input.Columns = []string{"name"}
	comparison := editdist.Comparison{Metric: "osa", Distance: 2, IgnoreCase: true}
	if _, err := join.Run(context.Background(), job.Named("direct"), comparison, options); err != nil {
		log.Fatal(err)
	}
	// Output:
	// left,right,distance
	// s1,s2,2
	// s3,s4,1
	// s3,s5,0
	// s4,s5,1
	// s6,s7,2
}

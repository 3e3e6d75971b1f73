package portable

import (
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
)

// A runner starts a process environment as "COMMAND --id=ID --provision_endpoint=HOST:PORT".
// Answering that call here spares clusters an install of Beam's boot program.
var provisionEndpoint = flag.String("provision_endpoint", "", "Run as a worker of the runner at this address (set by Flink).")

// driverDirVariable gives workers the command's working directory, on which relative paths depend.
const driverDirVariable = "SIMJOIN_DRIVER_DIR"

func init() {
	beam.RegisterInit(func() {
		if *provisionEndpoint == "" {
			return
		}
		go exitWithParent()
		if err := serveAsWorker(context.Background(), flag.Lookup("id").Value.String()); err != nil {
			fmt.Fprintln(os.Stderr, "worker:", err)
			os.Exit(1)
		}
		os.Exit(0)
	})
}

// serveAsWorker runs bundles until the runner hangs up.
func serveAsWorker(ctx context.Context, id string) error {
	_ = os.Chdir(os.Getenv(driverDirVariable)) // A job on Cloud Storage alone does not need it to exist here.
	ctx = grpcx.WriteWorkerID(ctx, id)
	info, err := tools.ProvisionInfo(ctx, *provisionEndpoint)
	if err != nil {
		return err
	}
	return harness.MainWithOptions(ctx, info.GetLoggingEndpoint().GetUrl(), info.GetControlEndpoint().GetUrl(), harness.Options{
		StatusEndpoint:     info.GetStatusEndpoint().GetUrl(),
		RunnerCapabilities: info.GetRunnerCapabilities(),
	})
}

// exitWithParent ends a worker whose TaskManager has died. Beam's harness can wait long for its lost connections.
func exitWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second / 4)
	}
	os.Exit(1)
}

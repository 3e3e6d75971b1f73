// Command jobserver keeps up the Flink job server that --runner=flink starts,
// so that many commands on this machine can share it through --endpoint.
//
// It prints the endpoint, and serves until it is interrupted. It takes the
// commands' --flink_ flags and --parallelism.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"example.com/simjoin/cmd/internal/runner/flink"
)

func main() {
	var runner flink.Runner
	runner.AddFlags(flag.CommandLine)
	flag.Parse()
	if err := errors.Join(serve(&runner), runner.Close()); err != nil {
		fmt.Fprintln(os.Stderr, "jobserver:", err)
		os.Exit(1)
	}
}

func serve(runner *flink.Runner) error {
	if err := runner.Check(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	endpoint, err := runner.Endpoint(ctx)
	if log := runner.KeepLog(); log != "" {
		fmt.Fprintln(os.Stderr, "Flink's log is", log)
	}
	if err != nil {
		return err
	}
	fmt.Println(endpoint)
	<-ctx.Done()
	return nil
}

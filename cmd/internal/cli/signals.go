package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilSignal returns a context that ends at the first request to stop, so that staged files are removed. A second request
// ends the process at once.
func untilSignal() context.Context {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error like any other
	requests := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // listening for it would undo nohup
		requests = append(requests, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), requests...)
	context.AfterFunc(ctx, stop)
	return ctx
}

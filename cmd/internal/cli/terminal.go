package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"golang.org/x/term"

	"example.com/simjoin/internal/tally"
	"example.com/simjoin/pipelines/job"
)

// printable keeps the control characters of file names and values from acting on a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// A progressRunner shows a line of progress while a pipeline runs, if standard error is a terminal.
type progressRunner struct {
	job.Runner
	start time.Time
}

func (r progressRunner) Run(ctx context.Context, p *beam.Pipeline) error {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		done := make(chan struct{})
		var showing sync.WaitGroup
		showing.Go(func() { r.show(done) })
		defer showing.Wait()
		defer close(done)
	}
	return r.Runner.Run(ctx, p)
}

func (r progressRunner) show(done <-chan struct{}) {
	const clearLine = "\r\x1b[K"
	for tick := time.Tick(500 * time.Millisecond); ; {
		select {
		case <-done:
			fmt.Fprint(os.Stderr, clearLine)
			return
		case <-tick:
		}
		line := time.Since(r.start).Round(time.Second).String()
		if records := tally.Progress.Records.Load(); records > 0 {
			line += ", " + job.Counted(records, "record") + " read"
		}
		if pairs := tally.Progress.Pairs.Load(); pairs > 0 {
			line += ", " + job.Counted(pairs, "pair") + " found"
		}
		fmt.Fprint(os.Stderr, clearLine, line)
	}
}

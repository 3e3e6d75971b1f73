// Bench times the simjoin commands beside their peers and prints Markdown tables. README.md explains how to run it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// options say what is run, and how often.
type options struct {
	suite                     string
	cases, peers              *regexp.Regexp
	runs                      int
	quick, oursOnly, variants bool
}

func main() {
	serveStopwatch()
	log.SetFlags(0)
	opts := options{cases: regexp.MustCompile(""), peers: regexp.MustCompile("")}
	given := map[string]string{}
	names := slices.Sorted(maps.Keys(suites))
	flag.StringVar(&opts.suite, "suite", "", "run only this suite: "+strings.Join(names, ", "))
	flag.TextVar(opts.cases, "case", opts.cases, "run only the cases that match this `regexp`")
	flag.TextVar(opts.peers, "peer", opts.peers, "run only the peers that match this `regexp`")
	flag.IntVar(&opts.runs, "runs", 3, "rounds for each case")
	flag.BoolVar(&opts.quick, "quick", false, "run one round and leave out the large cases")
	flag.BoolVar(&opts.oursOnly, "ours", false, "run no peer; show the peers' last measurements, marked as unpaired")
	flag.BoolVar(&opts.variants, "variants", false, "also run our forced algorithms and capped SIMD levels")
	publishing := flag.Bool("publish", false, "run nothing; put the work folder's latest figures into docs/benchmarks.md and its chart")
	work := flag.String("work", "", "`folder` for inputs, programs and answers (default: simjoin-bench in the user's cache)")
	data := flag.String("data", os.Getenv("SIMJOIN_DATA"), "`folder` of the public data sets (default: $SIMJOIN_DATA)")
	flag.Func("path", "`name=path` of a peer or an input that no registry has; repeatable", func(arg string) error {
		name, path, ok := strings.Cut(arg, "=")
		if !ok {
			return errors.New("want name=path")
		}
		given[name] = path
		return nil
	})
	flag.Parse()
	if _, known := suites[opts.suite]; known {
		names = []string{opts.suite}
	} else if opts.suite != "" {
		log.Fatalf("bench: no suite %q; there are %s", opts.suite, strings.Join(names, ", "))
	}
	if opts.runs < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if opts.quick {
		opts.runs = 1
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	w, err := newWorkspace(*work, *data, given)
	if err == nil && *publishing {
		err = publish(w, filepath.Join(w.repository, "docs"))
	} else if err == nil {
		err = runSuites(ctx, os.Stdout, w, names, opts)
	}
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

// runSuites prints a table for each suite. A case that fails does not stop the others.
func runSuites(ctx context.Context, out io.Writer, w *Workspace, names []string, opts options) error {
	fmt.Fprintf(out, "%s; rounds: %d.\n", machine(), opts.runs)
	var failures []error
	matched := false
	for _, name := range names {
		suite := suites[name]
		var rows []row
		for _, c := range suite.Cases {
			if !opts.cases.MatchString(c.Name) || opts.quick && c.Large || ctx.Err() != nil {
				continue
			}
			results, err := runCase(ctx, w, name, c, opts)
			measured := rowsOf(c, results, err)
			rows = append(rows, measured...)
			if err == nil {
				err = remember(w, suite, measured)
			}
			if err != nil && !errors.Is(err, errMissing) {
				failures = append(failures, fmt.Errorf("%s %s: %w", name, c.Name, err))
			}
		}
		if len(rows) > 0 {
			matched = true
			fmt.Fprintf(out, "\n### %s\n\n%s%s", name, fullTable(suite, rows), plannerNotes(rows))
		}
	}
	if !matched {
		return errors.New("no case matches")
	}
	return errors.Join(failures...)
}

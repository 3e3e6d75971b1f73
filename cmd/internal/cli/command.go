// Package cli is the command line that the commands share: flags, help, progress, the summary and the exit status.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/cmd/internal/runner"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/storage"
)

// A Command is one program. Define its flags, with package flag or with its methods, and then call Main.
type Command struct {
	name, about string
	runner      *runner.Config
	// runnerFlags are Beam's and the runners'; lesser are those of ours that only --help_all lists.
	runnerFlags, lesser map[string]bool
	// first are the flags that the help lists first, in order.
	first []string

	stats               string
	helpAll, helpRunner bool
	// SummaryIsResult sends the summary to standard output, as for --explain.
	SummaryIsResult bool
	// Args is how many arguments may follow the flags; see [flag.Args].
	Args int
	// Log is nil unless the user asked for JSON; see [Command.AddLogFormat].
	Log *slog.Logger
}

// New begins a command. The text about it heads the help, and starts with an example.
func New(name, about string) *Command {
	c := &Command{name: name, about: about, runnerFlags: map[string]bool{}, lesser: map[string]bool{}}
	c.runner = runner.AddFlags(flag.CommandLine)
	flag.VisitAll(func(f *flag.Flag) { c.runnerFlags[f.Name] = f.Name != "runner" })
	flag.StringVar(&c.stats, "stats", "", "write the summary as JSON to `PATH`")
	flag.BoolVar(&c.helpAll, "help_all", false, "list every flag of this command")
	flag.BoolVar(&c.helpRunner, "help_runner", false, "list the flags of Beam and its runners")
	c.Lesser("help_all", "help_runner")
	return c
}

// Given reports whether a flag was on the command line.
func Given(name string) (given bool) {
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

// A Job does a command's work. Its summary, unless nil, is printed, and encoded as JSON for --stats.
type Job func(ctx context.Context, runner job.Runner) (summary fmt.Stringer, err error)

// Main parses the flags, runs the job and exits: with 0 when done, 1 on failure and 2 on wrong usage.
func (c *Command) Main(work Job) {
	tuneCollector()
	err := c.parse(os.Args[1:])
	if err == nil {
		beam.Init() // in a worker, this does not return
		err = c.run(work)
	}
	var usage job.UsageError
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp), errors.Is(err, runner.ErrDryRun):
		os.Exit(0)
	case errors.As(err, &usage):
		c.fail(2, oneLine(err)+" (see --help)")
	case errors.Is(err, syscall.EPIPE):
		err = errors.New("the output was closed before the whole result was written")
	}
	c.fail(1, oneLine(err))
}

func oneLine(err error) string {
	if strings.HasPrefix(err.Error(), "internal error") { // the stack is for a bug report
		return err.Error()
	}
	return printable(strings.ReplaceAll(err.Error(), "\n", "; "))
}

func (c *Command) parse(args []string) error {
	flag.CommandLine.Init(c.name, flag.ContinueOnError)
	flag.CommandLine.SetOutput(io.Discard)
	err := flag.CommandLine.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp), c.helpAll, c.helpRunner:
		c.printHelp(os.Stdout)
		return flag.ErrHelp
	case err != nil:
		// Package flag spells names with one hyphen.
		return job.Usagef("%s", strings.NewReplacer(": -", ": --", "flag -", "--", "for -", "for --").Replace(err.Error()))
	case flag.NArg() > c.Args:
		return job.Usagef("unexpected argument %q: give each file with --input, and quote a glob", flag.Arg(c.Args))
	}
	return nil
}

func (c *Command) run(work Job) (err error) {
	if err := c.runner.Check(); err != nil {
		return job.Usage(err)
	}
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error, and staged files are removed
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	defer func() { err = errors.Join(err, c.runner.Close()) }()

	if err := c.checkStats(ctx); err != nil {
		return err
	}
	summary, err := work(ctx, progressRunner{c.runner, time.Now()})
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted")
	case err != nil || summary == nil:
		return err
	case c.SummaryIsResult:
		fmt.Print(printable(summary.String()))
	case c.Log != nil:
		c.Log.Info("done", "summary", summary)
	default:
		fmt.Fprint(os.Stderr, printable(summary.String()))
	}
	return c.writeStats(ctx, summary)
}

// checkStats refuses a --stats that cannot be written, or that would replace a file named by another flag.
func (c *Command) checkStats(ctx context.Context) (err error) {
	if c.stats == "-" {
		return job.Usagef("--stats needs a file, or a device such as /dev/stderr")
	}
	if c.stats == "" || storage.IsStream(c.stats) {
		return nil
	}
	if f := flag.Lookup("state"); f != nil && f.Value.String() != "" && storage.Contains(f.Value.String(), c.stats) {
		return job.Usagef("--stats is inside --state, which may hold nothing else")
	}
	for _, name := range []string{"input", "against", "output", "unmatched", "report", "clean", "query"} {
		if f := flag.Lookup(name); f != nil {
			for path := range strings.SplitSeq(f.Value.String(), listSeparator) {
				read := name == "input" || name == "against"
				if path != "" && (storage.Contains(c.stats, path) || read && matches(ctx, path, c.stats)) {
					return job.Usagef("--stats and --%s are the same file", name)
				}
				if path != "" && (name == "output" || name == "clean") && storage.Contains(path, c.stats) {
					return job.Usagef("--stats is inside --%s, which has a summary of its own and may hold nothing else", name)
				}
			}
		}
	}
	return storage.CheckWritable(ctx, c.stats)
}

// matches reports whether a folder or glob stands for a file, among others.
func matches(ctx context.Context, pattern, file string) bool {
	if _, err := storage.Stat(ctx, file); err != nil {
		return false
	}
	listing, _ := storage.Match(ctx, pattern) // the job will report a pattern that cannot be listed
	return slices.ContainsFunc(listing.Files, func(f storage.File) bool { return storage.Contains(file, f.Path) })
}

func (c *Command) writeStats(ctx context.Context, summary any) error {
	if c.stats == "" {
		return nil
	}
	return storage.Write(ctx, c.stats, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(summary)
	})
}

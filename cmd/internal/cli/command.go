// Package cli is the command line that the commands share: flags, help, progress, the summary and the exit status.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/cmd/internal/runner"
	"example.com/simjoin/pipelines/job"
)

// A Command is one program. Define its flags, with package flag or with its methods, and then call Main.
type Command struct {
	name, about string
	runner      *runner.Config
	// runnerFlags are Beam's and the runners'; lesser are those of ours that only --help_all lists.
	runnerFlags, lesser map[string]bool
	// first are the flags that the help lists first, in order.
	first []string

	helpAll, helpRunner, showVersion bool
	explain                          *bool
	reading                          *Reading

	// Stats is the value of --stats.
	Stats string
	// SummaryIsResult sends the summary to standard output, as --explain does.
	SummaryIsResult bool
	// Args is how many arguments may follow the flags; see [flag.Args].
	Args int
	// Log is nil unless the user asked for JSON; see [Command.AddLogFormat].
	Log *slog.Logger
}

// New begins a command. The text about it heads the help, and starts with an example.
func New(name, about string) *Command {
	c := &Command{name: name, about: about, runnerFlags: map[string]bool{}, lesser: map[string]bool{}, explain: new(false)}
	c.runner = runner.AddFlags(flag.CommandLine)
	flag.VisitAll(func(f *flag.Flag) { c.runnerFlags[f.Name] = f.Name != "runner" })
	flag.Lookup("runner").Usage = "`NAME`: " + flag.Lookup("runner").Usage
	flag.StringVar(&c.Stats, "stats", "", "write the summary as JSON to `PATH`")
	flag.BoolVar(&c.helpAll, "help_all", false, "list every flag of this command")
	flag.BoolVar(&c.helpRunner, "help_runner", false, "list the flags of Beam and its runners")
	flag.BoolVar(&c.showVersion, "version", false, "print the version")
	c.Lesser("help_all", "help_runner", "version")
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

// flagWords rewords the errors of package flag, which spells names with one hyphen.
var flagWords = strings.NewReplacer(": parse error", "", ": -", ": --", "flag -", "--", "for -", "for --")

func flagError(err error) error {
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return job.Usagef("%s", flagWords.Replace(err.Error()))
	}
	if meant := strings.ReplaceAll(name, "-", "_"); flag.Lookup(meant) != nil {
		return job.Usagef("unknown flag --%s: it is spelt --%s", name, meant)
	}
	return job.Usagef("unknown flag --%s", name)
}

// strayArgument explains the first argument that the command has no use for.
func (c *Command) strayArgument() error {
	stray := flag.Arg(c.Args)
	switch {
	case stray == "true" || stray == "false":
		return job.Usagef("unexpected argument %q: write a switch alone, or with =%s", stray, stray)
	case c.Args == 0 && flag.Lookup("input") != nil:
		return job.Usagef("unexpected argument %q: give each file with --input, and quote a glob", stray)
	}
	return job.Usagef("unexpected argument %q", stray)
}

func (c *Command) parse(args []string) error {
	flag.CommandLine.Init(c.name, flag.ContinueOnError)
	flag.CommandLine.SetOutput(io.Discard)
	err := flag.CommandLine.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp), c.helpAll, c.helpRunner:
		c.printHelp(os.Stdout)
		return flag.ErrHelp
	case c.showVersion:
		fmt.Println(c.version())
		return flag.ErrHelp
	case err != nil:
		return flagError(err)
	case flag.NArg() > c.Args:
		return c.strayArgument()
	}
	return nil
}

func (c *Command) run(work Job) (err error) {
	if err := c.runner.Check(); err != nil {
		return job.Usage(err)
	}
	if c.reading != nil {
		if err := c.reading.check(); err != nil {
			return err
		}
	}
	ctx := untilSignal()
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
	case c.SummaryIsResult || *c.explain:
		if _, err := fmt.Print(printable(summary.String())); err != nil {
			return err
		}
	case c.Log != nil:
		c.Log.Info("done", "summary", summary)
	default:
		fmt.Fprint(os.Stderr, printable(summary.String()))
	}
	return c.writeStats(context.WithoutCancel(ctx), summary) // the work is done, even if a signal has come since
}

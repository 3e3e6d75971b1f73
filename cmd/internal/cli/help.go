package cli

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// First has the help list these flags next, in this order. Flags that are never named come last.
func (c *Command) First(names ...string) { c.first = append(c.first, names...) }

// Lesser leaves flags out of --help, so that it fits a screen. They are listed by --help_all.
func (c *Command) Lesser(names ...string) {
	for _, name := range names {
		c.lesser[name] = true
	}
}

func (c *Command) printHelp(w io.Writer) {
	var listed []*flag.Flag
	flag.VisitAll(func(f *flag.Flag) {
		if c.runnerFlags[f.Name] == c.helpRunner && (c.helpRunner || c.helpAll || !c.lesser[f.Name]) {
			listed = append(listed, f)
		}
	})
	rank := func(f *flag.Flag) int {
		if i := slices.Index(c.first, f.Name); i >= 0 {
			return i
		}
		return len(c.first)
	}
	slices.SortStableFunc(listed, func(a, b *flag.Flag) int { return rank(a) - rank(b) })

	if !c.helpRunner {
		fmt.Fprintln(w, strings.TrimSpace(c.about))
		if len(listed) > 0 {
			fmt.Fprintln(w)
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, f := range listed {
		argument, usage := flag.UnquoteUsage(f)
		usage = strings.TrimPrefix(usage, argument+": ") // "`NAME`: text" names the argument without repeating it
		fmt.Fprintf(table, "  --%s %s\t%s\n", f.Name, argument, strings.ReplaceAll(usage, "\n", "\n\t"))
	}
	_ = table.Flush() // there is nowhere left to report a failure
	if !c.helpRunner && !c.helpAll {
		fmt.Fprintln(w, "\nSee also --help_all (unusual files and the limits), --help_runner (Beam's flags) and --version.")
	}
}

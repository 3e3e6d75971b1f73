package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/simjoin/cmd/internal/cli"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/state"
)

const aboutState = `
dedup state show --state gs://b/state
dedup state verify --state gs://b/state
dedup state compact --state gs://b/state
dedup state forget --state gs://b/state ID...

show lists the settings and the runs. verify reads every byte and checks it. compact merges small files, so that runs
read fewer. forget erases the documents that have those ids, or that were read at PATH:NUMBER.
`

// stateMain is the main function of "dedup state".
func stateMain() {
	action := cli.Subcommand("show", "verify", "compact", "forget")
	command := cli.New("dedup state", aboutState)
	dir := flag.String("state", "", "`FOLDER`: the state")
	list := flag.String("ids", "", "`FILE`: the ids to forget, one a line")
	command.AddLogFormat()
	command.First("state", "ids")
	command.Lesser("runner")
	command.SummaryIsResult = action == "show"
	if action == "forget" || action == "" {
		takeIDs(command, len(os.Args))
	}
	command.Main(func(ctx context.Context, _ job.Runner) (fmt.Stringer, error) {
		switch {
		case action == "":
			return nil, job.Usagef("the first argument must be show, verify, compact or forget")
		case *dir == "":
			return nil, job.Usagef("--state is required")
		case (action == "forget") != (*list != "" || flag.NArg() > 0):
			return nil, job.Usagef("forget, and nothing else, takes ids: as arguments or with --ids")
		case strayFlag() != "":
			return nil, job.Usagef("%s comes after an id: put the flags first, and -- before ids that look like flags", strayFlag())
		case action == "show":
			return state.Show(ctx, *dir)
		case action == "verify":
			return state.Verify(ctx, *dir)
		case action == "compact":
			return state.Compact(ctx, *dir)
		}
		ids, err := state.ReadIDs(ctx, *list)
		if err != nil {
			return nil, err
		}
		return state.Forget(ctx, *dir, append(ids, flag.Args()...))
	})
}

// strayFlag returns a flag that would be taken for an id, since package flag stops at the first of those.
func strayFlag() string {
	if slices.Contains(os.Args, "--") {
		return ""
	}
	for _, arg := range flag.Args() {
		if name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "="); strings.HasPrefix(arg, "-") && flag.Lookup(name) != nil {
			return arg
		}
	}
	return ""
}

package cli

import (
	"os"
	"slices"
)

// Subcommand takes the first argument off the command line and returns it, if it is one of the names. Otherwise it
// returns "". Call [Command.Main] even then, since a remote worker is started with Beam's flags and no subcommand.
func Subcommand(names ...string) string {
	if len(os.Args) < 2 || !slices.Contains(names, os.Args[1]) {
		return ""
	}
	name := os.Args[1]
	os.Args = slices.Delete(os.Args, 1, 2)
	return name
}

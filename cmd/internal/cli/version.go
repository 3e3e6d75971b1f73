package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// version describes the running program. Go gives the module the tag of its commit, or else a version made of the
// commit's date and hash, with +dirty after edits; and (devel) where it has no repository to ask.
func (c *Command) version() string {
	module := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		module = build.Main.Version
	}
	program, _, _ := strings.Cut(c.name, " ")
	return fmt.Sprintf("%s (simjoin) %s %s %s/%s", program, module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

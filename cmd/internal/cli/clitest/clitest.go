// Package clitest runs the scenarios in a command's testdata folder. Each is a testscript file of commands, inputs and
// expected output.
package clitest

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Main is the body of a TestMain. It lets scripts run main as the named program.
func Main(m *testing.M, name string, main func()) {
	testscript.Main(m, map[string]func(){name: main})
}

// Run runs every script. Besides the usual commands they have "exits STATUS PROGRAM ARGUMENT...".
func Run(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			// A gs:// URL in a script must not send a command looking for credentials.
			env.Vars = append(env.Vars, "STORAGE_EMULATOR_HOST=127.0.0.1:1", "GCE_METADATA_HOST=127.0.0.1:1", "GOOGLE_CLOUD_UNIVERSE_DOMAIN=googleapis.com")
			return nil
		},
	})
}

func exits(script *testscript.TestScript, _ bool, args []string) {
	var exit *exec.ExitError
	if err := script.Exec(args[1], args[2:]...); !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
		script.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

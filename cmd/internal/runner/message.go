package runner

import (
	"errors"
	"fmt"
	"strings"

	"example.com/simjoin/cmd/internal/runner/flink"
	"example.com/simjoin/internal/failure"
)

const maxMessageRunes = 300

// oneLine reduces a runner's error to its cause. Unless that is a DoFn's own
// message, it says where the rest is: in the file that keepLog names, if any.
func oneLine(err error, keepLog func() string) error {
	if own := failure.Extract(err); own.Error() != err.Error() {
		return own
	}
	if setup, ok := errors.AsType[flink.SetupError](err); ok {
		return setup
	}
	line := cause(err.Error())
	if log := keepLog(); log != "" {
		return fmt.Errorf("%s (Flink's log is %s)", line, log)
	}
	if line == err.Error() {
		return err
	}
	return fmt.Errorf("%s (--runner_log prints the rest)", line)
}

// cause picks the telling line. Beam puts context first, each layer closed by
// "caused by:" or "failed:", and a stack after the cause.
func cause(text string) string {
	for _, layer := range []string{"caused by:\n", "failed:\n"} {
		if i := strings.LastIndex(text, layer); i >= 0 {
			text = text[i+len(layer):]
		}
	}
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line, _, _ = strings.Cut(line, " goroutine ")
	return fmt.Sprintf("%.*s", maxMessageRunes, line)
}

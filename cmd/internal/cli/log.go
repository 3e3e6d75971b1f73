package cli

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
)

// AddLogFormat defines --log_format, for a command that runs unattended. With json, standard error has one object a line.
func (c *Command) AddLogFormat() {
	flag.Func("log_format", "`NAME`: text, or json for one object a line on standard error (default text)", func(name string) error {
		switch c.Log = nil; name {
		case "text":
		case "json":
			c.Log = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: cloudLoggingKeys})).With("command", c.name)
		default:
			return errors.New("want text or json")
		}
		return nil
	})
}

// cloudLoggingKeys renames two keys to those that Cloud Logging reads.
func cloudLoggingKeys(groups []string, a slog.Attr) slog.Attr {
	if name := map[string]string{slog.LevelKey: "severity", slog.MessageKey: "message"}[a.Key]; name != "" && len(groups) == 0 {
		a.Key = name
	}
	return a
}

// fail reports a failure and exits.
func (c *Command) fail(status int, message string) {
	if c.Log != nil {
		c.Log.Error(message, "status", status)
	} else {
		fmt.Fprintf(os.Stderr, "%s: %s\n", c.name, message)
	}
	os.Exit(status)
}

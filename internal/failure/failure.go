// Package failure carries a DoFn's error message through a runner, which buries it in plan dumps and stack traces.
package failure

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
)

// The message is repeated in hex, since runners quote, wrap and re-encode text in different ways.
var marked = regexp.MustCompile(`\[simjoin:([0-9a-f]*)\]`)

// Mark prepares an error that a DoFn returns for [Extract]. It leaves nil and marked errors as they are.
func Mark(err error) error {
	if err == nil || marked.MatchString(err.Error()) {
		return err
	}
	return fmt.Errorf("%w [simjoin:%x]", err, err.Error())
}

// Extract returns the first marked message in the text of err, or err itself if there is none.
func Extract(err error) error {
	if err == nil {
		return nil
	}
	if found := marked.FindStringSubmatch(err.Error()); found != nil {
		if message, bad := hex.DecodeString(found[1]); bad == nil {
			return errors.New(string(message))
		}
	}
	return err
}

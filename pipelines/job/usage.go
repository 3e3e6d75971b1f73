package job

import "fmt"

// A UsageError is a mistake in a job's options, as opposed to its data.
type UsageError struct{ error }

// Usagef formats a [UsageError].
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Usage marks err, unless it is nil, as a [UsageError].
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return UsageError{err}
}

package storage

import (
	"testing"
	"time"
)

// MaxAttempts is the bound on the tries of one request.
const MaxAttempts = maxAttempts

// SetStallLimit changes the wait for a stalled read, until the test ends.
func SetStallLimit(t *testing.T, limit time.Duration) {
	old := stallLimit
	stallLimit = limit
	t.Cleanup(func() { stallLimit = old })
}

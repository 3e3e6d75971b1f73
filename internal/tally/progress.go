package tally

import "sync/atomic"

// Progress is what the DoFns of this process have done so far. It is for display only: it misses the work of other
// processes, and counts retried work twice.
var Progress struct {
	Records, Pairs atomic.Int64
}

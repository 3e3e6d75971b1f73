package cli

import (
	"os"
	"runtime/debug"
)

// ballast is never touched, so it takes no memory. It spares small jobs from collecting at all.
var ballast [16][]byte

// tuneCollector trades a little time for much memory, unless the user has set GOGC. A job's heap is mostly blocks with no
// pointers, which cost nothing to mark, so collecting often is cheap; and reusing memory is faster than touching more.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(-1)
	if os.Getenv("GOMEMLIMIT") == "" { // the ballast would count against it
		// In pieces, because Go clears the whole of an allocation that begins in memory that has been used.
		for i := range ballast {
			ballast[i] = make([]byte, 16<<20)
		}
	}
	debug.SetGCPercent(20)
}

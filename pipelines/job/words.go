package job

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Commas writes n with its digits in groups of three.
func Commas(n int64) string { return humanize.Comma(n) }

// Counted writes n and a noun, which takes an s unless n is 1.
func Counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Commas(n) + " " + noun
}

// Size writes a number of bytes, in powers of 1000.
func Size(bytes float64) string {
	if bytes >= 1e18 {
		return fmt.Sprintf("%.2g B", bytes)
	}
	return humanize.Bytes(uint64(bytes))
}

// Duration writes a number of seconds in a unit that suits it.
func Duration(seconds float64) string {
	const hour, day, year = 3600, 24 * 3600, 365 * 24 * 3600
	switch {
	case seconds < 0.1:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds < 999:
		return fmt.Sprintf("%.3g s", seconds)
	case seconds < 2*day:
		return fmt.Sprintf("%.2g hours", seconds/hour)
	case seconds < year:
		return fmt.Sprintf("%.3g days", seconds/day)
	}
	return fmt.Sprintf("%.3g years", seconds/year)
}

// List writes a heading and the first few of total items, one to a line, or nothing if there are none.
func List(text *strings.Builder, heading string, total int64, items []string) {
	const shown = 5
	if total == 0 {
		return
	}
	fmt.Fprintf(text, "%s:\n", heading)
	for _, item := range items[:min(len(items), shown)] {
		fmt.Fprintf(text, "  %s\n", item)
	}
	if total > shown {
		fmt.Fprintf(text, "  and %s more\n", Commas(total-shown))
	}
}

package integration

import (
	"regexp"
	"strings"
	"testing"
)

func TestHelpFitsAScreenAndItsLimitsAreListed(t *testing.T) {
	const screenLines, screenColumns = 28, 120
	limits := string(readOrFail(t, "../docs/limits.md"))
	for _, name := range append([]string{"dedup state", "joinable index", "joinable search", "joinable serve"}, commands...) {
		words := strings.Fields(name)
		help := stdoutOf(t, words[0], append(words[1:], "--help")...)
		if !strings.HasPrefix(help, name+" ") || strings.Count(help, "\n") > screenLines {
			t.Errorf("want an example first, and at most %d lines:\n%s", screenLines, help)
		}
		for line := range strings.SplitSeq(help, "\n") {
			if len(line) > screenColumns {
				t.Errorf("%s: this line is too long: %s", name, line)
			}
		}
		all := stdoutOf(t, words[0], append(words[1:], "--help_all")...)
		for _, flag := range regexp.MustCompile(`--max_\w+`).FindAllString(all, -1) {
			if !strings.Contains(limits, "`"+flag+"`") {
				t.Errorf("docs/limits.md lacks %s of %s", flag, name)
			}
		}
	}
}

//go:build unix

package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/storage/storagetest"
)

const scheduledExamples = "../examples/scheduled"

// inExample returns the first group of each match of a pattern in an example.
func (s site) inExample(name, pattern string) (found []string) {
	text, err := os.ReadFile(filepath.Join(scheduledExamples, name))
	s.check(err)
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		found = append(found, match[1])
	}
	return found
}

// checkLog holds each line to be a JSON object with a severity, and returns the messages.
func (s site) checkLog(log string) (messages string) {
	for line := range strings.Lines(log) {
		var event struct{ Severity, Message string }
		if err := json.Unmarshal([]byte(line), &event); err != nil || event.Severity != "INFO" {
			s.t.Errorf("the log has %s", line)
		}
		messages += event.Message + " "
	}
	return messages
}

func TestTheCrontabExampleWorks(t *testing.T) {
	s := site{t, t.TempDir()}
	s.put("crawl/1.jsonl", nearTexts())
	scripts, err := filepath.Abs(scheduledExamples)
	s.check(err)
	for _, line := range s.inExample("crontab", `(?m)^(?:[\d*]+ ){5}([^%\n]*)$`) {
		cmd := boundedCommand(t, "sh", "-c", strings.ReplaceAll(line, "/srv/corpus", s.root))
		cmd.Env = []string{"PATH=" + filepath.Dir(binary(t, "dedup")) + ":" + scripts + ":/usr/bin:/bin"}
		if stdout, stderr := succeed(t, cmd); stdout+stderr != "" {
			t.Errorf("cron would mail %s", stdout+stderr)
		}
	}
	log, err := os.ReadFile(s.path("dedup.log"))
	s.check(err)
	if got := s.checkLog(string(log)); got != "planned linked compared committed done done " {
		t.Errorf("the log says %q", got)
	}
}

func TestTheCronJobExampleWorks(t *testing.T) {
	cloud := storagetest.Start(t)
	s := site{t, cloud.URL("")}
	s.put("crawl/day=1/part.jsonl", nearTexts())
	args := strings.Fields(strings.ReplaceAll(strings.Join(s.inExample("cronjob.yaml", `- (--\S+)`), " "), "$(JOB)", "dedup-29984790"))
	for _, want := range []string{"planned linked compared committed done ", "done "} { // the second is a retry
		if _, log := succeed(t, s.command(args)); s.checkLog(log) != want {
			t.Errorf("want %q, and the log is\n%s", want, log)
		}
	}
	if _, ok := cloud.Get("clean/dedup-29984790/kept/day=1/part.jsonl"); !ok {
		t.Errorf("the bucket has %v", cloud.Names(t))
	}
}

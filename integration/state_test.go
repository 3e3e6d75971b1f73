package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/simjoin/pipelines/state"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/pipelines/storage/storagetest"
)

// A site is a local folder or a bucket, with the input below in/, and the state and the outputs below work/.
type site struct {
	t    *testing.T
	root string
}

func (s site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) path(name string) string { return storage.Join(s.root, name) }

func (s site) put(name string, contents []byte) {
	s.t.Helper()
	s.check(storage.WriteScratch(s.t.Context(), s.path(name), func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	}))
}

// files returns all that is below a folder, by its name there.
func (s site) files(folder string) map[string][]byte {
	s.t.Helper()
	listed, err := storage.List(s.t.Context(), s.path(folder))
	files := map[string][]byte{}
	for _, file := range listed {
		s.check(err)
		files[filepath.ToSlash(file.Path[len(s.path(folder))+1:])], err = storage.ReadFile(s.t.Context(), file.Path)
	}
	s.check(err)
	return files
}

func (s site) restore(work map[string][]byte) {
	s.t.Helper()
	s.check(storage.RemoveAll(s.t.Context(), s.path("work")))
	for name, contents := range work {
		s.put("work/"+name, contents)
	}
}

var timing = regexp.MustCompile(`"seconds": [^,]*,`)

// output returns the files of an output folder, without the time in its summary or the site's own name.
func (s site) output(name string) map[string]string {
	files := map[string]string{}
	for name, contents := range s.files("work/" + name) {
		files[name] = strings.ReplaceAll(timing.ReplaceAllString(string(contents), ""), s.root, "")
	}
	return files
}

// night returns the arguments of a scheduled run.
func (s site) night(output string, flags ...string) []string {
	return append([]string{"--input", s.path("in"), "--state", s.path("work/state"), "--output", s.path("work/" + output), "--tokens", "words:2"}, flags...)
}

func (s site) command(args []string) *exec.Cmd {
	return boundedCommand(s.t, binary(s.t, "dedup"), args...)
}

// deliver adds one of four batches to the input.
func (s site) deliver(batch int) {
	const size = 60
	lines := bytes.SplitAfter(nearTexts(), []byte("\n"))
	s.put(fmt.Sprintf("in/%d.jsonl", batch), bytes.Join(lines[batch*size:][:size], nil))
}

// held is what a sound state holds, but for the names of its files.
type held struct {
	Documents        int64
	Segments, Strays int
	Digests          []string
}

func (s site) state() held {
	s.t.Helper()
	verified, err := state.Verify(s.t.Context(), s.path("work/state"))
	s.check(err)
	shown, err := state.Show(s.t.Context(), s.path("work/state"))
	s.check(err)
	h := held{Documents: verified.Documents, Segments: verified.Segments, Strays: verified.Strays}
	for _, run := range shown.Runs {
		h.Digests = append(h.Digests, run.Digest)
	}
	return h
}

// A fault runs a command and spoils its nth write, from 0. It returns the exit status, which is negative if the command was
// killed, its messages, and whether there were that many writes.
type fault func(s site, args []string, n int) (status int, messages string, struck bool)

// atEveryWrite holds each command that changes a state to its uninterrupted result, once it has met a fault and been run again.
func atEveryWrite(t *testing.T, root string, spoil fault) {
	s := site{t, root}
	s.check(storage.RemoveAll(t.Context(), s.path("in")))
	s.restore(nil)
	s.deliver(0)
	s.sweep(spoil, s.night("1"), "1")
	s.deliver(1)
	s.sweep(spoil, s.night("2"), "2")
	if removed := s.output("2")["removed.csv"]; strings.Count(removed, ",/work/1\n") < 5 {
		t.Errorf("too few removals name the first run:\n%s", removed)
	}
	s.sweep(spoil, []string{"state", "compact", "--state", s.path("work/state")}, "2")
	s.sweep(spoil, []string{"state", "forget", "--state", s.path("work/state"), "d0", "d61"}, "2")
}

// faultStep is how many writes lie between those that are spoilt. Trying them all takes minutes.
func faultStep() int {
	if os.Getenv("SIMJOIN_FAULTS") == "all" {
		return 1
	}
	return 23
}

func (s site) sweep(spoil fault, args []string, output string) {
	before := s.files("work")
	succeed(s.t, s.command(args))
	after, wantOutput, wantState := s.files("work"), s.output(output), s.state()
	defer s.restore(after)
	first := faultStep() / 5 // On Cloud Storage, compact and forget make few writes.
	for n := first; ; n += faultStep() {
		s.restore(before)
		status, messages, struck := spoil(s, args, n)
		if !struck && n == first {
			s.t.Fatalf("%q met no fault", args)
		} else if !struck {
			s.t.Logf("%q made at most %d writes", args, n)
			return
		}
		if status > 1 || status == 1 && strings.Count(messages, "\n") != 1 {
			s.t.Errorf("write %d of %v: status %d and\n%s", n, args, status, messages)
		}
		left := s.output(output)
		if _, complete := left["summary.json"]; complete || status == 0 {
			maps.DeleteFunc(left, func(name, _ string) bool { return name[0] == '.' })
			if diff := cmp.Diff(wantOutput, left); diff != "" {
				s.t.Fatalf("write %d of %v leaves a wrong result:\n%s", n, args, diff)
			}
		} else if strings.Contains(left[".unfinished.json"], `"digest"`) {
			s.checkNextNight(output, wantOutput)
		}

		// A second forget finds none of its ids, but must still delete the files that held them.
		if said, err := s.command(args).CombinedOutput(); err != nil && !bytes.Contains(said, []byte("none of those ids")) {
			s.t.Fatalf("after write %d of %v: %s", n, args, said)
		}
		if diff := cmp.Diff(wantOutput, s.output(output)) + cmp.Diff(wantState, s.state()); diff != "" {
			s.t.Fatalf("after write %d of %v, the next run differs:\n%s", n, args, diff)
		}
	}
}

// checkNextNight follows a run that was stopped about its commit with one that has another output. Exactly one of the two
// folders must then be complete with the batch in it.
func (s site) checkNextNight(output string, want map[string]string) {
	defer s.restore(s.files("work"))
	succeed(s.t, s.command(s.night("next")))
	var complete []map[string]string
	for _, files := range []map[string]string{s.output(output), s.output("next")} {
		var summary struct{ Read int }
		if json.Unmarshal([]byte(files["summary.json"]), &summary) == nil && summary.Read > 0 {
			complete = append(complete, files)
		}
	}
	if len(complete) != 1 || !cmp.Equal(complete[0], want) {
		s.t.Fatalf("%d complete folders have the batch, or it differs: %v", len(complete), slices.Sorted(maps.Keys(s.files("work"))))
	}
}

// cloudFault treats the nth request that changes the bucket, and then kills the command or refuses all later such requests.
func cloudFault(cloud *storagetest.Server, treatment storagetest.Treatment, kill bool) fault {
	return func(s site, args []string, n int) (int, string, bool) {
		var messages strings.Builder
		var mutex sync.Mutex
		cmd, writes := s.command(args), 0
		cmd.Stderr = &messages
		mutex.Lock()
		cloud.Intercept(func(r *http.Request) storagetest.Treatment {
			mutex.Lock()
			defer mutex.Unlock()
			if r.Method == http.MethodGet {
				return storagetest.Serve
			}
			if writes++; writes <= n {
				return storagetest.Serve
			} else if writes > n+1 {
				return storagetest.Refuse
			}
			if kill {
				_ = cmd.Process.Kill() // it may have ended
			}
			return treatment
		})
		defer cloud.Intercept(nil)
		err := cmd.Start()
		mutex.Unlock()
		s.check(err)
		_ = cmd.Wait() // the status tells
		mutex.Lock()
		defer mutex.Unlock()
		return cmd.ProcessState.ExitCode(), messages.String(), writes > n
	}
}

func TestStateOnCloudStorageOutlivesAFaultAtEveryWrite(t *testing.T) {
	cloud := storagetest.Start(t)
	t.Run("killed", func(t *testing.T) { atEveryWrite(t, cloud.URL("site"), cloudFault(cloud, storagetest.Refuse, true)) })
	t.Run("uploads fail", func(t *testing.T) { atEveryWrite(t, cloud.URL("site"), cloudFault(cloud, storagetest.Refuse, false)) })
	t.Run("an answer is lost", func(t *testing.T) {
		atEveryWrite(t, cloud.URL("site"), cloudFault(cloud, storagetest.LoseAnswer, false))
	})
}

func TestStateTakesOneOfSeveralRunsThatStartTogether(t *testing.T) {
	for _, root := range []string{t.TempDir(), storagetest.Start(t).URL("site")} {
		s := site{t, root}
		s.deliver(0)
		var runs []*exec.Cmd
		for i := range 4 {
			runs = append(runs, s.command(s.night(fmt.Sprint(i))))
		}
		var running sync.WaitGroup
		for _, run := range runs {
			running.Go(func() {
				if said, err := run.CombinedOutput(); err != nil && !bytes.Contains(said, []byte("is being changed by another run")) {
					t.Errorf("a run in %s says %s", root, said)
				}
			})
		}
		running.Wait()
		// One that starts after the winner has ended succeeds, with no files.
		batches := 0
		for i := range runs {
			if files := s.output(fmt.Sprint(i)); files["summary.json"] != "" && files["kept/0.jsonl"] != "" {
				batches++
			}
		}
		if h := s.state(); batches != 1 || h.Segments != 1 {
			t.Errorf("in %s, %d runs took the batch, and the state has %+v", root, batches, h)
		}
	}
}

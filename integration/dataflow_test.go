package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"google.golang.org/protobuf/encoding/protojson"

	"example.com/simjoin/pipelines/storage/storagetest"
)

func TestEveryCommandHasAJob(t *testing.T) {
	mains, err := filepath.Glob("../cmd/*/main.go")
	if err != nil || len(mains) == 0 {
		t.Fatalf("found no commands: %v", err)
	}
	for _, main := range mains {
		name := filepath.Base(filepath.Dir(main))
		if !slices.Contains(commands, name) || !slices.ContainsFunc(jobs, func(j job) bool { return j.command() == name }) {
			t.Errorf("the list of commands or the table of jobs lacks %s", name)
		}
	}
}

// dryRun has the flags without which Beam would ask the machine for a project and a region.
var dryRun = []string{"--runner=dataflow", "--dry_run", "--project=p", "--region=r", "--staging_location=gs://" + storagetest.Bucket + "/staging"}

func TestDataflowDryRunYieldsAGraph(t *testing.T) {
	for _, j := range jobs {
		t.Run(j.line, func(t *testing.T) {
			cloud := storagetest.New(t)
			in := cloud.Put(j.input.name, j.input.contents())
			stdout, _ := succeed(t, onCloud(t, cloud, j, in, dryRun...))

			var graph pipepb.Pipeline
			if err := protojson.Unmarshal([]byte(stdout), &graph); err != nil {
				t.Fatalf("%v in\n%.300s", err, stdout)
			}
			steps := map[string]int{}
			for _, transform := range graph.GetComponents().GetTransforms() {
				steps[transform.GetSpec().GetUrn()]++
			}
			if steps[graphx.URNParDo] < 2 || steps[graphx.URNGBK] < 1 {
				t.Errorf("the graph has no map, shuffle and reduce: %v", steps)
			}
			if names := cloud.Names(t); len(names) != 1 {
				t.Errorf("a dry run wrote to the bucket: %v", names)
			}
		})
	}
}

func TestDataflowRefusesWhatCannotWork(t *testing.T) {
	cloud := storagetest.New(t)
	in := cloud.Put(hashFile.name, hashFile.contents())
	for _, c := range []struct{ flags, cause string }{
		{"--project= --staging_location=", "needs --project, --staging_location"},
		{"--region=", "needs --region"},
		{"--staging_location=" + os.TempDir(), "must be a gs:// URL"},
		{"--input=" + filepath.Join(jobs[0].prepare(t).dir, hashFile.name), "--input must be a gs:// URL"},
		{"--output=" + filepath.Join(t.TempDir(), "result.csv"), "--output must be a gs:// URL"},
	} {
		failInOneLine(t, onCloud(t, cloud, jobs[0], in, slices.Concat(dryRun, strings.Fields(c.flags))...), 2, c.cause)
	}
	cleaning := job{textFile, "passages --against $in --clean " + t.TempDir()}
	failInOneLine(t, onCloud(t, cloud, cleaning, in, dryRun...), 2, "--clean must be a gs:// URL")
}

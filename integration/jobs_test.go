package integration

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// jobs are run on Flink, on Cloud Storage and through Dataflow's dry run. Every command needs at least one.
var jobs = []job{
	{hashFile, "hamming --distance 3 --algorithm naive"},
	{hashFile, "hamming --distance 3 --algorithm pieces"},
	{hashFile, "hamming --distance 3 --algorithm splitting"},
	{hashFile, "hamming --distance 1 --algorithm ball1"},
	{hashFile, "hamming --distance 2 --algorithm ball2"},
	{hashFile, "hamming --distance 1 --algorithm hamming_code"},
	{hashFile, "hamming --distance 2 --algorithm anchors"},
	{hashFile, "hamming --distance 3 --groups"},
	{hashFile, "hamming --distance 3 --against $in --best 2 --places"},
	{nameFile, "editdist --column name --distance 2"},
	{nameFile, "editdist --column name --distance 2 --algorithm subsequence --metric osa"},
	{nameFile, "editdist --column name --distance 3 --algorithm splitting --metric indel"},
	{nameFile, "editdist --column name --distance 1 --algorithm ball1"},
	{nameFile, "editdist --column name --distance 1 --algorithm ball2"},
	{nameFile, "editdist --column name --distance 1 --algorithm anchors"},
	{nameFile, "editdist --column name --similarity 0.8 --block_by town --show name --unmatched $out/alone.csv"},
	{textFile, "jaccard --tokens words:2 --threshold 0.7"},
	{textFile, "jaccard --tokens items --threshold 0.8 --measure containment"},
	{textFile, "jaccard --tokens words:1 --threshold 0.8 --measure weighted --algorithm prefix"},
	{textFile, "jaccard --tokens words:2 --threshold 0.9 --measure dice --algorithm length"},
	{textFile, "dedup --output $out/clean --threshold 0.7 --tokens words:2"},
	{textFile, "dedup --output $out/clean --threshold 0.7 --tokens words:2 --method simhash --keep longest"},
	{textFile, "dedup --output $out/clean --threshold 0.7 --tokens words:2 --state $out-state"},
	{textFile, "passages --against $in --min_words 45 --clean $out/clean --report $out/copied.html"},
	{textFile, "passages --sensitive --max_sources 3 --report $out/shared.html"},
	{tableFile, "joinable index --index $out/lake.idx --lshensemble"},
}

// A job is a command line, in which $in is the input file and $out a folder for results.
// It gets --input $in and --output $out/result.csv unless it mentions them, or --query and --index.
type job struct {
	input inputFile
	line  string
}

func (j job) command() string { return strings.Fields(j.line)[0] }

// firstJobs returns one job of each command.
func firstJobs() []job {
	return slices.CompactFunc(slices.Clone(jobs), func(a, b job) bool { return a.command() == b.command() })
}

func (j job) args(in, out string) []string {
	line := j.line
	if !strings.Contains(line, "--input") && !strings.Contains(line, "--query") {
		line += " --input $in"
	}
	if !strings.Contains(line, "--output") && !strings.Contains(line, "--index") {
		line += " --output $out/result.csv"
	}
	args := strings.Fields(line)[1:]
	for i, arg := range args {
		args[i] = strings.NewReplacer("$in", in, "$out", out).Replace(arg)
	}
	return args
}

// A trial is a job in a folder of its own, far from the source tree. Its paths are relative, as users' are.
type trial struct {
	job
	t   *testing.T
	dir string
}

func (j job) prepare(t *testing.T) trial {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, j.input.name), j.input.contents(), 0o600))
	return trial{j, t, dir}
}

// cmd returns the command, which writes to the trial's subfolder out.
func (r trial) cmd(out string, flags ...string) *exec.Cmd {
	r.t.Helper()
	check(r.t, os.Mkdir(filepath.Join(r.dir, out), 0o750))
	cmd := boundedCommand(r.t, binary(r.t, r.command()), append(r.args(r.input.name, out), flags...)...)
	cmd.Dir = r.dir
	return cmd
}

// results returns the files below the subfolder out, hidden ones too.
func (r trial) results(out string) map[string][]byte {
	r.t.Helper()
	return filesBelow(r.t, filepath.Join(r.dir, out))
}

// checkAgainstDirect holds got to be the files that the direct runner writes.
func (r trial) checkAgainstDirect(got map[string][]byte) {
	r.t.Helper()
	succeed(r.t, r.cmd("direct"))
	got = r.withAnswers(got)
	want, rows := r.withAnswers(r.results("direct")), 0
	for path, contents := range want {
		timed := slices.Contains([]string{"summary.json", "_summary.json", "report.html"}, filepath.Base(path))
		if other, ok := got[path]; !ok || !timed && !bytes.Equal(other, contents) {
			r.t.Errorf("%s is\n%.300s\nand from the direct runner\n%.300s", path, other, contents)
		}
		if strings.HasSuffix(path, ".csv") {
			rows += bytes.Count(contents, []byte("\n")) - 1
		}
	}
	for path := range got {
		if _, ok := want[path]; !ok {
			r.t.Errorf("%s was left behind", path)
		}
	}
	if rows < 10 {
		r.t.Errorf("the job finds only %d rows, too few to show anything", rows)
	}
}

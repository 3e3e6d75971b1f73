package integration

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/storage/storagetest"
)

// onCloud returns the command of a job that reads in and writes below out/ in the fake bucket.
func onCloud(t *testing.T, cloud *storagetest.Server, j job, in string, flags ...string) *exec.Cmd {
	t.Helper()
	cmd := boundedCommand(t, binary(t, j.command()), append(j.args(in, cloud.URL("out")), flags...)...)
	cmd.Env = append(os.Environ(), cloud.Env()...)
	return cmd
}

// cloudResults returns the objects below out/, hidden ones too. Where they name an input, they do so without the bucket.
func cloudResults(t *testing.T, cloud *storagetest.Server) map[string][]byte {
	t.Helper()
	objects := map[string][]byte{}
	for _, name := range cloud.Names(t) {
		if path, ok := strings.CutPrefix(name, "out/"); ok {
			contents, _ := cloud.Get(name)
			if objects[path] = contents; !strings.HasSuffix(path, "/manifest") { // which has a checksum
				objects[path] = bytes.ReplaceAll(contents, []byte("gs://"+storagetest.Bucket+"/"), nil)
			}
		}
	}
	return objects
}

func TestCloudStorageGivesTheLocalResult(t *testing.T) {
	for _, j := range firstJobs() {
		t.Run(j.command(), func(t *testing.T) {
			cloud := storagetest.New(t)
			succeed(t, onCloud(t, cloud, j, cloud.Put(j.input.name, j.input.contents())))
			j.prepare(t).checkAgainstDirect(cloudResults(t, cloud))
		})
	}
}

func TestCloudStorageGlob(t *testing.T) {
	cloud := storagetest.New(t)
	j := job{nameFile, "editdist --column name --distance 2"}
	lines := bytes.SplitAfter(j.input.contents(), []byte("\n"))
	header, part := lines[0], 0
	for rows := range slices.Chunk(lines[1:], 400) {
		cloud.Put(fmt.Sprintf("in/day=%d/part.csv", part), slices.Concat(header, bytes.Join(rows, nil)))
		cloud.Put(fmt.Sprintf("in/day=%d/other.csv", part), []byte("not to be read"))
		part++
	}
	succeed(t, onCloud(t, cloud, j, cloud.URL("in/**/p*.csv")))
	j.prepare(t).checkAgainstDirect(cloudResults(t, cloud))

	failInOneLine(t, onCloud(t, cloud, j, cloud.URL("in/*.parquet")), 1, "in/*.parquet")
}

// largeJob reads several ranges of one object and writes its result in several parts.
var largeJob = job{inputFile{"hashes.txt", func() []byte { return nearHashes(1_200_000) }}, "hamming --distance 3"}

func TestCloudStorageOutlivesPassingFaults(t *testing.T) {
	cloud := storagetest.New(t)
	in := cloud.Put(largeJob.input.name, largeJob.input.contents())
	cloud.FailReads(largeJob.input.name, 3)
	cloud.CutReads(largeJob.input.name, 3, 1000)
	cloud.FailUploads("out/", 3)
	succeed(t, onCloud(t, cloud, largeJob, in))
	if cloud.Failed() != 9 {
		t.Errorf("%d requests met a fault, want 9", cloud.Failed())
	}
	largeJob.prepare(t).checkAgainstDirect(cloudResults(t, cloud))
}

func TestCloudStorageFaultsLeaveNoPartialResult(t *testing.T) {
	const earlier = "an earlier result"
	input := largeJob.input.contents()
	for name, inject := range map[string]func(*storagetest.Server){
		"reads refused":   func(s *storagetest.Server) { s.FailReads(largeJob.input.name, storagetest.Always) },
		"uploads refused": func(s *storagetest.Server) { s.FailUploads("out/", storagetest.Always) },
		"commit refused":  func(s *storagetest.Server) { s.FailUploads("out/result.csv", storagetest.Always) },
	} {
		t.Run(name, func(t *testing.T) {
			cloud := storagetest.New(t)
			in := cloud.Put(largeJob.input.name, input)
			cloud.Put("out/result.csv", []byte(earlier))
			inject(cloud)
			failInOneLine(t, onCloud(t, cloud, largeJob, in), 1, "gs://")
			if left := cloudResults(t, cloud); len(left) != 1 || string(left["result.csv"]) != earlier {
				t.Errorf("the bucket has %v, and the result is now %.100q", cloud.Names(t), left["result.csv"])
			}
		})
	}
}

func TestCloudStorageKeepsTheEarlierFolderIfACopyFails(t *testing.T) {
	cloud := storagetest.New(t)
	j := job{textFile, "dedup --output $out"}
	in := cloud.Put(j.input.name, j.input.contents())
	succeed(t, onCloud(t, cloud, j, in))
	cloud.FailUploads("kept/", storagetest.Always)
	failInOneLine(t, onCloud(t, cloud, j, in), 1, "gs://")
	j.prepare(t).checkAgainstDirect(cloudResults(t, cloud))
}

func TestCloudStorageFolderLacksItsSummaryAfterAFault(t *testing.T) {
	cloud := storagetest.New(t)
	j := job{textFile, "dedup --output $out"}
	in := cloud.Put(j.input.name, j.input.contents())
	cloud.FailUploads("out/removed.csv", storagetest.Always)
	failInOneLine(t, onCloud(t, cloud, j, in), 1, "removed.csv")
	if _, ok := cloud.Get("out/summary.json"); ok {
		t.Fatalf("the folder looks complete: %v", cloud.Names(t))
	}

	cloud.Heal()
	succeed(t, onCloud(t, cloud, j, in))
	j.prepare(t).checkAgainstDirect(cloudResults(t, cloud))
}

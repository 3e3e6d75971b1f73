//go:build linux

package integration

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/storage/storagetest"
)

// A TaskManager that no script starts must be told every part of its memory.
const clusterConfig = `rest.port: %d
jobmanager.rpc.port: %d
io.tmp.dirs: %s
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
jobmanager.rpc.address: 127.0.0.1
jobmanager.bind-host: 127.0.0.1
taskmanager.host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
restart-strategy.type: fixed-delay
restart-strategy.fixed-delay.attempts: 10
heartbeat.interval: 1000
web.refresh-interval: 100
taskmanager.numberOfTaskSlots: 1
taskmanager.cpu.cores: 1
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.task.heap.size: 640m
taskmanager.memory.task.off-heap.size: 256m
taskmanager.memory.managed.size: 256m
taskmanager.memory.network.min: 128m
taskmanager.memory.network.max: 128m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
`

// A cluster is a standalone Flink on loopback with two TaskManagers of one slot each.
type cluster struct {
	t            *testing.T
	master       string
	jobManager   *os.Process
	taskManagers []*os.Process
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	return listener.Addr().(*net.TCPAddr).Port
}

// startCluster gives env to the TaskManagers, whose workers inherit it.
func startCluster(t *testing.T, env []string) *cluster {
	t.Helper()
	lib, dir, port := filepath.Join(flinkHome(t), "lib", "*"), t.TempDir(), freePort(t)
	if err := os.WriteFile(filepath.Join(dir, "config.yaml"), fmt.Appendf(nil, clusterConfig, port, freePort(t), dir), 0o600); err != nil {
		t.Fatal(err)
	}
	start := func(class string) *os.Process {
		cmd := boundedCommand(t, "java", "-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.io.tmpdir="+dir,
			"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
			"-cp", lib, "org.apache.flink.runtime."+class, "--configDir", dir)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
		background(t, cmd)
		return cmd.Process
	}
	c := &cluster{t: t, master: fmt.Sprint("127.0.0.1:", port), jobManager: start("entrypoint.StandaloneSessionClusterEntrypoint")}
	eventually(t, "the JobManager answers", func() bool { return c.get("/overview", new(struct{})) })
	c.taskManagers = []*os.Process{start("taskexecutor.TaskManagerRunner"), start("taskexecutor.TaskManagerRunner")}
	eventually(t, "both TaskManagers have joined", func() bool {
		var overview struct{ Taskmanagers int }
		return c.get("/overview", &overview) && overview.Taskmanagers == 2
	})
	return c
}

func (c *cluster) get(path string, reply any) bool {
	response, err := http.Get("http://" + c.master + path)
	if err != nil {
		return false
	}
	err = json.NewDecoder(response.Body).Decode(reply)
	return response.Body.Close() == nil && err == nil && response.StatusCode == http.StatusOK
}

type clusterJob struct {
	Jid, Name, State string
	Vertices         []struct{ Name, Status string }
}

// job returns the job that was submitted under --job_name, if it has arrived.
func (c *cluster) job(name string) (found clusterJob) {
	var overview struct{ Jobs []clusterJob }
	c.get("/jobs/overview", &overview)
	if i := slices.IndexFunc(overview.Jobs, func(j clusterJob) bool { return strings.HasPrefix(j.Name, name) }); i >= 0 {
		c.get("/jobs/"+overview.Jobs[i].Jid, &found)
	}
	return found
}

// startReducing starts a job, and returns once its shuffle is done and a worker is reducing.
func (c *cluster) startReducing(r trial, name string) (cmd *exec.Cmd, stderr *strings.Builder, wait func() error) {
	cmd, stderr = r.cmd("flink", "--runner=flink", "--flink_master="+c.master, "--job_name="+name), new(strings.Builder)
	cmd.Env, cmd.Stderr = append(os.Environ(), "TMPDIR="+r.t.TempDir()), stderr
	wait = background(r.t, cmd)
	eventually(r.t, "a worker reduces", func() bool {
		if !alive(cmd.Process.Pid) {
			r.t.Fatalf("the job ended early: %v\n%s", wait(), stderr)
		}
		var shuffled, reducing bool
		for _, vertex := range c.job(name).Vertices {
			// The join's first vertex emits the keys, so once any has finished, those that run are reducing.
			// How Flink chains and names them is not relied on.
			if strings.Contains(vertex.Name, "join.naive") {
				shuffled, reducing = shuffled || vertex.Status == "FINISHED", reducing || vertex.Status == "RUNNING"
			}
		}
		return shuffled && reducing && len(c.workers()) > 0
	})
	return cmd, stderr, wait
}

func (c *cluster) workers() []int {
	return slices.Concat(children(c.taskManagers[0].Pid), children(c.taskManagers[1].Pid))
}

func TestFlinkCluster(t *testing.T) {
	cloud := storagetest.New(t)
	c := startCluster(t, cloud.Env())

	t.Run("reads and writes Cloud Storage", func(t *testing.T) {
		cloud.FailUploads("out/", 2)
		in := cloud.Put(largeJob.input.name, largeJob.input.contents())
		succeed(t, onCloud(t, cloud, largeJob, in, "--runner=flink", "--flink_master="+c.master))
		largeJob.prepare(t).checkAgainstDirect(cloudResults(t, cloud))
	})

	t.Run("runs every Hamming algorithm", func(t *testing.T) {
		endpoint := startJobServer(t)
		for _, j := range jobs {
			if j.command() == "hamming" && strings.Contains(j.line, "--algorithm") {
				t.Run(j.line, func(t *testing.T) {
					t.Parallel() // Small jobs mostly wait.
					r := j.prepare(t)
					succeed(t, r.cmd("flink", "--runner=flink", "--endpoint="+endpoint, "--flink_master="+c.master))
					r.checkAgainstDirect(r.results("flink"))
				})
			}
		}
	})

	t.Run("an interrupt cancels the job", func(t *testing.T) {
		r := slowJob.prepare(t)
		cmd, stderr, wait := c.startReducing(r, "interrupted")
		checkOnLoopback(t, c.jobManager.Pid, c.taskManagers[0].Pid, c.taskManagers[1].Pid, children(cmd.Process.Pid)[0])
		if err := cmd.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if err := wait(); err == nil || stderr.String() != "hamming: interrupted\n" {
			t.Errorf("%v, after printing %q", err, stderr)
		}
		eventually(t, "the job is cancelled", func() bool { return c.job("interrupted").State == "CANCELED" })
		eventually(t, "its workers end", func() bool { return len(c.workers()) == 0 })
		checkEmpty(t, filepath.Join(r.dir, "flink"))
	})

	t.Run("a TaskManager is killed", func(t *testing.T) {
		// The reducers need some seconds, so the kill falls among them.
		r := job{inputFile{"hashes.txt", func() []byte { return nearHashes(1_500_000) }}, slowJob.line}.prepare(t)
		_, stderr, wait := c.startReducing(r, "survivor")
		victim := slices.MaxFunc(c.taskManagers, func(a, b *os.Process) int { return len(children(a.Pid)) - len(children(b.Pid)) })
		orphans := children(victim.Pid)
		if err := victim.Kill(); err != nil {
			t.Fatal(err)
		}
		if err := wait(); err != nil {
			t.Fatalf("%v\n%s", err, stderr)
		}
		var failures struct {
			ExceptionHistory struct{ Entries []struct{} }
		}
		if c.get("/jobs/"+c.job("survivor").Jid+"/exceptions", &failures); len(failures.ExceptionHistory.Entries) == 0 {
			t.Error("the job did not notice the kill")
		}
		eventually(t, "the killed TaskManager's worker ends", func() bool { return !slices.ContainsFunc(orphans, alive) })
		r.line = largeJob.line // The same pairs, found sooner.
		r.checkAgainstDirect(r.results("flink"))
	})
}

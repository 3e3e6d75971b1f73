package flink

import (
	"fmt"
	"runtime"
)

const (
	mebibyte = 1 << 20
	// jvmOverhead is about what the JVM takes for classes, compiled code, threads and gRPC's buffers.
	jvmOverhead = 512 * mebibyte
	// A task needs minTaskMemory, and by default is given at least ampleTaskMemory.
	minTaskMemory   = 128 * mebibyte
	ampleTaskMemory = 512 * mebibyte
	// segmentBytes is Flink's page. Its default of 32 KiB is smaller than most blocks.
	segmentBytes = 128 << 10
)

// An embedding is the size of a Flink that runs inside the job server.
type embedding struct{ memory, tasks int64 }

// newEmbedding sizes Flink for a JVM of that many bytes. Unless tasks is
// positive it chooses their number; DoFns use every core however few there are.
func newEmbedding(memory int64, tasks int) (*embedding, error) {
	e := &embedding{memory, int64(tasks)}
	if tasks <= 0 {
		e.tasks = max(1, min(int64(runtime.GOMAXPROCS(0)), (memory-jvmOverhead)/ampleTaskMemory))
	}
	if need := jvmOverhead + e.network() + e.tasks*minTaskMemory; memory < need {
		return nil, fmt.Errorf("--flink_memory must be at least %dMiB at a --parallelism of %d", need/mebibyte+1, e.tasks)
	}
	return e, nil
}

// network has a page for each pair of tasks, on the way out and on the way in, and some to spare.
func (e *embedding) network() int64 { return 64*mebibyte + 2*e.tasks*(e.tasks+16)*segmentBytes }

// heap is the larger part of the rest, because Beam copies a group there several times.
func (e *embedding) heap() int64 { return (e.memory - jvmOverhead - e.network()) * 6 / 10 }

func (e *embedding) sortBuffers() int64 { return e.memory - jvmOverhead - e.network() - e.heap() }

// jvmFlags are for a job server with Flink inside, or without if e is nil.
func jvmFlags(e *embedding) []string {
	heap := int64(1024 * mebibyte)
	if e != nil {
		heap = e.heap()
	}
	// Java only copies blocks, so its optimising compiler costs more than it saves.
	return []string{fmt.Sprintf("-Xmx%dm", heap/mebibyte),
		"-XX:TieredStopAtLevel=1", "-XX:+UseParallelGC", "-XX:-UsePerfData", "-XX:+ExitOnOutOfMemoryError"}
}

// jobConfig travels with the job, and lets a group be larger than a sort buffer.
const jobConfig = "taskmanager.runtime.large-record-handler: true\n"

// embeddedConfig keeps every port on loopback, outwaits a machine that is busy
// with the job itself, and neither sorts nor compresses blocks between stages.
const embeddedConfig = jobConfig + `rest.bind-address: localhost
rest.address: localhost
jobmanager.bind-host: localhost
taskmanager.bind-host: localhost
taskmanager.host: localhost
heartbeat.timeout: 3600000
pekko.ask.timeout: 10 min
taskmanager.network.batch-shuffle.compression.enabled: false
taskmanager.network.sort-shuffle.min-parallelism: 1000000
parallelism.default: %d
taskmanager.memory.segment-size: %d b
taskmanager.memory.managed.size: %d b
taskmanager.memory.network.min: %[4]d b
taskmanager.memory.network.max: %[4]d b
`

// flinkConfig is config.yaml for a job server with Flink inside, or without if e is nil.
func flinkConfig(e *embedding) string {
	if e == nil {
		return jobConfig
	}
	return fmt.Sprintf(embeddedConfig, e.tasks, segmentBytes, e.sortBuffers(), e.network())
}

// pipelineOptions are Beam's options for a job. A parallelism of -1 and an empty master leave them to the job server.
func pipelineOptions(name, master string, parallelism int) map[string]any {
	options := map[string]any{
		"job_name":    name,
		"parallelism": parallelism,
		// Stages hand over through disk. A job then survives on fewer slots, and tasks
		// that share a worker's connection cannot block each other.
		"execution_mode_for_batch": "BATCH_FORCED",
		// Workers stay up between stages.
		"environment_cache_millis": 10_000,
		"disable_metrics":          true,
		"faster_copy":              true,
	}
	if master != "" {
		options["flink_master"] = master
	}
	return options
}

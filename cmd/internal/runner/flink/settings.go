package flink

import (
	"fmt"
)

// settings tune the JVM and Flink for shuffling blocks.
type settings struct {
	embedded bool   // Flink runs inside the job server.
	memory   uint64 // bytes for the whole JVM, if embedded
}

const (
	mebibyte = 1 << 20
	// jvmOverhead is what the JVM takes beside its heap and Flink's sort buffers:
	// classes, compiled code, threads and network buffers.
	jvmOverhead = 640 * mebibyte
	minMemory   = 1024 * mebibyte
)

func (s settings) heap() uint64        { return (s.memory - jvmOverhead) * 6 / 10 }
func (s settings) sortBuffers() uint64 { return s.memory - jvmOverhead - s.heap() }

func (s settings) jvmFlags() []string {
	flags := []string{"-XX:+UseParallelGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:+ExitOnOutOfMemoryError"}
	if !s.embedded {
		return append(flags, "-Xmx1g")
	}
	return append(flags, fmt.Sprintf("-Xmx%dm", s.heap()/mebibyte))
}

// clusterConfig travels with the job; the rest is up to the cluster.
const clusterConfig = `restart-strategy.type: fixed-delay
restart-strategy.fixed-delay.attempts: 3
restart-strategy.fixed-delay.delay: 2 s
`

// embeddedConfig keeps every port on loopback, and outwaits a machine that is busy with the job itself.
const embeddedConfig = `rest.bind-address: localhost
rest.address: localhost
jobmanager.bind-host: localhost
taskmanager.bind-host: localhost
taskmanager.host: localhost
heartbeat.timeout: 3600000
pekko.ask.timeout: 10 min
taskmanager.runtime.large-record-handler: true
`

func (s settings) flinkConfig() string {
	if !s.embedded {
		return clusterConfig
	}
	return embeddedConfig + fmt.Sprintf("taskmanager.memory.managed.size: %dm\n", s.sortBuffers()/mebibyte)
}

// pipelineOptions are Beam's options for a job on master, which is empty for embedded Flink.
func pipelineOptions(name, master string, parallelism int) map[string]any {
	options := map[string]any{
		"job_name":    name,
		"parallelism": parallelism,
		// Stages hand over through disk, so a lost TaskManager costs only its own work and a job can finish on fewer slots.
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

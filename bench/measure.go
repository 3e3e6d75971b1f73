package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// usage is what one process took, in seconds and bytes.
type usage struct {
	Wall, CPU, Memory float64
}

// Linux counts a parent's peak memory in its child's. So the harness, which grows as it checks answers, starts each
// tool through a fresh copy of itself, the stopwatch. This variable makes a copy one, and names its report file.
const stopwatchVariable = "SIMJOIN_BENCH_STOPWATCH"

// serveStopwatch does not return if this process is a stopwatch.
func serveStopwatch() {
	report := os.Getenv(stopwatchVariable)
	if report == "" {
		return
	}
	log.SetFlags(0)
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Env = append(os.Environ(), stopwatchVariable+"=")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
	used := usage{
		Wall:   time.Since(start).Seconds(),
		CPU:    (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(),
		Memory: float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss),
	}
	if runtime.GOOS != "darwin" {
		used.Memory *= 1024
	}
	if err := writeJSON(report, used); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

// measure runs a tool once, and leaves its answer at the given path.
func measure(ctx context.Context, tool Tool, program []string, answer string) (usage, error) {
	self, err := os.Executable()
	if err != nil {
		return usage{}, err
	}
	if err := makeRoom(answer); err != nil {
		return usage{}, err
	}
	cmd := exec.CommandContext(ctx, self, program...)
	for _, arg := range tool.Args {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, Output, answer))
	}
	report := answer + ".usage"
	cmd.Env = append(append(os.Environ(), tool.Env...), stopwatchVariable+"="+report)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); ctx.Err() != nil {
		return usage{}, context.Cause(ctx)
	} else if err != nil {
		return usage{}, fmt.Errorf("%s", bytes.TrimSpace(stderr.Bytes()))
	}

	var used usage
	if err := readJSON(report, &used); err != nil || tool.Every <= 1 {
		return used, err
	}
	return extrapolate(used, &stdout, tool.Every)
}

// extrapolate scales up the stretches of sampled work that a tool has listed. Its other work counts once.
func extrapolate(used usage, stretches io.Reader, every int) (usage, error) {
	for list := json.NewDecoder(stretches); ; {
		var stretch usage
		if err := list.Decode(&stretch); err != nil {
			return usage{}, fmt.Errorf("reading what the sample took: %w", err)
		}
		used.Wall += stretch.Wall * float64(every-1)
		used.CPU += stretch.CPU * float64(every-1)
		if !list.More() {
			return used, nil
		}
	}
}

func writeJSON(path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o666)
}

func readJSON(path string, value any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

//go:build linux

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// readGlob returns the joined contents of the matching files that still exist.
func readGlob(pattern string) (contents []byte) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		contents = append(contents, data...)
	}
	return contents
}

func children(pid int) (pids []int) {
	for field := range strings.FieldsSeq(string(readGlob(fmt.Sprintf("/proc/%d/task/*/children", pid)))) {
		child, _ := strconv.Atoi(field)
		pids = append(pids, child)
	}
	return pids
}

// alive reports whether a process runs. It goes by the state, since the command line is empty for a moment at the start.
func alive(pid int) bool {
	status := string(readGlob(fmt.Sprintf("/proc/%d/status", pid)))
	return status != "" && !strings.Contains(status, "State:\tZ") && !strings.Contains(status, "State:\tX")
}

// checkOnLoopback holds each process to listen on some port, and only at 127.0.0.1.
func checkOnLoopback(t *testing.T, pids ...int) {
	t.Helper()
	const address, state, inode, listening = 1, 3, 9, "0A"
	for _, pid := range pids {
		open, ports := map[string]bool{}, 0
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			open[target] = true
		}
		for line := range strings.Lines(string(readGlob("/proc/net/tcp*"))) {
			socket := strings.Fields(line)
			if socket[state] == listening && open["socket:["+socket[inode]+"]"] {
				ports++
				if !strings.Contains(socket[address], "0100007F:") {
					t.Errorf("process %d listens at %s", pid, socket[address])
				}
			}
		}
		if ports == 0 {
			t.Errorf("process %d listens nowhere", pid)
		}
	}
}

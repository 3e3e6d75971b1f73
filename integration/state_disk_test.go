//go:build linux && amd64

package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestStateOnDiskOutlivesAFaultAtEveryWrite(t *testing.T) {
	t.Run("killed", func(t *testing.T) { atEveryWrite(t, t.TempDir(), diskFault(true)) })
	t.Run("the disk is full", func(t *testing.T) { atEveryWrite(t, t.TempDir(), diskFault(false)) })
}

// diskFault traces the command's system calls, so that no write escapes it and the command needs no hook. It kills the
// command once the nth has changed a file, or else fails the nth that needs room and all later ones.
func diskFault(kill bool) fault {
	return func(s site, args []string, n int) (int, string, bool) {
		writes, log := 0, filepath.Join(s.root, "messages")
		status := trace(s, args, log, func(thread int, call *unix.PtraceRegs) {
			counts := call.Rax == failing(unix.ENOSYS) && needsRoom(thread, call, s.path("work")) // as it is on entry
			if kill {
				counts = int64(call.Rax) >= 0 && call.Orig_rax != unix.SYS_FSYNC && (call.Orig_rax == unix.SYS_UNLINKAT || needsRoom(thread, call, s.path("work")))
			}
			if !counts {
				return
			}
			if writes++; writes > n && kill {
				_ = unix.Kill(thread, unix.SIGKILL) // it may be dying already
			} else if writes > n {
				call.Orig_rax, call.Rax = failing(1), failing(unix.ENOSPC) // call -1 is skipped
				_ = unix.PtraceSetRegs(thread, call)
			}
		})
		messages, err := os.ReadFile(log)
		s.check(err)
		if status == 1 && !strings.Contains(string(messages), "no space left on device") {
			s.t.Errorf("write %d of %v: the message does not name the cause: %s", n, args, messages)
		}
		return status, string(messages), writes > n
	}
}

func failing(errno unix.Errno) uint64 { return -uint64(errno) }

func needsRoom(thread int, call *unix.PtraceRegs, folder string) bool {
	inFolder := func(descriptor uint64) bool {
		path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, descriptor)) // a closed one is in no folder
		return strings.HasPrefix(path, folder)
	}
	switch call.Orig_rax {
	case unix.SYS_MKDIRAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_FSYNC:
		return true
	case unix.SYS_OPENAT:
		return call.Rdx&unix.O_CREAT != 0
	case unix.SYS_WRITE, unix.SYS_PWRITE64:
		return inFolder(call.Rdi)
	case unix.SYS_COPY_FILE_RANGE:
		return inFolder(call.Rdx)
	}
	return false
}

// trace runs dedup, calls visit before and after each system call of each of its threads, and returns its exit status.
func trace(s site, args []string, log string, visit func(thread int, call *unix.PtraceRegs)) int {
	messages, err := os.Create(log)
	s.check(err)
	defer func() { s.check(messages.Close()) }()
	cmd := exec.Command(binary(s.t, "dedup"), args...)
	cmd.Stderr, cmd.SysProcAttr = messages, &unix.SysProcAttr{Ptrace: true, Setpgid: true}

	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); errors.Is(err, unix.EPERM) {
		s.t.Skip("this system does not let a process trace its child")
	} else {
		s.check(err)
	}
	defer func() { s.check(cmd.Process.Release()) }()
	for process, first := cmd.Process.Pid, true; ; first = false {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-process, &status, unix.WALL, nil)
		for errors.Is(err, unix.EINTR) {
			thread, err = unix.Wait4(-process, &status, unix.WALL, nil)
		}
		s.check(err)
		if first {
			s.check(unix.PtraceSetOptions(process, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL))
		}
		if !status.Stopped() && thread == process {
			return status.ExitStatus()
		}
		signal, call := status.StopSignal(), new(unix.PtraceRegs)
		if signal == unix.SIGTRAP|0x80 && unix.PtraceGetRegs(thread, call) == nil {
			visit(thread, call)
		}
		if signal&^0x80 == unix.SIGTRAP || signal == unix.SIGSTOP {
			signal = 0 // it came from tracing, and is not for the command
		}
		_ = unix.PtraceSyscall(thread, int(signal)) // the thread may have ended
	}
}

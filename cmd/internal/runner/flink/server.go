package flink

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A server is Beam's job server in a JVM of its own, with Flink inside unless a cluster is named.
type server struct {
	endpoint string
	dir      string // configuration, staged files and spilled data
	jvm      *exec.Cmd
	lifeline io.Closer // The JVM exits when this closes, which the system does if we are killed.
}

// Flink's serializers reach into these packages, which Java 17 closes by default.
var openedPackages = []string{"java.lang", "java.net", "java.io", "java.nio", "sun.nio.ch", "java.lang.reflect",
	"java.text", "java.time", "java.util", "java.util.concurrent", "java.util.concurrent.atomic", "java.util.concurrent.locks"}

// startServer returns once the server takes jobs. Without jars, it uses the cached ones.
func startServer(ctx context.Context, jars string, e *embedding, log io.Writer) (_ *server, err error) {
	if _, err := exec.LookPath("java"); err != nil {
		return nil, SetupError("--runner=flink needs Java 11 or later, and java is not on PATH")
	}
	dir, err := os.MkdirTemp("", "simjoin-flink-")
	if err != nil {
		return nil, err
	}
	srv := &server{dir: dir}
	defer func() {
		if err != nil {
			_ = srv.stop()
		}
	}()
	if err := os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(flinkConfig(e)), 0o600); err != nil {
		return nil, err
	}
	classes := classPath(dir, jars)
	if jars == "" {
		classes, err = cachedClassPath(ctx, log)
	} else {
		err = compile(ctx, dir, jars, log)
	}
	if err != nil {
		return nil, err
	}
	return srv, srv.launch(ctx, classes, e, log)
}

func (srv *server) launch(ctx context.Context, classes string, e *embedding, log io.Writer) error {
	args := append(jvmFlags(e), "-Djava.io.tmpdir="+srv.dir, "-Dorg.slf4j.simpleLogger.showDateTime=true")
	for _, name := range openedPackages {
		args = append(args, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	args = append(args, "-cp", classes, "simjoin.JobServer",
		"--job-port=0", "--artifact-port=0", "--expansion-port=-1",
		"--artifacts-dir="+filepath.Join(srv.dir, "artifacts"), "--flink-conf-dir="+srv.dir)
	// The server outlives ctx: it serves later jobs too.
	jvm := exec.CommandContext(context.WithoutCancel(ctx), "java", args...)
	jvm.Env = append(os.Environ(), "MALLOC_ARENA_MAX=2") // Else each thread keeps the sort buffers that it has freed.
	jvm.Stderr = log
	stdout, err := jvm.StdoutPipe()
	if err != nil {
		return err
	}
	if srv.lifeline, err = jvm.StdinPipe(); err != nil {
		return err
	}
	if err := jvm.Start(); err != nil {
		return err
	}
	srv.jvm = jvm
	defer context.AfterFunc(ctx, func() { _ = jvm.Process.Kill() })()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "localhost:") {
			srv.endpoint = lines.Text()
			return nil
		}
		_, _ = fmt.Fprintln(log, lines.Text()) // The JVM's own complaints come this way.
	}
	return errors.New("the Flink job server did not start")
}

// stop ends the JVM at once, since all that it would tidy is in dir.
func (srv *server) stop() error {
	if srv.jvm != nil {
		_ = srv.jvm.Process.Kill() // It may have ended.
		_ = srv.jvm.Wait()         // It reports the kill.
	}
	return os.RemoveAll(srv.dir)
}

// Package flink runs pipelines on Apache Flink 1.20: embedded in a job server
// that it starts, on a cluster through such a server, or through a job server
// that is already running.
package flink

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/dustin/go-humanize"

	"example.com/simjoin/cmd/internal/runner/portable"
)

const defaultMemory = "3GiB"

// A SetupError says in full what is missing; Flink's log adds nothing to it.
type SetupError string

func (e SetupError) Error() string { return string(e) }

// Runner holds the Flink flags, and the job server once it has been started.
type Runner struct {
	master, jars, memory string

	server  *server
	log     *os.File
	keepLog bool
}

// AddFlags defines the Flink flags on fs.
func (r *Runner) AddFlags(fs *flag.FlagSet) {
	fs.StringVar(&r.master, "flink_master", "", "`HOST:PORT` of a Flink 1.20 cluster's REST interface (default: embedded Flink)")
	fs.StringVar(&r.jars, "flink_job_server_jar", "", "`PATH` of Beam's Flink job server jar, or of a folder of jars (default: fetched with Maven)")
	fs.StringVar(&r.memory, "flink_memory", defaultMemory, "`SIZE` of embedded Flink's JVM; the rest of a shuffle goes to disk")
}

// Requested returns one of the given flags that only Flink uses, or "".
func (r *Runner) Requested() string {
	switch {
	case r.master != "":
		return "--flink_master"
	case r.jars != "":
		return "--flink_job_server_jar"
	case r.memory != defaultMemory:
		return "--flink_memory"
	case *jobopts.Endpoint != "":
		return "--endpoint"
	}
	return ""
}

// Check reports a mistake in the flags.
func (r *Runner) Check() error {
	for _, address := range []struct{ flag, value string }{{"flink_master", r.master}, {"endpoint", *jobopts.Endpoint}} {
		if _, port, err := net.SplitHostPort(address.value); address.value != "" && (err != nil || !isNumber(port)) {
			return fmt.Errorf("--%s must be HOST:PORT, not %q", address.flag, address.value)
		}
	}
	if r.jars != "" {
		if _, err := os.Stat(r.jars); err != nil {
			return fmt.Errorf("--flink_job_server_jar: %w", err)
		}
	}
	if _, err := r.embedding(); err != nil {
		return err
	}
	_, err := r.workers(context.Background())
	return err
}

func isNumber(s string) bool {
	_, err := strconv.ParseUint(s, 10, 16)
	return err == nil
}

// Remote reports whether workers may be on other machines.
func (r *Runner) Remote() bool {
	workers, _ := r.workers(context.Background()) // Check reports the error.
	return r.existing() && !workers.InProcess()
}

// existing reports whether the job goes to a Flink that somebody else runs.
func (r *Runner) existing() bool { return r.master != "" || *jobopts.Endpoint != "" }

func (r *Runner) workers(ctx context.Context) (portable.Workers, error) {
	return portable.WorkersFromFlags(ctx, r.existing())
}

// embedding returns nil if Flink runs elsewhere.
func (r *Runner) embedding() (e *embedding, err error) {
	if r.existing() {
		return e, nil
	}
	memory, err := humanize.ParseBytes(r.memory)
	if err != nil || memory > math.MaxInt64/10 {
		return nil, fmt.Errorf("--flink_memory must be a size such as 8GiB, not %q", r.memory)
	}
	return newEmbedding(int64(memory), *jobopts.Parallelism)
}

// Run runs p to its end, or cancels it when ctx ends.
func (r *Runner) Run(ctx context.Context, p *beam.Pipeline) error {
	workers, err := r.workers(ctx)
	if err != nil {
		return err
	}
	parallelism, err := r.parallelism(ctx)
	if err != nil {
		return err
	}
	endpoint, err := r.Endpoint(ctx)
	if err != nil {
		return err
	}
	conn, err := portable.Dial(endpoint)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()

	// The suffix tells this job from all others on the cluster.
	name := cmp.Or(*jobopts.JobName, filepath.Base(os.Args[0])) + "-" + rand.Text()[:10]
	job := portable.Job{Workers: workers, Options: pipelineOptions(name, r.master, parallelism)}
	err = job.Run(ctx, jobpb.NewJobServiceClient(conn), p)
	if ctx.Err() != nil {
		// This ends an embedded job at once, and keeps one that is still being uploaded from reaching the cluster.
		err = errors.Join(err, r.stopServer())
	}
	if err != nil && r.master != "" {
		if stuck := cluster(r.master).cancel(context.WithoutCancel(ctx), name); stuck != nil {
			fmt.Fprintf(os.Stderr, "job %s may still be running on the cluster: %v\n", name, stuck)
		}
	}
	return err
}

// parallelism returns --parallelism, or else all the cluster's slots. -1 leaves it to the job server.
func (r *Runner) parallelism(ctx context.Context) (int, error) {
	slots := 0
	if r.master != "" {
		var err error
		if slots, err = cluster(r.master).slots(ctx); err != nil {
			return 0, err
		}
	}
	return cmp.Or(max(*jobopts.Parallelism, 0), slots, -1), nil
}

// Endpoint returns the job server's address, and starts one if there is none.
func (r *Runner) Endpoint(ctx context.Context) (string, error) {
	if *jobopts.Endpoint != "" {
		return *jobopts.Endpoint, nil
	}
	if r.server != nil {
		return r.server.endpoint, nil
	}
	e, err := r.embedding()
	if err != nil {
		return "", err
	}
	jars, err := r.givenJars()
	if err != nil {
		return "", err
	}
	if r.log == nil {
		if r.log, err = os.CreateTemp("", "simjoin-flink-*.log"); err != nil {
			return "", err
		}
	}
	if r.server, err = startServer(ctx, jars, e, r.log); err != nil {
		return "", err
	}
	return r.server.endpoint, nil
}

// givenJars returns --flink_job_server_jar as an entry of a class path.
func (r *Runner) givenJars() (string, error) {
	if r.jars == "" {
		return "", nil
	}
	if info, err := os.Stat(r.jars); err == nil && info.IsDir() {
		return filepath.Abs(filepath.Join(r.jars, "*"))
	}
	return filepath.Abs(r.jars)
}

// KeepLog returns the path of the JVM's log, or "" if there is none, and spares it from Close.
func (r *Runner) KeepLog() string {
	if r.log == nil {
		return ""
	}
	r.keepLog = true
	return r.log.Name()
}

func (r *Runner) stopServer() error {
	if r.server == nil {
		return nil
	}
	err := r.server.stop()
	r.server = nil
	return err
}

// Close stops the job server and removes its files.
func (r *Runner) Close() error {
	errs := []error{r.stopServer()}
	if r.log != nil {
		errs = append(errs, r.log.Close())
		if !r.keepLog {
			errs = append(errs, os.Remove(r.log.Name()))
		}
	}
	r.log, r.keepLog = nil, false
	return errors.Join(errs...)
}

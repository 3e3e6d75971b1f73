package portable

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/hooks"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/extworker"
)

// Workers says where DoFns run. The zero value runs them in this process.
type Workers struct {
	// URN names a Beam environment: process, external or docker.
	URN string
	// Config is that environment's setting, as in --environment_config.
	Config string
	// Staged is a binary to upload for Beam's boot program to fetch, if the environment uses it.
	Staged string
}

// WorkersFromFlags reads Beam's environment flags. Without --environment_type,
// workers are processes of their own if separate is set, and else this process.
func WorkersFromFlags(ctx context.Context, separate bool) (Workers, error) {
	kind := strings.ToLower(*jobopts.EnvironmentType)
	switch kind {
	case "loopback":
		return Workers{}, nil
	case "":
		if !separate {
			return Workers{}, nil
		}
		kind = "process"
	case "process", "external", "docker":
	default:
		return Workers{}, fmt.Errorf("--environment_type must be LOOPBACK, PROCESS, EXTERNAL or DOCKER, not %q", *jobopts.EnvironmentType)
	}
	binary, err := WorkerBinary()
	if err != nil {
		return Workers{}, err
	}
	if kind == "process" && *jobopts.EnvironmentConfig == "" {
		// The runner starts the binary itself; see serveAsWorker.
		dir, err := os.Getwd()
		if err != nil {
			return Workers{}, err
		}
		config, err := json.Marshal(map[string]any{"command": binary, "env": map[string]string{driverDirVariable: dir}})
		return Workers{URN: graphx.URNEnvProcess, Config: string(config)}, err
	}
	if kind == "external" && *jobopts.EnvironmentConfig == "" {
		return Workers{}, fmt.Errorf("--environment_type=%s needs --environment_config HOST:PORT", *jobopts.EnvironmentType)
	}
	return Workers{URN: jobopts.GetEnvironmentUrn(ctx), Config: jobopts.GetEnvironmentConfig(ctx), Staged: binary}, nil
}

// WorkerBinary returns --worker_binary, or else the running program, which
// Beam would otherwise rebuild from a source tree that may not be there.
func WorkerBinary() (string, error) {
	if *jobopts.WorkerBinary != "" {
		return *jobopts.WorkerBinary, nil
	}
	if runtime.GOOS != "linux" {
		return "", fmt.Errorf("workers run Linux, and this program is built for %s: name a Linux build with --worker_binary", runtime.GOOS)
	}
	return os.Executable()
}

// InProcess reports whether the DoFns run in this process.
func (w Workers) InProcess() bool { return w.URN == "" }

func (w Workers) start(ctx context.Context) (env *pipepb.Environment, stop func(), err error) {
	stop = func() {}
	if w.InProcess() {
		// Logs need not travel to the runner and back, and the hook complains on standard error when the job ends.
		hooks.DisableHook(harness.DefaultRemoteLoggingHook)
		pool, err := extworker.StartLoopback(ctx, 0)
		if err != nil {
			return nil, nil, err
		}
		stop = func() { _ = pool.Stop(ctx) } // never fails
		w = Workers{URN: graphx.URNEnvExternal, Config: pool.EnvironmentConfig(ctx)}
	}
	env, err = graphx.CreateEnvironment(ctx, w.URN, func(context.Context) string { return w.Config })
	if err != nil {
		stop()
		return nil, nil, err
	}
	if w.Staged == "" {
		env.Dependencies = nil
	}
	return env, stop, nil
}

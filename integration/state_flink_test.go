//go:build linux

package integration

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/simjoin/pipelines/storage/storagetest"
)

// The workers of a cluster read the state and add to it, through nothing but the bucket. They have the middle batch of three.
func TestFlinkKeepsAStateOnCloudStorage(t *testing.T) {
	cloud := storagetest.Start(t)
	c := startCluster(t, cloud.Env())
	flink, direct := site{t, cloud.URL("site")}, site{t, t.TempDir()}
	for batch, flags := range [][]string{nil, {"--runner=flink", "--flink_master=" + c.master}, nil} {
		cloud.FailUploads(".texts", 1)
		output := fmt.Sprint(batch)
		flink.deliver(batch)
		direct.deliver(batch)
		succeed(t, flink.command(flink.night(output, flags...)))
		succeed(t, direct.command(direct.night(output)))
		if diff := cmp.Diff(direct.output(output), flink.output(output)) + cmp.Diff(direct.state(), flink.state()); diff != "" {
			t.Errorf("batch %d differs on Flink:\n%s", batch, diff)
		}
	}
}

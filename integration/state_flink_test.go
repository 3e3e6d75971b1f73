//go:build linux

package integration

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/simjoin/pipelines/storage/storagetest"
)

// The workers of a cluster write the state and read it back, through nothing but the bucket.
func TestFlinkKeepsAStateOnCloudStorage(t *testing.T) {
	cloud := storagetest.Start(t)
	c := startCluster(t, cloud.Env())
	flink, direct := site{t, cloud.URL("site")}, site{t, t.TempDir()}
	cloud.FailUploads(".texts", 1)
	for batch := range 2 {
		output := fmt.Sprint(batch)
		flink.deliver(batch)
		direct.deliver(batch)
		succeed(t, flink.command(flink.night(output, "--runner=flink", "--flink_master="+c.master)))
		succeed(t, direct.command(direct.night(output)))
		if diff := cmp.Diff(direct.output(output), flink.output(output)) + cmp.Diff(direct.state(), flink.state()); diff != "" {
			t.Errorf("batch %d differs on Flink:\n%s", batch, diff)
		}
	}
}

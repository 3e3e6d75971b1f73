//go:build linux

package integration

import (
	"testing"

	"example.com/simjoin/pipelines/storage/storagetest"
)

// The three pipelines and the driver share nothing but the bucket.
func TestFlinkDeduplicatesOnCloudStorage(t *testing.T) {
	cloud := storagetest.New(t)
	c := startCluster(t, cloud.Env())
	j := job{textFile, "dedup --output $out/clean --threshold 0.7 --tokens words:2 --keep longest --sketches"}
	in := cloud.Put(j.input.name, j.input.contents())
	cloud.FailUploads("kept/", 1)
	succeed(t, onCloud(t, cloud, j, in, "--runner=flink", "--flink_master="+c.master))
	j.prepare(t).checkAgainstDirect(cloudResults(t, cloud))
}

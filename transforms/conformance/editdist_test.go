package conformance

import (
	"testing"

	"example.com/simjoin/algorithms/editdist/editdisttest"
)

func TestEditDistance(t *testing.T) { conform(t, editdisttest.Cases()) }

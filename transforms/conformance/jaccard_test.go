package conformance

import (
	"testing"

	"example.com/simjoin/algorithms/sets/setstest"
)

func TestJaccard(t *testing.T) { conform(t, setstest.Cases()) }

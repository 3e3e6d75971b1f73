package conformance

import (
	"testing"

	"example.com/simjoin/algorithms/hamming/hammingtest"
)

func TestHamming(t *testing.T) { conform(t, hammingtest.Cases()) }

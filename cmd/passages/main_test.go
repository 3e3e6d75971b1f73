package main

import (
	"testing"

	"example.com/simjoin/cmd/internal/cli/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, "passages", main) }

func TestScripts(t *testing.T) { clitest.Run(t) }

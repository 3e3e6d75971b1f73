package main

import (
	"testing"

	"example.com/simjoin/cmd/internal/cli/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, "joinable", main) }

func TestScripts(t *testing.T) { clitest.Run(t) }

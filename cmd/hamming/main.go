// Command hamming finds every pair of fingerprints within a Hamming distance.
package main

import (
	"flag"

	"example.com/simjoin/cmd/internal/cli"
	"example.com/simjoin/pipelines/hamming"
)

const about = `
hamming --input hashes.txt --distance 3

Finds every pair of fingerprints that differ in at most that many bits, and writes left,right,distance.
`

func main() {
	var c hamming.Comparison
	command := cli.New("hamming", about)
	cli.WholeVar(&c.Distance, "distance", "`N`: the most bits in which a pair may differ")
	flag.StringVar(&c.Notation, "notation", "", "`NAME`: hex, binary or decimal (default: what the values clearly are)")
	flag.StringVar(&c.AgainstNotation, "against_notation", "", "`NAME`: the same for --against")
	cli.CountVar(&c.Bits, "bits", "`N`: the width of the values, for decimals other than 64 bits wide or hex without leading zeros")
	command.First("distance", "notation")
	command.Lesser("against_notation", "bits")
	command.MainJoin(&c, "distance")
}

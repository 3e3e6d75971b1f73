// Command jaccard finds every pair of similar sets.
package main

import (
	"flag"

	"example.com/simjoin/cmd/internal/cli"
	"example.com/simjoin/pipelines/jaccard"
)

const about = `
jaccard --input products.csv --column title --tokens chars:3 --threshold 0.6

Finds every pair of records whose sets of tokens are at least that similar, and writes left,right,similarity.
`

func main() {
	var c jaccard.Comparison
	command := cli.New("jaccard", about)
	flag.TextVar(&c.Threshold, "threshold", c.Threshold, "`RATIO`: the least similarity of a pair, such as 0.8 or 2/3")
	flag.StringVar(&c.Tokens, "tokens", "", "`KIND`: items, words:K or chars:K (default: items, or words:1 for a column of text)")
	flag.StringVar(&c.Measure, "measure", "", "`NAME`: jaccard (default), weighted, cosine, dice, overlap, containment,\nanderberg, hamming, rogers_tanimoto or s:X,Y,Z,Z'")
	cli.CountVar(&c.Universe, "universe", "`N`: how many tokens exist, for hamming and rogers_tanimoto")
	command.First("threshold", "tokens", "measure", "universe")
	command.Lesser("universe")
	command.MainJoin(&c, "threshold")
}

// Command editdist finds every pair of strings within an edit distance.
package main

import (
	"errors"
	"flag"

	"example.com/simjoin/cmd/internal/cli"
	"example.com/simjoin/pipelines/editdist"
)

const about = `
editdist --input customers.csv --against leads.csv --column name --distance 2

Finds every pair of strings that are at most that many edits apart, and writes left,right,distance.
`

func main() {
	var c editdist.Comparison
	command := cli.New("editdist", about)
	cli.WholeVar(&c.Distance, "distance", "`N`: the most edits between a pair")
	flag.TextVar(&c.Similarity, "similarity", c.Similarity, "`RATIO`: in place of --distance, the least 1 - distance/length, such as 0.8")
	flag.StringVar(&c.Metric, "metric", "", "`NAME`: levenshtein (default), indel (no replacements) or osa (also swaps)")
	flag.BoolVar(&c.IgnoreCase, "ignore_case", false, "compare Elm and ELM as equal")
	flag.BoolVar(&c.IgnoreAccents, "ignore_accents", false, "compare río and rio as equal")
	command.First("distance", "similarity", "metric", "ignore_case", "ignore_accents")
	command.MainJoin(oneThreshold{&c})
}

// oneThreshold tells --distance 0 from no distance, which the comparison itself cannot.
type oneThreshold struct{ *editdist.Comparison }

func (c oneThreshold) Check() error {
	if cli.Given("distance") == !c.Similarity.IsZero() {
		return errors.New("give either --distance or --similarity")
	}
	return c.Comparison.Check()
}

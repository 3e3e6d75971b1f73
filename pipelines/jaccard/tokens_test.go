package jaccard_test

import (
	"strings"
	"testing"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/pipelines/jaccard"
	"example.com/simjoin/pipelines/join"
	"example.com/simjoin/pipelines/records"
)

func TestASampleOfEmptyValuesDoesNotChooseTheTokens(t *testing.T) {
	table := join.Sampled{Source: &records.Source{Files: []records.File{{Format: records.CSV}}}}
	table.Sample.Values.Append(nil, records.Text)
	c := jaccard.Comparison{Threshold: ratio.MustParse("0.5")}
	if _, err := c.Settle([]join.Sampled{table}); err == nil || !strings.Contains(err.Error(), "--tokens") {
		t.Errorf("got %v, want a refusal that names --tokens", err)
	}
	table.Sample.Complete = true
	if _, err := c.Settle([]join.Sampled{table}); err != nil {
		t.Errorf("a column that is known to be empty needs no choice: %v", err)
	}
}
